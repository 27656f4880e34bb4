"""Sine applied many times, as a loop inside one kernel."""

import numpy as np

import pygpured as pg

LOOP = """
    for _ in range(n):
        x = sin(x)
    return x
"""


def on_device(x, n=1000):
    return pg.elementwise(LOOP, x=x, n=n)


def with_numpy(x, n=1000):
    for _ in range(n):
        x = np.sin(x)
    return x


if __name__ == "__main__":
    print(on_device(pg.linspace(0, 3, 5)))
