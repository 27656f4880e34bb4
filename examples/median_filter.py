"""A 5 x 5 median filter, which sorts half of each window in a local array."""

import numpy as np

import pygpured as pg


@pg.vectorize
def median_at(y, x, image):
    height, width = image.shape
    window = np.empty(25, image.dtype)
    for dy in range(5):
        for dx in range(5):
            row = min(max(y + dy - 2, 0), height - 1)
            column = min(max(x + dx - 2, 0), width - 1)
            window[5 * dy + dx] = image[row, column]
    for i in range(13):
        for j in range(i + 1, 25):
            if window[j] < window[i]:
                window[i], window[j] = window[j], window[i]
    return window[12]


def on_device(image):
    height, width = image.shape
    return median_at(pg.arange(height)[:, None], pg.arange(width), image)


def with_numpy(image):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 2, "edge"), (5, 5))
    return np.array([np.sort(row.reshape(-1, 25))[:, 12].copy() for row in windows])


if __name__ == "__main__":
    clean = np.add.outer(np.arange(100), np.arange(150)).astype(np.uint8)
    speckled = np.where(np.random.default_rng(0).random(clean.shape) < 0.1, 255, clean)
    filtered = on_device(pg.to_gpu(speckled)).get()
    np.testing.assert_array_equal(filtered, with_numpy(speckled))
    print(f"white pixels: {(speckled == 255).sum()} before, {(filtered == 255).sum()} after")
