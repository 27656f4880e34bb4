"""Linear interpolation in a table, by bisection."""

import numpy as np

import pygpured as pg


@pg.vectorize
def interpolate(x, knots, values):
    low, high = 0, len(knots) - 1
    for _ in range(64):
        if high - low <= 1:
            break
        middle = (low + high) >> 1
        if knots[middle] <= x:
            low = middle
        else:
            high = middle
    share = (x - knots[low]) / (knots[high] - knots[low])
    return values[low] + share * (values[high] - values[low])


on_device, with_numpy = interpolate, np.interp

if __name__ == "__main__":
    print(interpolate([0.5, 2.0], [0.0, 1.0, 3.0], [0.0, 10.0, 30.0]))
