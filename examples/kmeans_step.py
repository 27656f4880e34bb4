"""One step of k-means: move each centre to the mean of its nearest points."""

import numpy as np

import pygpured as pg


def kmeans_step(points, centres):
    nearest = ((points[:, None] - centres) ** 2).sum(2).argmin(1)
    sums = [np.bincount(nearest, column, len(centres)) for column in points.T]
    return np.stack(sums, 1) / np.bincount(nearest, minlength=len(centres))[:, None]


if __name__ == "__main__":
    points = pg.to_gpu(np.random.default_rng(0).random((100_000, 3)))
    print(kmeans_step(points, points[:4]))
