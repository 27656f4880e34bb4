"""Code gives what Python gives on NumPy's scalars, or raises."""

import math
import re

import numpy as np
import pytest

import pygpured as pg
from pygpured import elementwise as E
from pygpured._language import functions
from tests import language_programs
from tests.helpers import assert_close, assert_same, on_standin

U8 = np.uint8([0, 100, 200])
NANOSECONDS = 1_700_000_000_000_000_000
MULTIPLIER = 6364136223846793005
FNV = """
    h = 14695981039346656037
    for k in range(2):
        h = (h ^ x) * 1099511628211
    return h
"""


def fnv(byte):
    h = 14695981039346656037
    for _ in range(2):
        h = (h ^ byte) * 1099511628211 % 2**64
    return h


def short(value):
    return repr(value[:40]) if isinstance(value, str) else ""


@pytest.mark.parametrize("seed", range(5))
def test_random_programs_agree_with_python(seed):
    counts = language_programs.Round(seed).run()
    assert counts.total() - counts["TypeError"] == language_programs.ROUND


@pytest.mark.parametrize(
    ("text", "x", "wanted"),
    [
        ("clip(x, -1, 255)", U8, U8),
        ("s = 0\nfor k in range(-1, 300, 300):\n s += clip(x, k - 300, k + 100)\nreturn s", U8,
         np.int64([0, 199, 299])),
        (f"x = x - {NANOSECONDS}; x = x / 1e9; return x", [NANOSECONDS + 100], [1e-7]),
        (f"x = np.uint64(x); return x * np.uint64({MULTIPLIER})", [3],
         np.uint64([3 * MULTIPLIER % 2**64])),
        (FNV, np.uint64([7]), np.uint64([fnv(7)])),
        ("x & (2**64 - 1), x < 2**64, x == -1, x / 2**70", np.uint64([2**63]),
         (np.uint64([2**63]), [True], [False], [2.0**-7])),
        ("s = 0\nfor k in range(70):\n s += x / 2.0**k\nreturn s", [1.0], [2.0]),
        ("s = 0\nfor i in range(2):\n for j in range(2):\n  s = s * 3 + ((i > 0) + (j > 0))\n"
         "return s, (not x) + (not x), -True", [0], ([0 * 27 + 9 + 3 + 2], [2], [-1])),
        ("math.pow(x, 2), math.pow(x - 49997, 33)", np.int32([50000]), ([2.5e9], [3.0**33])),
        ("math.isclose(x, 0.0), math.isclose(x, x * (1 + 1e-10)), isclose(x, 0.0)", [1e-9],
         ([False], [True], [True])),
        ("x or 5.0", [0.0, 2.0], [5.0, 2.0]),
        ("x and 7", U8, np.uint8([0, 7, 7])),
        ("round(x, -5)", [123456.0], [100000.0]),
        ("complex(x, inf)", [1.0], [complex(1, math.inf)]),
        ("x ** 0.5", [-math.inf, 4], [math.inf, 2]),
        ("s = -x+x\nfor k in range(3):\n    s += x\nreturn s", np.int8([1]), np.int8([3])),
        ("x + 1 // 0 + 1 / 0", [1], [math.inf]),
        ("x + 300 if x > 200 else x * 1", U8, U8),
        ("for k in range(2**63 - 2, 2**63 - 1):\n if k < 2.0**63 and not k == x * 1.0 * 2**63:\n"
         "  return 1\n if 2.0**63 > k != 2.0**63:\n  return 2\nreturn 3", [1], [2]),
        # Where paths meet.
        ("x ^ (0xC96C5795D7870F42 if x & 1 else 0)", np.uint64([1, 2]),
         np.uint64([0xC96C5795D7870F43, 2])),
        ("total = 0\nfor k in range(3):\n if k:\n  total += x\nreturn total", U8, [0, 200, 400]),
        ("h = 0\nfor k in range(2):\n h = h * 31 + x\nreturn h", U8, U8 * np.uint8(32)),
        ("y = 1\nfor i in range(2):\n for j in range(2):\n  if x:\n   y = x\n   break\nreturn y",
         U8, np.uint8([1, 100, 200])),
        ("x if x > 0 else -1", U8, [-1, 100, 200]),
        ("x if x > 100 else 1 if x else 2", U8, np.uint8([2, 1, 200])),
        ("for k in range(1):\n if x:\n  return k\nreturn x", U8, [0, 0, 0]),
        ("y = x\nif x:\n y = -1\n y = int8(y)\nreturn x", np.uint64([1]), np.uint64([1])),
        ("1 if x and int8(-1) else 0", np.uint64([1, 0]), [1, 0]),
    ],
    ids=short,
)  # fmt: skip
def test_values_and_types(text, x, wanted):
    got = E(text, x=x)
    for pair in zip(got, wanted, strict=True) if isinstance(wanted, tuple) else [(got, wanted)]:
        assert_same(*pair)


