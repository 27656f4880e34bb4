"""Products of matrices and tensors, and einsum."""

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, counting, pair, run_both, sample

pytestmark = pytest.mark.once

ARRAYS = {
    "a": sample((4, 5)),
    "b": sample((5, 3), seed=1),
    "s": sample((5, 5), seed=2),
    "t": sample((2, 5, 3), seed=3),
    "v": sample(5, seed=4),
    "i": sample((4, 5), "i1", 5) * np.int8(30),
}
CODE = """
a @ b, a.dot(b), np.inner(a, s), a[::-1, ::2] @ b[::2], np.matmul(a, b, out=m.empty((4, 3), "f4"))
a @ t, np.dot(a, t), a[:0] @ b, a[:, :0] @ b[:0]
i @ i.T, (i > 0) @ (i.T > 0), (a * 1j) @ b
np.tensordot(a, b, 1), np.tensordot(s, s), np.tensordot(v, v, 0), np.tensordot(v[0], v[1], 0)
np.tensordot(t, b.T, ([2, -2], [0, 1])), np.tensordot(b, a, (0, 1))
np.einsum("ij,jk", a, b), np.einsum("ij, jk -> ki", a, b), np.einsum(a, [0, 1], b, [1, 2], [0, 2])
np.einsum("ii", s), np.einsum("ii->i", s), np.einsum("ba", a), np.einsum("aB", a)
np.einsum("...j,...jk->...k", a[:2], t), np.einsum(t, [..., 1]), np.einsum("ij,ij->i", a, a[:, :1])
np.einsum("ij,jk,kl->il", a, s, b), np.einsum("i,ij,j", v, s, v, optimize=True)
np.einsum(",i", 2, v), np.einsum("", v[0]), np.einsum("ij,k->", a[:0], v), np.einsum("ij->j", a[:0])
np.einsum("ij->i", i), np.einsum("ij->i", i, dtype="i8"), np.einsum("ij,ij->i", i > 0, i < 0)
np.einsum("ij->i", i, out=m.empty(4, "i8")), np.einsum("ij,j->ij", a, v, order="F").strides
row = a[0]; a @= s; row
np.einsum("ii->i", s)[:] = 9; s
"""


@pytest.mark.parametrize("code", CODE.strip().splitlines())
def test_as_numpy_does(code):
    run_both(code, **ARRAYS)


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("np.einsum('ij,jk', a)", ValueError, "2 operand"),
        ("np.einsum('i', a)", ValueError, "do not fit"),
        ("np.einsum('ijk...', a)", ValueError, "do not fit"),
        ("np.einsum('i1', a)", ValueError, "letters"),
        ("np.einsum('ij->ii', a)", ValueError, "once"),
        ("np.einsum('ij->k', a)", ValueError, "in an input"),
        ("np.einsum('i...->i', a)", ValueError, "needs '...'"),
        ("np.einsum('ii', a)", ValueError, "one extent"),
        ("np.einsum('ij,jk', a, a)", ValueError, "along 'j'"),
        ("np.einsum(a, [0, 52])", ValueError, "0 to 51"),
        ("np.einsum('ij', a, dtype=int)", TypeError, "cast"),
        ("np.tensordot(a, a, 1)", ValueError, "not aligned"),
        ("np.tensordot(a, a[:, :1], (1, 1))", ValueError, "not aligned"),
        ("np.tensordot(a, a, (2, 0))", np.exceptions.AxisError, "axis 2"),
        ("a[:, :1] @ a", ValueError, "not aligned"),
    ],
)
def test_bad_input(code, error, message):
    with pytest.raises(error, match=message):
        eval(code, {"np": np, "a": pg.ones((4, 5))})


def test_float16_is_rounded_once():
    a = np.float16([[300, -300, 0.5]])
    assert_same(pg.einsum("ij,kj", a, abs(a)), np.float16([[0.25]]))
    assert_same(pg.matmul(a, abs(a).T), np.float16([[0.25]]))


@pytest.mark.parametrize("code", ["(x + 1) @ x", "np.einsum('ij,jk', x + 1, x)"])
def test_a_product_is_one_kernel_that_stores_only_its_result(code):
    a, x = pair((100, 100))
    with counting() as growth:
        pg.evaluate(result := eval(code, {"np": np, "x": x}))
    assert (growth["launches"], growth["bytes_in_use"]) == (1, a.nbytes)
    assert_same(result, (a + 1) @ a)


def test_a_chain_is_multiplied_a_pair_at_a_time():
    """All its labels at once would make 10**16 terms."""
    ones = pg.ones((100, 100))
    assert pg.einsum("ab,bc,cd,de,ef,fg,gh->", *[ones] * 7) == 1e16
