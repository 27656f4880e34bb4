"""Samples from a table of weights, by inverting its cumulative distribution."""

import numpy as np

import pygpured as pg


def draw(weights, uniform):
    cumulative = weights.cumsum(dtype=np.float64)
    return np.searchsorted(cumulative / cumulative[-1], uniform, "right")


if __name__ == "__main__":
    samples = draw(pg.to_gpu([1, 2, 7]), pg.to_gpu(np.random.default_rng(0).random(10**6)))
    print(np.bincount(samples) / len(samples))
