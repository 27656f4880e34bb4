from collections.abc import Iterable, Iterator
from types import EllipsisType
from typing import Any, Self, SupportsIndex, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pygpured._folds import binning, reductions, scans, segmented, statistics
from pygpured._functions import indexing, matrices, pointwise, products, pycuda, shapes, ufunc_at
from pygpured._functions.arguments import Axes, Casting, Device, DType, Order, Out, Shape
from pygpured._interop import array_api, dispatch, exchange
from pygpured._order import sorts

_Item: TypeAlias = SupportsIndex | ArrayLike | slice | EllipsisType | None

@final
class GPUArray:
    def __new__(cls, no_items: list[Any] = ..., /, dtype: DType = None) -> Self: ...
    __array_priority__: float
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def T(self) -> GPUArray: ...
    @property
    def real(self) -> GPUArray: ...
    @real.setter
    def real(self, value: ArrayLike) -> None: ...
    @property
    def imag(self) -> GPUArray: ...
    @imag.setter
    def imag(self, value: ArrayLike) -> None: ...
    all = reductions.all
    any = reductions.any
    argmax = reductions.argmax
    argmin = reductions.argmin
    argpartition = sorts.argpartition
    argsort = sorts.argsort
    partition = sorts.partition_in_place
    sort = sorts.sort_in_place
    max = reductions.max
    min = reductions.min
    prod = reductions.prod
    sum = reductions.sum
    cumprod = scans.cumprod
    cumsum = scans.cumsum
    dot = products.dot
    mean = statistics.mean
    std = statistics.std
    var = statistics.var
    mul_add = pycuda.mul_add
    reverse = pycuda.reverse
    diagonal = matrices.diagonal
    trace = matrices.trace
    to_device = array_api.to_device
    __array_namespace__ = array_api.namespace
    @property
    def device(self) -> str: ...
    @property
    def mT(self) -> GPUArray: ...
    nonzero = indexing.nonzero
    take = indexing.take
    repeat = binning.repeat
    searchsorted = binning.searchsorted
    round = pointwise.round
    segmented_argmax = segmented.segmented_argmax
    segmented_argmin = segmented.segmented_argmin
    segmented_cumsum = segmented.segmented_cumsum
    segmented_max = segmented.segmented_max
    segmented_mean = segmented.segmented_mean
    segmented_min = segmented.segmented_min
    segmented_sum = segmented.segmented_sum
    flatten = shapes.flatten
    squeeze = shapes.squeeze
    swapaxes = shapes.swapaxes
    def view(self, dtype: DType = None) -> GPUArray: ...
    clip = dispatch._clip
    conj = dispatch._conjugate
    conjugate = dispatch._conjugate
    __array_function__ = dispatch.array_function
    __dlpack__ = exchange.dlpack
    __dlpack_device__ = exchange.dlpack_device
    __dask_tokenize__ = exchange.dask_token
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...
    @property
    def gpudata(self) -> int: ...
    def to_numpy(self) -> NDArray[Any]: ...
    @property
    def flags(self) -> dispatch.Flags: ...
    def __matmul__(self, other: ArrayLike, /) -> GPUArray: ...
    def __imatmul__(self, other: ArrayLike, /) -> Self: ...
    def __rmatmul__(self, other: ArrayLike, /) -> GPUArray: ...
    def elementwise(
        self, expr: str, /, *, out: Out | tuple[GPUArray, ...] = None, **operands: ArrayLike
    ) -> Any: ...
    def get(self) -> NDArray[Any]: ...
    def set(self, values: ArrayLike, /) -> None: ...
    def fill(self, value: ArrayLike, /) -> None: ...
    def item(self, *index: int | tuple[int, ...]) -> Any: ...
    def tolist(self) -> Any: ...
    def astype(
        self,
        dtype: DType,
        order: Order = "K",
        casting: Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> GPUArray: ...
    def copy(self, order: Order = "C") -> GPUArray: ...
    def reshape(self, *shape: Shape, order: Order = "C", copy: bool | None = None) -> GPUArray: ...
    def ravel(self, order: Order = "C") -> GPUArray: ...
    def transpose(self, *axes: Shape | None) -> GPUArray: ...
    def __array__(self, dtype: DType = None, copy: bool | None = None) -> NDArray[Any]: ...
    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any
    ) -> Any: ...
    def __copy__(self) -> GPUArray: ...
    def __deepcopy__(self, memo: Any, /) -> GPUArray: ...
    def __hash__(self) -> int: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[GPUArray]: ...
    def __contains__(self, value: object, /) -> bool: ...
    def __getitem__(self, index: _Item | tuple[_Item, ...], /) -> GPUArray: ...
    def __setitem__(self, index: _Item | tuple[_Item, ...], value: ArrayLike, /) -> None: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __index__(self) -> int: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __round__(self, digits: int | None = None, /) -> Any: ...
    def __eq__(self, other: object, /) -> GPUArray: ...  # type: ignore[override]
    def __ne__(self, other: object, /) -> GPUArray: ...  # type: ignore[override]
    def __lt__(self, other: ArrayLike, /) -> GPUArray: ...
    def __le__(self, other: ArrayLike, /) -> GPUArray: ...
    def __gt__(self, other: ArrayLike, /) -> GPUArray: ...
    def __ge__(self, other: ArrayLike, /) -> GPUArray: ...
    def __neg__(self) -> GPUArray: ...
    def __pos__(self) -> GPUArray: ...
    def __abs__(self) -> GPUArray: ...
    def __invert__(self) -> GPUArray: ...
    def __add__(self, other: ArrayLike, /) -> GPUArray: ...
    def __radd__(self, other: ArrayLike, /) -> GPUArray: ...
    def __iadd__(self, other: ArrayLike, /) -> Self: ...
    def __sub__(self, other: ArrayLike, /) -> GPUArray: ...
    def __rsub__(self, other: ArrayLike, /) -> GPUArray: ...
    def __isub__(self, other: ArrayLike, /) -> Self: ...
    def __mul__(self, other: ArrayLike, /) -> GPUArray: ...
    def __rmul__(self, other: ArrayLike, /) -> GPUArray: ...
    def __imul__(self, other: ArrayLike, /) -> Self: ...
    def __truediv__(self, other: ArrayLike, /) -> GPUArray: ...
    def __rtruediv__(self, other: ArrayLike, /) -> GPUArray: ...
    def __itruediv__(self, other: ArrayLike, /) -> Self: ...
    def __floordiv__(self, other: ArrayLike, /) -> GPUArray: ...
    def __rfloordiv__(self, other: ArrayLike, /) -> GPUArray: ...
    def __ifloordiv__(self, other: ArrayLike, /) -> Self: ...
    def __mod__(self, other: ArrayLike, /) -> GPUArray: ...
    def __rmod__(self, other: ArrayLike, /) -> GPUArray: ...
    def __imod__(self, other: ArrayLike, /) -> Self: ...
    def __pow__(self, other: ArrayLike, modulus: None = None, /) -> GPUArray: ...
    def __rpow__(self, other: ArrayLike, modulus: None = None, /) -> GPUArray: ...
    def __ipow__(self, other: ArrayLike, /) -> Self: ...  # type: ignore[misc]
    def __lshift__(self, other: ArrayLike, /) -> GPUArray: ...
    def __rlshift__(self, other: ArrayLike, /) -> GPUArray: ...
    def __ilshift__(self, other: ArrayLike, /) -> Self: ...
    def __rshift__(self, other: ArrayLike, /) -> GPUArray: ...
    def __rrshift__(self, other: ArrayLike, /) -> GPUArray: ...
    def __irshift__(self, other: ArrayLike, /) -> Self: ...
    def __and__(self, other: ArrayLike, /) -> GPUArray: ...
    def __rand__(self, other: ArrayLike, /) -> GPUArray: ...
    def __iand__(self, other: ArrayLike, /) -> Self: ...
    def __or__(self, other: ArrayLike, /) -> GPUArray: ...
    def __ror__(self, other: ArrayLike, /) -> GPUArray: ...
    def __ior__(self, other: ArrayLike, /) -> Self: ...
    def __xor__(self, other: ArrayLike, /) -> GPUArray: ...
    def __rxor__(self, other: ArrayLike, /) -> GPUArray: ...
    def __ixor__(self, other: ArrayLike, /) -> Self: ...
    def __divmod__(self, other: ArrayLike, /) -> tuple[GPUArray, GPUArray]: ...
    def __rdivmod__(self, other: ArrayLike, /) -> tuple[GPUArray, GPUArray]: ...

