"""An integral image, and from it the sum of every square window."""

import numpy as np

import pygpured as pg


def window_sums(image, side=15):
    table = image.cumsum(1).cumsum(0)
    return table[side:, side:] - table[:-side, side:] - table[side:, :-side] + table[:-side, :-side]


if __name__ == "__main__":
    print(window_sums(pg.to_gpu(np.random.default_rng(0).integers(0, 256, (480, 640), "u1"))))
