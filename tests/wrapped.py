"""Runs the calls of a library that wraps arrays, on ours and on NumPy's."""

import contextlib

import numpy as np

import pygpured as pg
from tests.helpers import assert_close


@contextlib.contextmanager
def fetches():
    """Yields a list that receives the shape of each GPUArray that NumPy fetches, scalars aside."""
    shapes, fetch = [], pg.GPUArray.__array__

    def noted(self, *args, **options):
        if self.size and self.ndim:
            shapes.append(self.shape)
        return fetch(self, *args, **options)

    pg._core._add_methods(pg.GPUArray, {"__array__": noted})
    try:
        yield shapes
    finally:
        pg._core._add_methods(pg.GPUArray, {"__array__": fetch})


def run(code, names):
    """The array behind the code's last part, which is an expression."""
    *statements, expression = code.split("; ")
    exec("\n".join(statements), names)
    result = eval(expression, names)
    result = result.data if hasattr(result, "dims") else result
    return result.compute() if hasattr(result, "compute") else result


def assert_on_device(code, inputs):
    """The result is NumPy's, and no array visits the host. `inputs(convert)` gives the names."""
    with fetches() as fetched:
        got = run(code, inputs(pg.to_gpu))
    assert isinstance(got, pg.GPUArray)
    assert not fetched
    assert_close(got, np.asarray(run(code, inputs(np.array))))


def assert_right(code, inputs):
    """For a call that the manual says goes by way of the host."""
    got, wanted = (np.asarray(run(code, inputs(convert))) for convert in (pg.to_gpu, np.array))
    np.testing.assert_allclose(got, wanted, 1e-14, 1e-14, strict=True)


def assert_right_or_refused(code, inputs, error=TypeError):
    """For a call that the manual says fails, though a later release of the library may run it."""
    try:
        assert_right(code, inputs)
    except error:
        run(code, inputs(np.array))  # it must not be the test that is at fault
