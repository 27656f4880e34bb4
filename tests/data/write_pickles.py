"""Writes what pygpured 0.1.0 can pickle. Run it with that release, and give it the file's name."""

import pickle
import sys

import numpy as np

import pygpured as pg
import pygpured.dask

assert pg.__version__ == "0.1.0"
VIEWS = ["x", "x.T", "x[::-1, 1::2]", "x[1, 2, ...]", "x[:0]", "x.real", "x * x", "x.max()"]
VIEWS += ["np.broadcast_to(x[0], (2, 4))"]
small = pg.to_gpu([1, 2, 3])
stored = {
    "arrays": {
        (code, view): eval(
            view, {"np": np, "x": pg.to_gpu(np.arange(12).astype(code).reshape(3, 4))}
        )
        for code in "?bhilBHILefdFD"
        for view in VIEWS
    },
    "names": {
        name: value for name, value in vars(pg).items() if name[0] != "_" and callable(value)
    },
    "methods": {
        (owner.__name__, name): value
        for owner in (pg.GPUArray, pg.ufunc)
        for name, value in vars(owner).items()
        if name[0] != "_" and callable(value)
    },
    "bound": (small.cumsum, small.get, pg.maximum.reduce),
    "flags": small[::2].flags,
    "shared": [small, small],
    "tasks": (pygpured.dask.segmented_sum, pygpured.dask._head, pygpured.dask._complete),
}
with open(sys.argv[1], "wb") as file:
    pickle.dump(stored, file, 5)
