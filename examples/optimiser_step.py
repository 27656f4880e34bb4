"""A step of the Adam optimiser: three results from one kernel."""

import numpy as np

import pygpured as pg


def adam(weight, gradient, mean, square, rate=0.001):
    mean = 0.9 * mean + 0.1 * gradient
    square = 0.999 * square + 0.001 * gradient * gradient
    return weight - rate * mean / (np.sqrt(square) + 1e-8), mean, square


on_device, with_numpy = pg.vectorize(adam), adam

if __name__ == "__main__":
    state = weight, mean, square = pg.ones(3), pg.zeros(3), pg.zeros(3)
    for _ in range(100):
        on_device(weight, 2 * weight, mean, square, out=state)
    print(weight)
