"""A lattice Boltzmann step with 27 speeds in a periodic box. Each cell returns a local array."""

import itertools

import numpy as np

import pygpured as pg

SPEEDS = np.array(list(itertools.product((-1, 0, 1), repeat=3)), np.int8)
WEIGHTS = np.where(SPEEDS, 1 / 6, 2 / 3).prod(1).astype(np.float32)
RELAXATION = 1.2


@pg.vectorize
def stream_and_collide(x, y, z, populations):
    _, nx, ny, nz = populations.shape
    f = np.empty(27, populations.dtype)
    for q in range(27):
        cx, cy, cz = SPEEDS[q]
        f[q] = populations[q, (x - cx) % nx, (y - cy) % ny, (z - cz) % nz]
    density = f.sum()
    u = f @ SPEEDS[:] / density
    along = SPEEDS[:] @ u
    equilibrium = WEIGHTS[:] * density * (1 + 3 * along + 4.5 * along**2 - 1.5 * (u @ u))
    return f + RELAXATION * (equilibrium - f)


def on_device(populations):
    """The first axis is that of the speeds. A result has it last, but outermost in memory."""
    x, y, z = map(pg.arange, populations.shape[1:])
    return pg.moveaxis(stream_and_collide(x[:, None, None], y[:, None], z, populations), -1, 0)


def with_numpy(populations):
    f = np.array([np.roll(populations[q], SPEEDS[q], (0, 1, 2)) for q in range(27)])
    density = f.sum(0)
    u = np.tensordot(SPEEDS.T, f, 1) / density
    squared = (u**2).sum(0)
    for q in range(27):
        along = np.tensordot(SPEEDS[q], u, 1)
        equilibrium = WEIGHTS[q] * density * (1 + 3 * along + 4.5 * along**2 - 1.5 * squared)
        f[q] += RELAXATION * (equilibrium - f[q])
    return f


if __name__ == "__main__":
    density = np.ones((16, 20, 24), np.float32)
    density[8, 10, 12] = 2
    wanted = np.multiply.outer(WEIGHTS, density)
    populations = pg.to_gpu(wanted)
    for _ in range(10):
        populations, wanted = on_device(populations), with_numpy(wanted)
    np.testing.assert_allclose(populations.get(), wanted, 1e-4)
    print("a sound wave:", (populations.sum(0)[8, 10, 12:].get() - 1).round(4))
