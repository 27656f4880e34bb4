"""The mean of the values with each small integer key. For any keys, see statistics_by_key.py."""

import numpy as np

import pygpured as pg


def mean_by_key(keys, values):
    return np.bincount(keys, values) / np.bincount(keys)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print(mean_by_key(pg.to_gpu(rng.integers(0, 5, 10**6)), pg.to_gpu(rng.random(10**6))))
