"""Sums, running sums, ragged segment sums and element-wise expressions on a GPU."""

import os as _os

from pygpured import _core
from pygpured._core import *  # noqa: F403
from pygpured._functions import cumsum as cumsum
from pygpured._functions import ones as ones
from pygpured._functions import segmented_sum as segmented_sum
from pygpured._functions import sum as sum
from pygpured._functions import zeros as zeros

__version__ = "0.1.0"

abs = _core.absolute
conj = _core.conjugate
mod = _core.remainder
pow = _core.power
true_divide = _core.divide

# Pickled arrays name this function, so they must name it by its public path.
_core.to_gpu.__module__ = __name__

# A child must not inherit the graph halfway through another thread's call.
_os.register_at_fork(
    before=_core._lock, after_in_parent=_core._unlock, after_in_child=_core._unlock
)
