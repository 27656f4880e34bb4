"""Dask arrays whose chunks are GPUArrays. Importing this lets the two be mixed in operations."""

import dask.array as da
import numpy as np
from dask.array.dispatch import empty_lookup, percentile_lookup

import pygpured as pg
from pygpured.dask._groups import groupby_reduce

# Graphs that release 0.1.0 pickled look for the two private tasks in this module.
from pygpured.dask._segments import _complete as _complete
from pygpured.dask._segments import _head as _head
from pygpured.dask._segments import segmented_sum

__all__ = ["groupby_reduce", "segmented_sum"]

groupby_reduce.__module__ = segmented_sum.__module__ = __name__  # by which pickles name them

da.register_chunk_type(pg.GPUArray)
empty_lookup.register(pg.GPUArray, pg.empty)
percentile_lookup.register(pg.GPUArray, percentile_lookup.dispatch(np.ndarray))