@final
class ufunc:
    @property
    def __name__(self) -> str: ...
    @property
    def nin(self) -> int: ...
    reduce = reductions.reduce
    accumulate = scans.accumulate
    at = ufunc_at.at
    outer = dispatch._outer
    def __call__(
        self,
        *operands: ArrayLike,
        out: Out = None,
        where: ArrayLike = True,
        dtype: DType = None,
        **options: Any,
    ) -> GPUArray: ...

def to_gpu(a: ArrayLike, /) -> GPUArray: ...
def asarray(
    a: ArrayLike,
    dtype: DType = None,
    copy: bool | None = None,
    *,
    order: Order = None,
    device: Device = None,
) -> GPUArray: ...
def from_dlpack(x: object, /, *, device: Device = None, copy: bool | None = None) -> GPUArray: ...
def empty(
    shape: Shape, dtype: DType = None, order: Order = "C", *, device: Device = None
) -> GPUArray: ...
def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DType = None,
    order: Order = "C",
    *,
    device: Device = None,
) -> GPUArray: ...
def elementwise(
    expr: str, /, *, out: Out | tuple[GPUArray, ...] = None, **operands: ArrayLike
) -> Any: ...
def explain(*arrays: GPUArray) -> str: ...
def evaluate(*arrays: GPUArray) -> None: ...
def synchronize() -> None: ...
def device() -> str: ...
def stats(*, reset_peak: bool = False) -> dict[str, int]: ...
def release_memory() -> None: ...
def _check_device(device: Device, /) -> None: ...
def _describe() -> tuple[str, int, str]: ...

