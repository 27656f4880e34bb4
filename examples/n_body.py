"""The acceleration of each body by all the others."""

import numpy as np

import pygpured as pg

SOFTENING = 0.01


@pg.vectorize
def pull(x, y, z, bodies):
    ax = ay = az = 0
    for j in range(len(bodies)):
        dx, dy, dz = bodies[j, 0] - x, bodies[j, 1] - y, bodies[j, 2] - z
        squared = dx * dx + dy * dy + dz * dz + SOFTENING
        strength = bodies[j, 3] / (squared * np.sqrt(squared))
        ax, ay, az = ax + dx * strength, ay + dy * strength, az + dz * strength
    return ax, ay, az


def on_device(bodies):
    """Each row is x, y, z and mass."""
    return pull(bodies[:, 0], bodies[:, 1], bodies[:, 2], bodies)


def with_numpy(bodies):
    def one(place):
        gaps = bodies[:, :3].T - place[:, None]
        squared = (gaps**2).sum(0) + SOFTENING
        return gaps @ (bodies[:, 3] / (squared * np.sqrt(squared)))

    bodies = np.asfortranarray(bodies)
    return tuple(np.array([one(place) for place in bodies[:, :3]]).T)


if __name__ == "__main__":
    print(*on_device(pg.to_gpu(np.random.default_rng(0).random((4, 4)))), sep="\n")
