"""The k nearest points to each query, kept in order in two local arrays."""

import numpy as np

import pygpured as pg


@pg.vectorize
def nearest(x, y, z, points, k):
    squares = np.full(k, np.inf, points.dtype)
    indices = np.zeros(k, np.int32)
    for j in range(len(points)):
        px, py, pz = points[j]
        square = (px - x) ** 2 + (py - y) ** 2 + (pz - z) ** 2
        if square < squares[k - 1]:
            slot = k - 1
            while slot > 0 and squares[slot - 1] > square:
                squares[slot], indices[slot] = squares[slot - 1], indices[slot - 1]
                slot -= 1
            squares[slot], indices[slot] = square, j
    return indices


def on_device(queries, points, k=8):
    """A row of k indices for each query, nearest first."""
    return nearest(queries[:, 0], queries[:, 1], queries[:, 2], points, k)


def with_numpy(queries, points, k=8):
    def one(query):
        squares = ((points - query) ** 2).sum(1)
        indices = squares.argpartition(k)[:k]
        return indices[squares[indices].argsort()]

    points = np.asfortranarray(points)
    return np.array([one(query) for query in queries])


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    queries, points = rng.random((500, 3)), rng.random((2000, 3))
    neighbours = on_device(pg.to_gpu(queries), pg.to_gpu(points)).get()
    np.testing.assert_array_equal(neighbours, with_numpy(queries, points))
    print(neighbours[:3])
