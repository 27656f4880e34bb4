"""Sum and scan 256 MiB with 64 MiB of device memory. It needs Dask."""

import os

import dask.array as da
from dask.diagnostics import ProgressBar

import pygpured as pg

if __name__ == "__main__":
    os.environ["PYGPURED_MEMORY_LIMIT"] = str(2**26)  # read when the device is first used
    x = da.ones(2**25, chunks=2**18).map_blocks(pg.to_gpu)

    # Each thread holds a few chunks at once, so the limit must have room for those of all.
    with ProgressBar():
        total = x.sum().compute(num_workers=2)
        running = x.cumsum(0).map_blocks(pg.GPUArray.get, dtype=float).compute(num_workers=2)
    print(f"sum {total}, last running sum {running[-1]}")
    print(f"peak device memory {pg.stats()['peak_bytes_in_use'] / 2**20:.0f} MiB")
