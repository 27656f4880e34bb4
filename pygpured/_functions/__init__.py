"""NumPy's functions that are composed from the extension's primitives."""