def test_a_variable_can_become_a_subscript():
    assert_same(E("x = int(x); return t[x]", x=[1.5], t=[4, 5]), [5])


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("n = 256\nreturn x % n", OverflowError, r"(?s)256 out of bounds for uint8.*line 2"),
        ("min(x, 300)", OverflowError, "300"),
        ("clip(x, 256, 300)", OverflowError, "256"),
        ("np.uint8(-1) + x", OverflowError, "-1"),
        ("x + 300 if x > 100 else x", OverflowError, "300"),
        ("x + (300 if x > 100 else 1)", OverflowError, "300"),
        ("for k in range(300):\n x = x ^ k\nreturn x", OverflowError, "256 out of bounds"),
        ("uint64(x) if x else -1", OverflowError, "-1 out of bounds for uint64"),
        ("s = 0\nfor k in range(70):\n s += x / 2**k\nreturn s", OverflowError, "int64"),
        ("a = b = 1\nfor _ in range(x):\n a, b = b, a + b\nreturn a", OverflowError, "int64"),
        ("for k in range(x):\n x = int(1 << k)\nreturn x", OverflowError, "int64"),
        ("math.floor(x * 1e30)", OverflowError, "too large"),
        ("math.lcm(2**62, x)", OverflowError, "int64"),
        ("2**63", OverflowError, "int64"),
        ("x * 2**-1", ValueError, r"2\.0"),
        ("s = 0\nfor k in range(3):\n s += 2**-k\nreturn s", ValueError, r"2\.0"),
        ("x * (-8.0) ** 0.5", ValueError, "complex"),
        ("s = 0\nfor k in range(3):\n s += (-k) ** 0.5\nreturn s", ValueError, "complex"),
        ("uint64(x) if x else int8(x)", TypeError, "cast"),
        ("math.sqrt(x * 1j)", TypeError, "complex"),
        ("math.gcd(x, 2.0)", TypeError, "integer"),
    ],
    ids=short,
)
def test_what_would_be_wrong_raises(text, error, message):
    with pytest.raises(error, match=message):
        E(text, x=U8)


ENDS = [-(2**63), -(2**63) + 1, -(2**62), -(2**32), -3037000500, -2, -1, 0, 1, 2, 3, 39, 40, 62, 63]
ENDS += [64, 2**31, 3037000499, 3037000500, 2**62, 2**63 - 1]


@pytest.mark.parametrize(
    "text",
    ["a + b", "a - b", "a * b", "a // (b | 1)", "-a", "abs(a)", "a ** (b % 65)", "a << b % 65",
     "math.gcd(a, b)", "math.lcm(a, b)", "round(a, -(b % 21))"],
)  # fmt: skip
def test_python_ints_overflow_exactly_beyond_int64(text):
    def call(pairs):
        x, y = np.int64(pairs).T
        return E(f"a, b = math.floor(x), math.floor(y)\nreturn {text}", x=x, y=y)

    exact = {(a, b): eval(text, {"math": math, "a": a, "b": b}) for a in ENDS for b in ENDS}
    held = {pair: value for pair, value in exact.items() if -(2**63) <= value < 2**63}
    assert call(list(held)).tolist() == list(held.values())
    assert len(held) < len(exact)
    for pair in exact.keys() - held.keys():
        with pytest.raises(OverflowError):
            call([pair])


def test_text_and_statements_and_functions_have_one_shape():
    @pg.vectorize
    def twice(x, unused):
        return x * 2

    operands = {"x": U8, "unused": np.ones((2, 1))}
    for got in E("x * 2", **operands), E("return x * 2", **operands), twice(**operands):
        assert_same(got, np.broadcast_to(U8 * 2, (2, 3)))


MATH_CALLS = [
    f"math.{name}({arguments})"
    for names, arguments in [
        ("acosh asinh atan cbrt ceil cos cosh degrees erf erfc exp exp2 expm1 fabs floor", "x"),
        ("isfinite isinf isnan log log10 log1p log2 radians sin sinh sqrt tan tanh", "x"),
        ("trunc", "float(x)"),
        ("acos asin atanh", "x - x"),
        ("atan2 copysign fmod hypot isclose ldexp log pow", "x, 2"),
    ]
    for name in names.split()
]


