"""Dynamic time warping for many pairs of series. Each pair keeps one row of its table of costs."""

import numpy as np

import pygpured as pg


@pg.vectorize
def warping_cost(pair, first, second):
    length = second.shape[1]
    costs = np.full(length + 1, np.inf, first.dtype)
    costs[0] = 0
    for i in range(first.shape[1]):
        value = first[pair, i]
        diagonal, costs[0] = costs[0], np.inf
        for j in range(length):
            cheapest = min(diagonal, costs[j], costs[j + 1])
            diagonal = costs[j + 1]
            costs[j + 1] = cheapest + abs(value - second[pair, j])
    return costs[length]


def on_device(first, second):
    """Each row of `first` is compared with the same row of `second`."""
    return warping_cost(pg.arange(len(first)), first, second)


def with_numpy(first, second):
    costs = np.full((first.shape[1] + 1, second.shape[1] + 1, len(first)), np.inf)
    costs[0, 0] = 0
    for i, j in np.ndindex(first.shape[1], second.shape[1]):
        cheapest = np.minimum(costs[i, j], np.minimum(costs[i + 1, j], costs[i, j + 1]))
        costs[i + 1, j + 1] = cheapest + abs(first[:, i] - second[:, j])
    return costs[-1, -1]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    first, second = (rng.standard_normal((1000, length)).cumsum(1) for length in (40, 50))
    costs = on_device(pg.to_gpu(first), pg.to_gpu(second)).get()
    np.testing.assert_allclose(costs, with_numpy(first, second))
    print(f"pair {costs.argmin()} is the most alike, at a cost of {costs.min():.1f}")