# `variants` starts as a list of one Source. The operands of a monoid start with its two states.
def _call(
    variants: list[Any], names: tuple[str, ...], operands: tuple[Any, ...], out: object, /
) -> Any: ...
def _look_up(function: object, path: tuple[str, ...], /) -> Any:
    """What a name and its attributes mean to a function, or `...`. It follows only modules."""

def _outer_operands(assumptions: tuple[tuple[Any, Any, Any], ...], /) -> tuple[Any, ...] | None:
    """The operands among the assumptions, or None if any assumption no longer holds.

    One is `(object, attribute, value)`, `(function, path, value)`, or for an operand,
    `(function, path, tuple of types)`.
    """

class _Vectorized:
    """Makes a call with no keywords from `self._lowered`, if that is current and has a name for
    each operand. Any other call goes to `self._bind_and_call`.
    """

    def __call__(self, *args: Any, **keywords: Any) -> Any: ...

def _monoid(
    variants: list[Any],
    names: tuple[str, ...],
    operands: tuple[Any, ...],
    identity: tuple[Any, ...],
    /,
) -> object: ...
def _lock() -> None: ...
def _unlock() -> None: ...
def _set_hooks(modules: dict[str, str], /) -> None: ...
def _add_methods(kind: type, methods: dict[str, Any], /) -> None: ...

