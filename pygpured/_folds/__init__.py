"""Reductions, scans and segments, with NumPy's keywords."""
