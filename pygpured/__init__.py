"""Sums, running sums, ragged segment sums and element-wise expressions on a GPU."""

import os as _os

from pygpured import _core, _hooks, _pickles
from pygpured import lib as lib
from pygpured import linalg as linalg
from pygpured import random as random
from pygpured._core import *
from pygpured._folds.binning import *
from pygpured._folds.groups import *
from pygpured._folds.histograms import *
from pygpured._folds.moments import *
from pygpured._folds.recurrence import *
from pygpured._folds.reductions import *
from pygpured._folds.scans import *
from pygpured._folds.segmented import *
from pygpured._folds.statistics import *
from pygpured._functions.calculus import *
from pygpured._functions.convolution import *
from pygpured._functions.creation import *
from pygpured._functions.dtypes import *
from pygpured._functions.einstein import *
from pygpured._functions.grids import *
from pygpured._functions.indexing import *
from pygpured._functions.matrices import *
from pygpured._functions.pieces import *
from pygpured._functions.pointwise import *
from pygpured._functions.products import *
from pygpured._functions.pycuda import *
from pygpured._functions.shapes import *
from pygpured._functions.windows import *
from pygpured._interop import array_api as _array_api
from pygpured._interop import dispatch as _dispatch
from pygpured._language.vectorize import *
from pygpured._order.interpolation import *
from pygpured._order.quantiles import *
from pygpured._order.sets import *
from pygpured._order.sorts import *

__version__ = "0.2.0.dev0"
__array_api_version__ = _array_api.VERSIONS[-1]
__array_namespace_info__ = _array_api.NamespaceInfo

# NumPy's other names for the type, and for some functions.
ndarray = _core.GPUArray
abs, conj, mod, pow, true_divide = (
    _core.absolute,
    _core.conjugate,
    _core.remainder,
    _core.power,
    _core.divide,
)
acos, asin, atan, atan2 = _core.arccos, _core.arcsin, _core.arctan, _core.arctan2
acosh, asinh, atanh = _core.arccosh, _core.arcsinh, _core.arctanh
bitwise_left_shift, bitwise_right_shift = _core.left_shift, _core.right_shift
bitwise_invert = bitwise_not = _core.invert

_core._set_hooks(_hooks.MODULES)
_dispatch.install()
_pickles.install()

# A child must not inherit the graph halfway through another thread's call.
_os.register_at_fork(
    before=_core._lock, after_in_parent=_core._unlock, after_in_child=_core._unlock
)
