"""One clean image from many exposures: each pixel's median, once its outliers are clipped."""

import numpy as np

import pygpured as pg

SIGMA_PER_MAD = 1.4826  # for normal noise


def stack(exposures, sigmas=3):
    """The median absolute deviation measures the noise, since outliers hardly move it.

    This is plain NumPy, and it runs on the device when the exposures are there.
    """
    distance = abs(exposures - np.median(exposures, axis=0))
    noise = SIGMA_PER_MAD * np.median(distance, axis=0)
    kept = np.where(distance <= sigmas * noise, exposures, np.nan)
    return np.nanmedian(kept, axis=0)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    y, x = np.ogrid[-32:32, -48:48]
    sky = 100 + 500 * np.exp(-(x**2 + y**2) / 50)
    shape = 15, *sky.shape
    cosmic_rays = 5000 * (rng.random(shape) < 0.05)
    exposures = (rng.normal(sky, 5, shape) + cosmic_rays).astype(np.float32)

    image = stack(pg.to_gpu(exposures)).get()
    np.testing.assert_allclose(image, stack(exposures), 1e-6)
    for name, result in ("plain mean", exposures.mean(0)), ("clipped median", image):
        print(f"mean error of the {name}: {abs(result - sky).mean():.1f}")
