"""A histogram of the distances under one cell's width, among points in the unit cube."""

import numpy as np

import pygpured as pg

BINS = 64


def cell_lists(points, cells):
    """On the host: the points in order of cell, and where each cell's run begins and ends."""
    shape = cells, cells, cells
    owners = np.ravel_multi_index((points * cells).astype(int).T, shape, "clip")
    order = owners.argsort()
    starts = owners[order].searchsorted(np.arange(cells**3 + 1)).astype(np.int32)
    return points[order], np.stack([starts[:-1], starts[1:]], 1).reshape(*shape, 2)


@pg.vectorize
def count_pairs(i, points, runs, counts):
    cells = len(runs)
    x, y, z = points[i]
    cx, cy, cz = int(x * cells), int(y * cells), int(z * cells)
    for a in range(max(cx - 1, 0), min(cx + 2, cells)):
        for b in range(max(cy - 1, 0), min(cy + 2, cells)):
            for c in range(max(cz - 1, 0), min(cz + 2, cells)):
                begin, end = runs[a, b, c]
                for j in range(max(begin, i + 1), end):
                    px, py, pz = points[j]
                    distance = np.sqrt((px - x) ** 2 + (py - y) ** 2 + (pz - z) ** 2)
                    slot = int(distance * (cells * BINS))
                    if slot < BINS:
                        np.add.at(counts, slot, 1)


def on_device(points, runs):
    counts = pg.zeros(BINS, np.int64)
    count_pairs(pg.arange(len(points)), points, runs, counts)
    return counts


def with_numpy(points, runs):
    """It tries all pairs."""
    i, j = np.triu_indices(len(points), 1)
    return np.histogram(np.linalg.norm(points[i] - points[j], axis=1), BINS, (0, 1 / len(runs)))[0]


if __name__ == "__main__":
    points, runs = cell_lists(np.random.default_rng(0).random((1500, 3)), 6)
    counts = on_device(pg.to_gpu(points), pg.to_gpu(runs)).get()
    np.testing.assert_array_equal(counts, with_numpy(points, runs))
    print(counts)
