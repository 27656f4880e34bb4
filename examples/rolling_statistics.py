"""The rolling mean, deviation and maximum of series with gaps, which are NaN."""

import numpy as np

import pygpured as pg


def on_device(series, window, min_periods):
    """Each row is a series. As in pandas, a window ends at its element, and it gives NaN unless
    it has `min_periods` values. The cost hardly depends on the window's length."""
    padded = pg.pad(series, ((0, 0), (window - 1, 0)), constant_values=np.nan)
    windows = pg.sliding_window_view(padded, window, axis=1)
    counts = pg.sliding_window_view(~pg.isnan(padded), window, axis=1).sum(-1)
    statistics = pg.nanmean(windows, -1), pg.nanstd(windows, -1), pg.nanmax(windows, -1)
    return [pg.where(counts >= min_periods, each, np.nan) for each in statistics]


def with_numpy(series, window, min_periods):
    results = np.full((3, *series.shape), np.nan)
    for row, end in np.ndindex(series.shape):
        values = series[row, max(end + 1 - window, 0) : end + 1]
        values = values[~np.isnan(values)]
        if len(values) >= min_periods:
            results[:, row, end] = values.mean(), values.std(), values.max()
    return results


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    series = 100 + rng.normal(size=(4, 1000)).cumsum(1)
    series[rng.random(series.shape) < 0.1] = np.nan
    series[0, 300:400] = np.nan  # an outage, which is longer than the window

    results = [each.get() for each in on_device(pg.to_gpu(series), 30, 20)]
    np.testing.assert_allclose(results, with_numpy(series, 30, 20), 1e-10)
    for name, result in zip(("mean", "std", "max"), results, strict=True):
        print(f"{name:>4} as the outage begins:", result[0, 300:312].round(1))
