"""Photons that scatter in all directions until they are absorbed. The mean free path is 1."""

import numpy as np

import pygpured as pg


@pg.vectorize
def absorbed_at(z, albedo, rng):
    x = y = 0
    while True:
        path = rng.exponential(dtype=np.float32)
        cosine = rng.uniform(-1, 1, dtype=np.float32)
        azimuth = rng.uniform(0, 2 * np.pi, dtype=np.float32)
        sideways = path * np.sqrt(1 - cosine * cosine)
        x += sideways * np.cos(azimuth)
        y += sideways * np.sin(azimuth)
        z += path * cosine
        if rng.random(dtype=np.float32) >= albedo:
            return x, y, z


def on_device(heights, rng, albedo=0.9):
    """Each photon starts at its height on the z axis."""
    return absorbed_at(heights, albedo, rng)


def with_numpy(heights, rng, albedo=0.9):
    flights = rng.geometric(1 - albedo, len(heights))
    directions = rng.standard_normal((3, flights.sum()))
    steps = directions / np.linalg.norm(directions, axis=0) * rng.exponential(size=flights.sum())
    x, y, z = np.add.reduceat(steps, flights.cumsum() - flights, axis=1)
    return x, y, z + heights


if __name__ == "__main__":
    heights = np.zeros(100_000, np.float32)
    x, y, z = on_device(pg.to_gpu(heights), pg.random.default_rng(0))
    distances = pg.sqrt(x * x + y * y + z * z).get()
    wanted = np.linalg.norm(with_numpy(heights, np.random.default_rng(0)), axis=0)
    quartiles = [0.25, 0.5, 0.75]
    np.testing.assert_allclose(
        np.quantile(distances, quartiles), np.quantile(wanted, quartiles), 0.03
    )
    print(f"mean squared distance {(distances**2).mean():.1f}, and 20 in theory")
