"""The calls that functions.py times, by group. It defines their inputs."""

# A row is `our call | its inputs | PyTorch's spelling | NumPy's and CuPy's`. A spelling that is
# left out is ours, and None means that the library has no such function.
ROWS = {
    "reductions": """
        x.max() | x
        a.min(0) | a | a.amin(0)
        r.max(1) | r | r.amax(1)
        a.argmin(0) | a
        a.argmax(1) | a
        r.argmax(1) | r
        m.sign(x + 1).prod() | x
        (x > 2).any() | x
        (x < 2).all() | x
        m.count_nonzero(x) | x
        a.mean(0) | a
        x.var() | x | x.var(correction=0)
        a.std(1) | a | a.std(1, correction=0)
        m.nanmean(x) | x
        m.nansum(x) | x
        m.nanprod(r, 1) | r | r.nan_to_num(1).prod(1)
        m.nanmin(x) | x | None
        m.nanmax(a, 0) | a | None
        m.nanargmin(a, 1) | a | None
        m.nanargmax(x) | x | None
        m.nanvar(x) | x | None
        m.nanstd(a, 1) | a | None
        m.add.reduce(a, 0) | a | a.sum(0)
        m.allclose(x, y) | x y
        m.array_equal(x, y) | x y | m.equal(x, y)
        x @ y | x y
        a @ w | a w
        w @ a | w a
        m.dot(x, y) | x y
        m.vdot(z, z) | z
        m.inner(a, w) | a w
        m.vecdot(r, r) | r | m.linalg.vecdot(r, r) | (r * r).sum(1)
        m.matvec(a, w) | a w | m.mv(a, w) | a @ w
        m.vecmat(w, a) | w a | w @ a | w @ a
    """,
    "scans": """
        m.nancumsum(x) | x | x.nan_to_num().cumsum(0)
        r.cumprod(1) | r
        m.nancumprod(r, 1) | r | r.nan_to_num(1).cumprod(1)
        m.cumulative_sum(x, include_initial=True) | x | m.cat([x.new_zeros(1), x.cumsum(0)])
        m.cumulative_prod(r, axis=1) | r | r.cumprod(1)
        lib.running_max(a, axis=1) | a | a.cummax(1)[0]
    """,
    "segments": """
        lib.segmented("mean", x, o) | x o
        lib.segmented("max", x, o) | x o
        lib.segmented("min", x, o) | x o
        lib.segmented("argmin", x, o) | x o | None
        lib.segmented("argmax", x, o) | x o | None
        lib.segmented("cumsum", x, o) | x o | None
    """,
    "element-wise": """
        m.clip(x, 0.2, 0.8) | x
        m.round(x * 0 + 1.234, 2) | x | m.round(x * 0 + 1.234, decimals=2)
        m.nan_to_num(x) | x
        m.isclose(x, y * 2 + 1) | x y
        m.diff(x) | x
        m.where(x > 0.5, x, y) | x y
        m.angle(z) | z
        m.abs(z) | z
        m.exp(z) | z
        z * z | z
        m.divmod(x, y) | x y | (x // y, x % y)
        m.frexp(x) | x
        m.modf(x) | x | (x.frac(), x.trunc())
        m.add(x, 1, out=m.empty_like(x)) | x
        m.outer(w, w) | w
        m.astype(x, "f8") | x | x.double()
    """,
    "indexing": """
        x[k] | x k
        t[few] | t few
        m.take(a, p, 0) | a p | a.index_select(0, p)
        m.take_along_axis(a, few.reshape(a.shape), 1) | a few | a.gather(1, few.reshape(a.shape))
        x[x > 0.5] | x
        m.flatnonzero(x > 0.5) | x | m.nonzero(x > 0.5)
        m.nonzero(a > 0.5) | a | m.nonzero(a > 0.5, as_tuple=True)
        m.unravel_index(k, (len(k) // 64, 64)) | k
        m.ravel_multi_index((c, few), (4, 256)) | c few | None
        m.searchsorted(c.cumsum(0), k) | c k
        m.repeat(x, c) | x c | m.repeat_interleave(x, c)
        assign(x, k, 1.0) | x k
        assign(x, k, k * 1.0) | x k | assign(x, k, k.float())
        assign(x, x > 0.5, 1.0) | x
        m.bincount(few) | few
        m.bincount(k) | k
        m.histogram(x, 128, (0, 1))[0] | x | m.histc(x, 128, 0, 1)
        at(m.add, m.zeros_like(c), k, c) | c k | m.zeros_like(c).index_add_(0, k, c)
        at(m.maximum, y, k, x) | x y k | y.scatter_reduce_(0, k, x, "amax")
        at(m.minimum, y, k, x) | x y k | y.scatter_reduce_(0, k, x, "amin")
    """,
    "float scatter sums": """
        m.bincount(few, x) | few x
        at(m.add, m.zeros_like(x), k, x) | x k | m.zeros_like(x).index_add_(0, k, x)
    """,
    "shapes": """
        m.arange(len(c)) + c | c | m.arange(len(c), device="cuda") + c
        m.linspace(0, 1, len(x)) * x | x | m.linspace(0, 1, len(x), dtype=float, device="cuda") * x
        m.concatenate([x, y]) | x y
        m.stack([x, y], 1) | x y
        m.roll(a, 5, 1) | a
        m.hstack([a, a]) | a
        m.vstack([a, a]) | a
        m.copy(a) | a | a.clone()
    """,
    "products": """
        r @ r[:3] | r
        r.T @ r | r
        m.einsum("ij,ij->i", a, a) | a
        m.einsum("i,ij,j", w, a, w) | w a
        m.einsum("ij,ik->ijk", r, r) | r
        m.tensordot(a, a) | a
        m.convolve(x, t[:5]) | x t | m.conv1d(x[None], t[:5].flip(0)[None, None], padding=4)[0]
        m.convolve(x, t[:64]) | x t | m.conv1d(x[None], t[:64].flip(0)[None, None], padding=63)[0]
        m.correlate(x, t[:16]) | x t | m.conv1d(x[None], t[None, None, :16])[0]
    """,
    "matrices and grids": """
        m.eye(len(a), dtype="f4") + a | a | m.eye(len(a), device="cuda") + a
        m.identity(len(a), "f4") + a | a | m.eye(len(a), device="cuda") + a
        m.diag(w) | w
        m.trace(a) | a
        m.tril(a) | a
        m.triu(a, 1) | a
        m.meshgrid(w, w) | w | [g.contiguous() for g in m.meshgrid(w, w, indexing="xy")]
        m.indices(a.shape) | a | None
        m.mgrid[: len(a), : len(a)] | a | None
        m.ogrid[: len(a), : len(a)][0] * a | a | None
        m.tile(w, (len(w), 1)) | w
        m.tile(x, (2,)) | x
        m.column_stack([x, y]) | x y
        m.append(x, y) | x y | m.cat([x, y])
        m.ascontiguousarray(a.T) | a | a.T.contiguous()
    """,
    "statistics and calculus": """
        m.average(x, weights=y) | x y | x @ y / y.sum()
        m.average(a, 1, w) | a w | a @ w / w.sum()
        m.cov(x, y) | x y | m.cov(m.stack([x, y]).double())
        m.corrcoef(r.T) | r | m.corrcoef(r.T.double())
        m.ptp(x) | x | m.sub(*x.aminmax()[::-1])
        m.linalg.norm(x) | x
        m.linalg.norm(z) | z
        m.linalg.norm(r, axis=1) | r
        m.linalg.norm(a, 1) | a
        m.interp(x, q, t) | x q t | None
        m.gradient(x) | x | m.gradient(x)[0]
        m.gradient(a) | a
        m.trapezoid(x) | x
        m.trapezoid(a, w) | a w
        m.digitize(x, q) | x q | m.bucketize(x, q, right=True)
        m.select([x < 0.2, x < 0.7], [x, y]) | x y | m.where(x < 0.2, x, m.where(x < 0.7, y, 0))
        m.histogram2d(x, y, 64, [(0, 1), (0, 1)])[0] | x y | None
        m.histogramdd(r, 16, [(0, 1)] * 3)[0] | r | None
    """,
    "fills": """
        m.full_like(x, 2) | x
        m.ones_like(x) | x
        m.zeros_like(x) | x
    """,
    "PyCUDA's names": """
        m.if_positive(x, x, y) | x y | m.where(x > 0, x, y) | m.where(x > 0, x, y)
        x.mul_add(2, y, 3) | x y | (2 * x).add_(y, alpha=3) | 2 * x + 3 * y
        x.reverse() | x | x.flip(0) | x[::-1].copy()
        m.subset_sum(k, x) | k x | x[k].sum() | x[k].sum()
        m.subset_min(k, x) | k x | x[k].min() | x[k].min()
        m.subset_max(k, x) | k x | x[k].max() | x[k].max()
        m.subset_dot(k, x, y) | k x y | x[k] @ y[k] | x[k] @ y[k]
    """,
    "views": """
        m.broadcast_to(w, a.shape) | w a
        m.broadcast_arrays(w, a)[0] | w a | m.broadcast_tensors(w, a)[0]
        m.expand_dims(a, 0) | a | a.unsqueeze(0)
        m.squeeze(a) | a
        m.atleast_1d(x) | x
        m.atleast_2d(x) | x
        m.moveaxis(a, 0, 1) | a
        m.swapaxes(a, 0, 1) | a
        m.transpose(a) | a | a.t()
        m.reshape(a, (-1, 2)) | a
        m.ravel(a) | a
        m.flip(a, (0,)) | a
        m.diagonal(a) | a
        a.mT | a | a.mT | a.swapaxes(-1, -2)
        m.split(x, 4) | x | m.tensor_split(x, 4)
        m.array_split(x, 3) | x | m.tensor_split(x, 3)
        m.unstack(r, axis=1) | r | m.unbind(r, 1) | tuple(r.T)
        m.may_share_memory(x, y) | x y | None
        m.real(z) | z
        m.imag(z) | z
        k.view("i4") | k | k.view(m.int32)
    """,
}

# Every other ufunc is called on x, or on x and y.
UFUNC_INPUTS = {
    **dict.fromkeys(["bitwise_and", "bitwise_or", "bitwise_xor", "gcd", "lcm"], "k few"),
    **dict.fromkeys(["left_shift", "right_shift"], "k c"),
    **dict.fromkeys(["bitwise_count", "invert"], "k"),
    **dict.fromkeys(["arccosh", "spacing"], "e"),
    "conjugate": "z",
    "ldexp": "x c",
}
TORCH_UFUNCS = {
    **dict.fromkeys(["bitwise_count", "cbrt", "spacing"]),
    "conjugate": "conj_physical",
    "degrees": "rad2deg",
    "equal": "eq",
    "fabs": "abs",
    "invert": "bitwise_not",
    "left_shift": "bitwise_left_shift",
    "positive": "clone",
    "power": "pow",
    "radians": "deg2rad",
    "right_shift": "bitwise_right_shift",
    "rint": "round",
}
