"""The Mandelbrot set: a loop that each element leaves at its own time."""

import numpy as np

import pygpured as pg


@pg.vectorize
def escape_time(c, limit):
    z = c
    for k in range(limit):
        if abs(z) > 2:
            return k
        z = z * z + c
    return limit


def on_device(c, limit=200):
    return escape_time(c * 3 - (2 + 1.5j), limit)


def with_numpy(c, limit=200):
    z = c = c * 3 - (2 + 1.5j)
    times = np.zeros(c.shape, int)
    for k in range(limit):
        inside = (times == k) & (abs(z) <= 2)
        z, times = np.where(inside, z * z + c, 0), times + inside
    return times


if __name__ == "__main__":
    unit_square = pg.linspace(0, 1, 72) + 1j * pg.linspace(0, 1, 25)[:, None]
    for row in on_device(unit_square).get():
        print("".join("#" if time == 200 else "." if time > 5 else " " for time in row))
