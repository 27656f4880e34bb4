"""Bad input raises NumPy's type of exception, names the cause, and changes nothing."""

import numpy as np
import pytest
from numpy.exceptions import AxisError, ComplexWarning

import pygpured as pg
from tests.helpers import assert_same, pair

CASES = {
    "x.sum(2)": (AxisError, "axis 2 is out of bounds"),
    "x.sum((0, -2))": (ValueError, "repeated axis"),
    "x.sum(1.0)": (TypeError, "integer"),
    "x.sum(dtype=object)": (TypeError, "object"),
    "x.sum(0, out=x)": (ValueError, r"\(3,\).*\(2, 3\)"),
    "x.cumsum(-3)": (AxisError, "axis -3"),
    "x.cumsum((0, 1))": (TypeError, "tuple"),
    "x.cumsum(out=x)": (ValueError, r"\(6,\)"),
    "x.cumsum(0, out=np.empty((2, 3)))": (TypeError, "GPUArray"),
    "x.segmented_sum([0], axis=2)": (AxisError, "axis 2"),
    "x.sum().segmented_sum([0])": (AxisError, "dimension 0"),
    "x + pg.ones(4)": (ValueError, r"\(2, 3\) \(4,\)"),
    "x += pg.ones((2, 2, 3), 'u1')": (ValueError, r"\(2, 2, 3\)"),
    "x += 0.5": (TypeError, "float64.*uint8"),
    "x += 300": (OverflowError, "300"),
    "x + -1": (OverflowError, "-1"),
    "x + 'a'": (TypeError, "str"),
    "x + None": (TypeError, "object"),
    "x * 1.0 + 10**400": (OverflowError, "too large"),
    "x.astype(int) ** -1": (ValueError, "negative integer powers"),
    "pg.power(2, x.astype(int) - 9)": (ValueError, "negative integer powers"),
    "(x > 0) - (x > 1)": (TypeError, "boolean subtract"),
    "~(x / 2)": (TypeError, "invert"),
    "x[2]": (IndexError, "index 2 is out of bounds for axis 0"),
    "x[0, 0, 0]": (IndexError, "too many"),
    "x[..., ...]": (IndexError, "ellipsis"),
    "x[0.5]": (IndexError, "float"),
    "x[::0]": (ValueError, "zero"),
    "x[0] = [1, 2]": (ValueError, r"\(2,\) into shape \(3,\)"),
    "x[0] = 256": (OverflowError, "256"),
    "x[0] = [1, 2, 256]": (OverflowError, "256"),
    "x[0] = float('nan')": (ValueError, "NaN"),
    "x[0] = 1j": (TypeError, "complex"),
    "x[0] = None": (TypeError, "object"),
    "del x[0]": (ValueError, "delete"),
    "x.fill([1, 2, 3])": (ValueError, r"\(3,\)"),
    "x.reshape(4, -1)": (ValueError, r"\(4, -1\)"),
    "x.reshape(-1, -1)": (ValueError, "one unknown"),
    "x.transpose(0, 0)": (ValueError, "repeated"),
    "x.transpose(0)": (ValueError, "match"),
    "x.astype('M8[s]')": (TypeError, "datetime64"),
    "bool(x)": (ValueError, "ambiguous"),
    "float(x)": (TypeError, "one element"),
    "x.item()": (ValueError, "size 1"),
    "len(x.sum())": (TypeError, "unsized"),
    "list(x.sum())": (TypeError, "0-d"),
    "np.asarray(x, copy=False)": (ValueError, "copy"),
    "np.matmul(x, x.T)": (TypeError, "matmul"),
    "np.add(x, 1, where=True)": (TypeError, "where"),
    "pg.add(x)": (TypeError, "2 operand"),
    "pg.asarray([1], copy=False)": (ValueError, "copy"),
    "pg.evaluate([1])": (TypeError, "list"),
    "pg.to_gpu(['a'])": (TypeError, "str"),
    "pg.to_gpu([1, None])": (TypeError, "object"),
    "pg.asarray([1, None], dtype=float)": (TypeError, "object"),
    "pg.to_gpu(np.ma.masked_array([1], [True]))": (TypeError, "masked"),
    "pg.to_gpu(np.ones(2, np.longdouble))": (TypeError, "longdouble"),
    "pg.zeros(-1)": (ValueError, "negative"),
    "pg.zeros((2**40, 2**40))": (ValueError, "too big"),
    "pg.zeros((2**40, 1)) + pg.zeros(2**40)": (ValueError, "too big"),
    "pg.empty(2**55)": (MemoryError, str(2**58)),
    "pg.GPUArray()": (TypeError, "create"),
}


@pytest.mark.parametrize("statement", CASES)
def test_bad_input(statement):
    a, x = pair((2, 3), "u1")
    error, message = CASES[statement]
    with pytest.raises(error, match=message):
        exec(statement, {"np": np, "pg": pg, "x": x})
    assert_same(x, a)


def test_dropping_an_imaginary_part_warns():
    with pytest.warns(ComplexWarning):
        assert pg.to_gpu([1 + 2j]).astype(float).item() == 1
