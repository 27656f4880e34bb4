"""`sliding_window_view`, where NumPy keeps it."""

from pygpured._functions.windows import sliding_window_view

__all__ = ["sliding_window_view"]
