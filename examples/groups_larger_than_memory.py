"""The mean and spread of 1,000 sensors, from 256 MiB of readings in 64 MiB of device memory.

It needs Dask. Every chunk has readings of every sensor, in no order.
"""

import os

import dask
import dask.array as da
import numpy as np

import pygpured as pg
from pygpured.dask import groupby_reduce

ROWS, CHUNK, SENSORS = 2**24, 2**17, 1000

if __name__ == "__main__":
    os.environ["PYGPURED_MEMORY_LIMIT"] = str(2**26)  # read when the device is first used

    # These stand for chunks that are read from disk. Sensor k reads k, give or take 2.
    rng = da.random.default_rng(0)
    sensors = rng.integers(0, SENSORS, ROWS, chunks=CHUNK)
    readings = sensors + rng.normal(0, 2, ROWS, chunks=CHUNK)
    sensors, readings = sensors.map_blocks(pg.to_gpu), readings.map_blocks(pg.to_gpu)

    keys, means = groupby_reduce(readings, sensors, "mean")
    _, spreads = groupby_reduce(readings, sensors, "std")
    keys, means, spreads = dask.compute(keys, means, spreads, num_workers=2)

    assert np.array_equal(keys.get(), np.arange(SENSORS))
    assert np.allclose(means.get(), keys.get(), rtol=0, atol=0.1)
    assert np.allclose(spreads.get(), 2, rtol=0, atol=0.1)
    print(f"{len(keys)} sensors, from {(sensors.nbytes + readings.nbytes) / 2**20:.0f} MiB")
    print(f"sensor 7 reads {float(means[7]):.2f}, give or take {float(spreads[7]):.2f}")
    print(f"peak device memory {pg.stats()['peak_bytes_in_use'] / 2**20:.0f} MiB")
