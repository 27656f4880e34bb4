"""A one-dimensional convolution, where the signal and the taps overlap fully."""

import numpy as np

import pygpured as pg


@pg.vectorize
def convolve_at(i, signal, taps):
    total = 0
    for j in range(len(taps)):
        total += signal[i + j] * taps[len(taps) - 1 - j]
    return total


def on_device(signal, taps):
    return convolve_at(pg.arange(len(signal) - len(taps) + 1), signal, taps)


def with_numpy(signal, taps):
    return np.convolve(signal, taps, "valid")


if __name__ == "__main__":
    print(on_device(np.arange(8.0), [1, 0, -1]))
