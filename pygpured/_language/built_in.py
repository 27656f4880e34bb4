"""The operations on local arrays that are written in the language itself.

`item(a, k)` is the k-th item in C order. `summed` and `working` are the casts of csrc/lang/ir.h.
"""

# NumPy's order for up to 128 items, which is eight sums side by side.
SUM = """
    first = summed(item(a, 0))
    zero = np.array(0, working(first).dtype)
    total, eights = zero, a.size // 8
    for start in range(0, eights, 16):
        p = np.full(8, zero)
        for k in range(start, min(start + 16, eights)):
            for j in range(8):
                p[j] += item(a, 8 * k + j)
        total += ((p[0] + p[1]) + (p[2] + p[3])) + ((p[4] + p[5]) + (p[6] + p[7]))
    for k in range(8 * eights, a.size):
        total += item(a, k)
    return np.array(total, first.dtype)
"""

EXTREME = """
    best = item(a, 0)
    for k in range(1, a.size):
        best = np.{extreme}(best, item(a, k))
    return best
"""

# The first NaN wins.
EXTREME_INDEX = """
    best, index = item(a, 0), 0
    for k in range(1, a.size):
        value = item(a, k)
        if not (np.isnan(best) or value {loses} best):
            best, index = value, k
    return np.int64(index)
"""

# `a @ b`, by their numbers of axes.
PRODUCTS = {
    (1, 1): "np.array((working(a) * working(b)).sum(), (a[0] * b[0]).dtype)",
    (2, 1): """
        c = np.zeros(len(a), (a[0, 0] * b[0]).dtype)
        for i in range(len(a)):
            c[i] = a[i] @ b
        return c
    """,
    (1, 2): "b.T @ a",
    (2, 2): """
        c = np.zeros((len(a), b.shape[1]), (a[0, 0] * b[0, 0]).dtype)
        for i in range(len(a)):
            c[i] = a[i] @ b
        return c
    """,
}
