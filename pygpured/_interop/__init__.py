"""Protocols through which NumPy, other libraries and the prompt see an array."""
