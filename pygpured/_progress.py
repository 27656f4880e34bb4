"""Tells someone who is watching why a call takes so long."""

import sys
import time
from typing import Any

_PATIENCE = 1.0  # seconds of waiting, in one cell
_PAUSE = 0.2  # between reports: any longer, and they are of separate waits
_QUIET = 10.0  # with no wait, after which a terminal is told again
_MESSAGE = "pygpured: compiling kernels. They are cached, so the next run will be quicker."

_cell: int | None = None
_reported_at = -_QUIET
_waited = 0.0


def _running_cell() -> int | None:
    """The number of the cell, if this is a notebook's kernel."""
    shell: Any = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return shell.execution_count if hasattr(shell, "kernel") else None


def report_wait() -> None:
    """Called several times in each tenth of a second that a call waits for a compile."""
    global _cell, _reported_at, _waited
    now, cell = time.monotonic(), _running_cell()
    gap, before = now - _reported_at, _waited
    if cell != _cell or (cell is None and gap > _QUIET):
        _waited = 0.0
    elif gap < _PAUSE:
        _waited += gap
    _cell, _reported_at = cell, now
    is_watched = cell is not None or getattr(sys.stderr, "isatty", bool)()
    if is_watched and before <= _PATIENCE < _waited:
        print(_MESSAGE, file=sys.stderr, flush=True)
