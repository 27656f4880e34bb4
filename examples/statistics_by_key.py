"""Several statistics of the readings of each sensor. The rows are in no order."""

import numpy as np

import pygpured as pg


def on_device(sensors, readings):
    """The groups are found once, and every statistic uses them."""
    g = pg.groupby(sensors)
    return {
        "sensor": g.keys,
        "count": g.counts,
        "mean": readings.mean(groups=g),
        "std": readings.std(groups=g),
        "median": pg.median(readings, groups=g),
        "max": readings.max(groups=g),
        "last": readings[g.order[g.offsets[1:] - 1]],
    }


def with_numpy(sensors, readings):
    keys = np.unique(sensors)
    groups = [readings[sensors == key] for key in keys]
    statistics = {"count": len, "mean": np.mean, "std": np.std, "median": np.median, "max": np.max}
    table = {name: [*map(statistic, groups)] for name, statistic in statistics.items()}
    return table | {"sensor": keys, "last": [group[-1] for group in groups]}


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    sensors = rng.choice([17, 404, 90_210, 5_550_123], 100_000, p=[0.7, 0.2, 0.09, 0.01])
    readings = rng.normal(sensors % 10, 2)
    wanted = with_numpy(sensors, readings)
    for name, column in on_device(pg.to_gpu(sensors), pg.to_gpu(readings)).items():
        np.testing.assert_allclose(column.get(), wanted[name], 1e-10)
        print(f"{name:>6}", *(f"{value:12.7g}" for value in column.get()))
