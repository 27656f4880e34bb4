"""Samples spread onto a periodic mesh, each over 4 x 4 nodes with Gaussian weights."""

import itertools

import numpy as np

import pygpured as pg


@pg.vectorize
def spread(u, v, value, mesh):
    rows, columns = mesh.shape
    y, x = u * rows, v * columns
    top, left = np.floor(y), np.floor(x)
    for dy in range(-1, 3):
        for dx in range(-1, 3):
            weight = np.exp(-((y - top - dy) ** 2 + (x - left - dx) ** 2))
            row, column = (int(top) + dy) % rows, (int(left) + dx) % columns
            np.add.at(mesh, (row, column), weight * value)


def on_device(u, v, values, side):
    """The samples lie in the unit square. Unlike sums by `atomicAdd`, these are repeatable."""
    mesh = pg.zeros((side, side), values.dtype)
    spread(u, v, values, mesh)
    return mesh


def with_numpy(u, v, values, side):
    mesh, y, x = np.zeros(side * side), u * side, v * side
    for dy, dx in itertools.product(range(-1, 3), repeat=2):
        row, column = y.astype(int) + dy, x.astype(int) + dx
        weights = np.exp(-((y - row) ** 2 + (x - column) ** 2))
        mesh += np.bincount(row % side * side + column % side, weights * values, mesh.size)
    return mesh.reshape(side, side)


if __name__ == "__main__":
    samples = np.random.default_rng(0).random((3, 20_000), np.float32)
    mesh = on_device(*pg.to_gpu(samples), 64).get()
    np.testing.assert_allclose(mesh, with_numpy(*samples, 64), 1e-5)
    print(mesh[:3, :6])
