"""The norms of `numpy.linalg`. There are no factorizations or solvers."""

from pygpured._folds.norms import matrix_norm, norm, vector_norm

__all__ = ["matrix_norm", "norm", "vector_norm"]