# The primitives. A reducer is a name from csrc/core/ops.h, and a table is a contiguous vector.
def _reduce(
    reducer: str,
    a: ArrayLike,
    axis: Axes,
    dtype: DType,
    out: Out,
    keepdims: bool,
    ddof: float = 0,
    /,
) -> GPUArray: ...
def _scan(
    reducer: str,
    a: ArrayLike,
    axis: int | None,
    dtype: DType,
    out: Out,
    exclusive: bool = False,
    reverse: bool = False,
    /,
) -> GPUArray: ...
def _segments(
    reducer: str,
    a: ArrayLike,
    offsets: ArrayLike,
    axis: int,
    dtype: DType,
    running: bool = False,
    exclusive: bool = False,
    ddof: float = 0,
    /,
) -> GPUArray: ...
def _spread(values: GPUArray, offsets: ArrayLike, length: int, /) -> GPUArray:
    """Each segment's value at each of its elements. The offsets run from 0 to `length`."""

def _fold_tuples(
    routine: object, axis: int, offsets: GPUArray | None, running: bool, /, *fields: GPUArray
) -> tuple[GPUArray, ...]:
    """Folds with the routine of `_monoid`. With none, the fields are a recurrence's a and b."""

def _offset_facts(offsets: ArrayLike, length: int, /) -> tuple[int, int, int]:
    """Checks offsets. Gives the first, the last, and the first empty segment or -1."""

def _scatter(reducer: str, table: GPUArray, places: GPUArray, terms: GPUArray, /) -> None: ...
def _sums(
    indices: GPUArray,
    terms: GPUArray,
    length: int,
    page: int,
    width: int,
    limbs: int,
    offsets: GPUArray = ...,
    /,
) -> GPUArray: ...
def _at_rank(keys: GPUArray, ranks: GPUArray, /) -> GPUArray: ...
def _sort(
    keys: GPUArray,
    payloads: GPUArray | None,
    offsets: GPUArray | None,
    descending: bool,
    gives_keys: bool,
    kept: int = ...,
    first_bit: int = ...,
    /,
) -> tuple[Any, Any] | None:
    """The sorted keys and payloads, or None for too long a segment. See csrc/engine/sort.h."""

# Exports, after which the memory is shared; and an import of the memory that `owner` keeps alive.
def _address(a: GPUArray, /) -> int: ...
def _capsule(a: GPUArray, stream: int, versioned: bool, copied: bool, /) -> object: ...
def _host_capsule(a: GPUArray, versioned: bool, /) -> object: ...  # of a copy
def _borrow(
    owner: object,
    address: int,
    shape: Shape,
    byte_strides: Shape | None,
    dtype: DType,
    read_only: bool,
    stream: int,
    /,
) -> GPUArray: ...

# A function's argument as an array. Unlike `asarray`, it refuses units and text, and leaves a
# scalar, which is a 0-d array that stands for one of NumPy's, as it is.
def _read(a: ArrayLike, dtype: DType = None, /) -> GPUArray: ...
def _is_scalar(a: object, /) -> bool: ...

# The flat indices of a mask's `count` true elements.
def _select(mask: GPUArray, count: int, /) -> GPUArray: ...

_LIMB_PLACES: int  # these three are of kernels/args.h
_EXACT_LIMBS: int
_SEARCH_NODE: int

# One of the INNER_OPERATIONS of csrc/core/ops.h. A table's length is passed for it.
def _step(name: str, dtype: DType, /, *operands: GPUArray | int) -> GPUArray: ...

# Each element's index in C order.
def _numbered(shape: Shape, /) -> GPUArray: ...

# An array's whole buffer as a table, and the places there that int64 indices for some axes select.
# The indices' axes come at `position` among the others; for -1, they broadcast with the array's.
def _pick(
    a: GPUArray, indices: dict[int, GPUArray], position: int, /
) -> tuple[GPUArray, GPUArray]: ...