@pytest.mark.parametrize("dtype", ["i1", "f2", "f8"])
@pytest.mark.once
def test_math_has_pythons_meaning(dtype):
    x = np.array([1, 5, 12], dtype)
    floats = np.float32 if dtype == "f2" else np.float64
    for first in range(0, len(MATH_CALLS), 16):
        calls = MATH_CALLS[first : first + 16]
        for call, got in zip(calls, E(", ".join(calls), x=x), strict=True):
            wanted = np.array([eval(call, {"math": math, "x": each}) for each in x])
            assert_close(got, wanted.astype(floats) if wanted.dtype.kind == "f" else wanted)


@pytest.mark.once
def test_every_function_of_math_is_in_math():
    assert all(callable(vars(math).get(name)) for name in functions.MATH)


@pytest.mark.once
def test_functions_of_python_numbers_alone_give_python_numbers():
    calls = [re.sub(r"\bx\b", "n", call.replace("float", "")) for call in MATH_CALLS]
    calls += ["min(n, 2.5)", "max(n, 2)", "round(n / 2, 1)", "abs(-n)", "pow(n, 2)"]
    one = np.float32([1])
    for call in calls:
        assert_close(E(f"x * {call}", x=one, n=3), one * eval(call, {"math": math, "n": 3}))
    assert_same(E("x * clip(n, 0, 2)", x=np.int8([1]), n=3), np.int8([2]))


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_min_max_clip_and_round_equal_the_functions(dtype):
    x = pg.to_gpu(np.array([0, 15, 25, 250] if dtype == "u1" else [np.nan, 2.5, -7, 1.005], dtype))
    y = x[::-1]
    wanted = pg.minimum(x, y), pg.maximum(3, x), pg.clip(x, y, 300), pg.clip(x, 0.5, y)
    wanted += pg.round(x), pg.round(x, 2), pg.round(x, -1)
    text = (
        "min(x, y), max(3, x), clip(x, y, 300), clip(x, 0.5, y), round(x), round(x, 2), round(x, n)"
    )
    for got, each in zip(E(text, x=x, y=y, n=-1), wanted, strict=True):
        assert_same(got, each.get())


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("erfcx(x)", ""),
        ("arccot(x)", ""),
        ("unwrap(x)", "It is not part of the language"),
        ("math.remainder(x, x)", "It is not part of the language"),
        ("rsqrt(x)", "Write 1 / sqrt(x)"),
        ("rsqrtf(x)", "Write 1 / sqrt(x)"),
        ("sinf(x)", "Did you mean 'sin'?"),
        ("__expf(x)", "Did you mean 'exp'?"),
        ("atan2f(x, x)", "Did you mean 'atan2'?"),
        ("maximmu(x, x)", "Did you mean 'maximum'?"),
        ("x[i]", "An element has no index of its own: pass i=pg.arange(n) as an operand"),
        ("M_PI * x", "Write pi"),
        ("p * x", ""),
    ],
)
@pytest.mark.once
def test_advice_means_the_same(text, advice):
    with pytest.raises(NameError) as caught:
        E(text, x=U8)
    assert (
        re.fullmatch(r"unknown \w+ '\w+'(?:\. )?(.*)", str(caught.value).split("\n")[0])[1]
        == advice
    )


@pytest.mark.once
def test_nvrtc_compiles_every_kind_of_check(tmp_path):
    """The stand-in driver loads a real cubin, and skips its launches."""
    code = """
        text = '''
            k = math.floor(x)
            a = -k + abs(k) * k - k // -k + k**k + (k << k)
            a += round(k, k) + math.lcm(k, math.gcd(k, k))
            for step in range(0, u, k):
                j = clip(j, k, step) + (k * 0.5) ** 0.5 + (k < step * 0.5) + uint8(k * 0.5)
            return t[u] + t[k] * float16(inf), a, j, complex(x, nan) ** 2, x**0.5
        '''
        pg.elementwise(text, x=[0.5], j=np.int8([1]), u=np.uint64([1]), t=pg.to_gpu([1, 2])[::-1])
    """
    on_standin(code, PYGPURED_NVRTC=None, PYGPURED_CACHE_DIR=tmp_path)
    assert any(b"\x7fELF" in entry.read_bytes()[:70] for entry in tmp_path.iterdir())
