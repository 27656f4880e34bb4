"""Heat spreading over a plate whose edges keep their temperature."""

import pygpured as pg


def spread(plate, steps=10):
    u = plate.copy()
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


if __name__ == "__main__":
    plate = pg.zeros((512, 512))
    plate[0] = 100
    print(spread(plate, 200)[:6, 256])