# A new array like `a`, which is empty if it is given no value; and pieces of one dtype, joined.
def _like(
    a: GPUArray, dtype: DType, order: Order, shape: Shape | None, value: ArrayLike = ..., /
) -> GPUArray: ...
def _join(pieces: tuple[GPUArray, ...], axis: int, /) -> GPUArray: ...

# NumPy's views of the same names.
def _squeeze(a: GPUArray, axis: Axes, /) -> GPUArray: ...
def _expand_dims(a: GPUArray, axis: Shape, /) -> GPUArray: ...
def _moveaxis(
    a: GPUArray, source: int | Iterable[int], places: int | Iterable[int], /
) -> GPUArray: ...
def _swapaxes(a: GPUArray, first: int, second: int, /) -> GPUArray: ...
def _flip(a: GPUArray, axis: Axes, /) -> GPUArray: ...
def _broadcast_to(a: GPUArray, shape: Shape, /) -> GPUArray: ...

# A view from the same first element. It must reach only elements of `a`. If it may reach one twice,
# it is read-only.
def _restride(
    a: GPUArray, shape: Shape, byte_strides: tuple[int, ...], may_overlap: bool = True, /
) -> GPUArray: ...

# Whether the ranges of memory that they span overlap.
def _may_share(a: GPUArray, b: GPUArray, /) -> bool: ...

# What is known about this view's values. A write to its buffer leaves the dict behind.
def _facts(a: GPUArray, /) -> dict[str, Any]: ...
def _bounds(a: GPUArray, /) -> tuple[int, int]: ...
def _know_bounds(a: GPUArray, low: int, high: int, /) -> None: ...

# A name for this view's values until its buffer is written. `fresh` names a buffer that has none.
def _token(a: GPUArray, fresh: str, /) -> tuple[Any, ...]: ...

absolute: ufunc
add: ufunc
arccos: ufunc
arccosh: ufunc
arcsin: ufunc
arcsinh: ufunc
arctan: ufunc
arctan2: ufunc
arctanh: ufunc
bitwise_and: ufunc
bitwise_count: ufunc
bitwise_or: ufunc
bitwise_xor: ufunc
cbrt: ufunc
ceil: ufunc
conjugate: ufunc
copysign: ufunc
cos: ufunc
cosh: ufunc
deg2rad: ufunc
degrees: ufunc
digamma: ufunc
divide: ufunc
equal: ufunc
erf: ufunc
erfc: ufunc
erfcinv: ufunc
erfinv: ufunc
exp: ufunc
exp2: ufunc
expm1: ufunc
fabs: ufunc
float_power: ufunc
floor: ufunc
floor_divide: ufunc
fmax: ufunc
fmin: ufunc
fmod: ufunc
gamma: ufunc
gcd: ufunc
greater: ufunc
greater_equal: ufunc
heaviside: ufunc
hypot: ufunc
i0: ufunc
invert: ufunc
isfinite: ufunc
isinf: ufunc
isnan: ufunc
lcm: ufunc
ldexp: ufunc
left_shift: ufunc
less: ufunc
less_equal: ufunc
lgamma: ufunc
log: ufunc
log10: ufunc
log1p: ufunc
log2: ufunc
logaddexp: ufunc
logaddexp2: ufunc
logical_and: ufunc
logical_not: ufunc
logical_or: ufunc
logical_xor: ufunc
maximum: ufunc
minimum: ufunc
multiply: ufunc
ndtr: ufunc
ndtri: ufunc
negative: ufunc
nextafter: ufunc
not_equal: ufunc
positive: ufunc
power: ufunc
rad2deg: ufunc
radians: ufunc
reciprocal: ufunc
remainder: ufunc
right_shift: ufunc
rint: ufunc
sign: ufunc
signbit: ufunc
sin: ufunc
sinc: ufunc
sinh: ufunc
spacing: ufunc
sqrt: ufunc
square: ufunc
subtract: ufunc
tan: ufunc
tanh: ufunc
trunc: ufunc
where: ufunc
