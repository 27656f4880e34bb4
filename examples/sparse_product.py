"""A CSR matrix with skewed rows, times a vector, in one pass."""

import numpy as np

import pygpured as pg


def csr_times_vector(data, indices, vector, indptr, segmented_sum=pg.segmented_sum):
    return segmented_sum(data * vector[indices], indptr)


if __name__ == "__main__":
    rng, n = np.random.default_rng(0), 100_000
    indptr = np.r_[0, rng.zipf(1.8, n).clip(max=n).cumsum()]
    data, indices = pg.to_gpu(rng.random(indptr[-1])), pg.to_gpu(rng.integers(0, n, indptr[-1]))
    print(csr_times_vector(data, indices, pg.ones(n), indptr))
