"""A Metropolis sweep of the Ising model, over one colour of a checkerboard and then the other."""

import numpy as np

import pygpured as pg


@pg.vectorize
def next_spin(i, j, spins, colour, beta, rng):
    spin = spins[i, j]
    if (i + j) % 2 != colour:
        return spin
    rows, columns = spins.shape
    around = spins[i - 1, j] + spins[(i + 1) % rows, j]
    around += spins[i, j - 1] + spins[i, (j + 1) % columns]
    chance = np.exp(np.float32(-2 * beta) * spin * around)
    return -spin if rng.random(dtype=np.float32) < chance else spin


def on_device(spins, rng, beta=0.5):
    """Both sides of the lattice are even."""
    i, j = pg.arange(spins.shape[0])[:, None], pg.arange(spins.shape[1])
    for colour in 0, 1:
        spins = next_spin(i, j, spins, colour, beta, rng)
    return spins


def with_numpy(spins, rng, beta=0.5):
    colours = sum(np.indices(spins.shape, sparse=True)) % 2
    for colour in 0, 1:
        around = sum(np.roll(spins, shift, axis) for shift in (-1, 1) for axis in (0, 1))
        accepted = rng.random(spins.shape) < np.exp(-2 * beta * spins * around)
        spins = np.where(accepted & (colours == colour), -spins, spins)
    return spins


def magnetisation(sweep, module):
    spins, rng, history = module.ones((128, 128), np.int8), module.random.default_rng(0), []
    for _ in range(200):
        spins = sweep(spins, rng)
        history.append(float(spins.mean()))
    return np.mean(history[50:])


if __name__ == "__main__":
    found, wanted = magnetisation(on_device, pg), magnetisation(with_numpy, np)
    np.testing.assert_allclose(found, wanted, 0.01)
    print(f"magnetisation {found:.3f}, and {(1 - np.sinh(1) ** -4) ** 0.125:.3f} in theory")
