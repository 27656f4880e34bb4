"""`reduce` and `accumulate` for a vectorized function.

A sequential fold is a loop that is written in the language, and that calls the function. So its
state is promoted as a loop's variable is. An associative function is folded as a tree by the engine
instead, in the dtypes that the loop would have, unless it needs what only that loop can give.
"""

import ast
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pygpured._core import (
    GPUArray,
    _call,
    _fold_tuples,
    _monoid,
    _numbered,
    _read,
    empty,
    full,
)
from pygpured._folds.by_segments import BySegments
from pygpured._functions.arguments import along, as_result, assigned, operand
from pygpured._functions.flat_indices import know_bounds
from pygpured._functions.shapes import broadcast_arrays
from pygpured._language.source import BuiltIn, Callee

if TYPE_CHECKING:
    from pygpured._language.vectorize import vectorize

MOST_FIELDS = 4
Fields = tuple[GPUArray, ...]
Found = TypeVar("Found")

# In these, `{s}` stands for `s0, s1, ...`, and so on, with one for each field.
_CODES = {
    "combine": "return f({s}, {t})",
    "monoid": "return f({s}, {t})",  # in which global numbers are constants
    "reduce": """
        k = min(begin, len_x - 1)
        {s} = {x}
        for k in range(begin + 1, end):
            {s} = f({s}, {x})
        return {s}
    """,
    "reduce from initial": """
        {literals}
        for k in range(begin, end):
            {s} = f({s}, {x})
        return {s}
    """,
    "accumulate": """
        k = begin
        if k < end:
            {s} = {x}
            {stores}
            for k in range(begin + 1, end):
                {s} = f({s}, {x})
                {stores}
    """,
}


class _Loop(BuiltIn):
    """One of those codes, in which `f` is the user's function."""

    file_name = "<fold>"
    is_built_in, calls_helpers = False, True

    def __init__(self, name: str, count: int, function: "vectorize", literals: str) -> None:
        def each(form: str, separator: str = ", ") -> str:
            return separator.join(form.replace("#", str(k)) for k in range(count))

        stores = each("store_at(y#, (i, k, j), s#)", "; ")
        super().__init__(
            _CODES[name].format(
                s=each("s#"), t=each("t#"), x=each("x#[i, k, j]"), stores=stores, literals=literals
            )
        )
        self.called, self.fixes_numbers = function.source, name == "monoid"

    def callee(self, call: ast.Call) -> Callee:
        is_users = isinstance(call.func, ast.Name) and call.func.id == "f"
        return self.call_of(self.called, call) if is_users else super().callee(call)


def _named(prefix: str, values: Any) -> dict[str, Any]:
    return {f"{prefix}{k}": value for k, value in enumerate(values)}


def _widest_like(number: int) -> int:
    """One of few integers, which fits exactly the dtypes that this one fits."""
    return (1 << number.bit_length()) - 1 if number >= 0 else -1 << (~number).bit_length()


def _as_tuple(values: Any) -> tuple[Any, ...]:
    return values if isinstance(values, tuple) else (values,)


class Options(NamedTuple):
    axis: int | None
    offsets: Any
    keepdims: bool = False
    initial: Any = None
    fill_value: Any = None


class Fold:
    """One call of `reduce` or `accumulate`."""

    def __init__(self, function: "vectorize", terms: Any, options: Options) -> None:
        self.function, self.options = function, options
        lowered, outer = function.bind_outer()
        self.outer, self.kept = dict(zip(lowered.names, outer, strict=True)), lowered.folds
        self.count, odd = divmod(len(function.source.parameters), 2)
        if odd or not 1 <= self.count <= MOST_FIELDS:
            raise TypeError(
                f"a fold takes a function of two states, each of 1 to {MOST_FIELDS} values"
            )
        fields = [_read(each) for each in self._per_field(terms, "the input")]
        self.fields = (*(broadcast_arrays(*fields) if self.count > 1 else fields),)
        self.given_shape = self.fields[0].shape
        self.is_flat = options.axis is None and options.offsets is None
        if self.is_flat:
            self.fields = tuple(each.reshape(-1) for each in self.fields)
        self.shape = self.fields[0].shape
        self.axis = normalize_axis_index(options.axis or 0, len(self.shape))
        self.length = self.shape[self.axis]
        self.segments = None
        if options.offsets is not None:
            self.segments = BySegments(self.fields[0], self.axis, options.offsets, options.keepdims)
            self.segments.checked_offsets()
        elif options.fill_value is not None:
            raise TypeError("`fill_value` is the result of an empty segment, so it needs `offsets`")
        self.initial: tuple[Any, ...] = ()
        if options.initial is not None:
            self.initial = tuple(map(operand, self._per_field(options.initial, "`initial`")))
            if any(map(np.shape, self.initial)):
                raise ValueError("`initial` has one number for each value of the state")
        if any(type(each) is int for each in self.initial):
            self._type_initial_as_literals()
        self.dtypes = self._remember(self._find_dtypes, *(each.dtype for each in fields))

    def _per_field(self, values: Any, what: str) -> tuple[Any, ...]:
        if self.count == 1:
            return (values,)
        if not isinstance(values, tuple) or len(values) != self.count:
            raise TypeError(
                f"the state has {self.count} values, so {what} must be a tuple of as many"
            )
        return values

    def _remember(self, find: Callable[[], Found], *dtypes: np.dtype[Any]) -> Found:
        """What `find` gives, which is kept where nothing but these dtypes decides it."""
        if self.outer or self.initial:
            return find()
        key = find.__name__, dtypes
        if key not in self.kept:
            self.kept[key] = find()
        found: Found = self.kept[key]
        return found

    def _code(self, name: str, literals: str = "") -> list[Any]:
        if (name, literals) not in self.kept:
            self.kept[name, literals] = [_Loop(name, self.count, self.function, literals)]
        code: list[Any] = self.kept[name, literals]
        return code

    def _run(self, name: str, operands: dict[str, Any], literals: str = "") -> Any:
        operands |= self.outer
        return _call(self._code(name, literals), (*operands,), (*operands.values(),), None)

    def _run_reduction(self, operands: dict[str, Any], literals: str = "") -> Fields:
        name = "reduce from initial" if self.initial else "reduce"
        return _as_tuple(self._run(name, operands | _named("s", self.initial), literals))

    def _type_initial_as_literals(self) -> None:
        """So a hash of uint32 words from `initial=0` stays uint32, as it does after `h = 0`."""
        literals = "; ".join(
            f"s{k} = {_widest_like(each)}"
            for k, each in enumerate(self.initial)
            if type(each) is int
        )
        self.initial = tuple(
            dtype.type(each) if type(each) is int and dtype.kind in "iu" else each
            for each, dtype in zip(self.initial, self._find_dtypes(literals), strict=True)
        )

    def _find_dtypes(self, literals: str = "") -> list[np.dtype[Any]]:
        """By running the loop for no elements."""
        samples = _named("x", (full((1, 1, 1), 0, each.dtype) for each in self.fields))
        nothing = self._run_reduction(
            samples | {"i": _numbered(0), "j": 0, "begin": 0, "end": 1, "len_x": 1}, literals
        )
        if any(each.shape != (0,) for each in nothing):
            raise TypeError(
                "a fold's state is made of numbers, and its function reads no arrays but tables"
            )
        return [each.dtype for each in nothing]

    def _values(self, values: Any, what: str) -> Fields:
        return tuple(map(assigned, self._per_field(values, what), self.dtypes))

    def _loop_operands(self) -> dict[str, Any]:
        """An element for each segment of each line along the axis."""
        lines = (
            math.prod(self.shape[: self.axis]),
            self.length,
            math.prod(self.shape[self.axis + 1 :]),
        )
        operands = _named("x", (each.reshape(lines) for each in self.fields))
        operands |= {
            "i": _numbered((lines[0], 1, 1)),
            "j": _numbered(lines[2]),
            "len_x": self.length,
        }
        if not self.segments:
            return operands | {"begin": 0, "end": self.length}
        offsets = know_bounds(self.segments.offsets.astype(np.int64), 0, self.length)
        return operands | {"begin": offsets[:-1, None], "end": offsets[1:, None]}

    def _find_monoid(self) -> object:
        if self.function.identity is None:
            return None
        identity = self._per_field(self.function.identity, "`identity`")
        states = [empty(0, dtype) for dtype in self.dtypes * 2]
        operands = (
            _named("s", states[: self.count]) | _named("t", states[self.count :]) | self.outer
        )
        try:
            scalars = tuple(
                kind.type(each) for kind, each in zip(self.dtypes, identity, strict=True)
            )
        except (OverflowError, ValueError) as error:
            state = ", ".join(map(str, self.dtypes))
            raise TypeError(f"the identity does not fit a state of {state}: {error}") from None
        return _monoid(self._code("monoid"), (*operands,), (*operands.values(),), scalars)

    def _fold_as_tree(self, is_running: bool) -> Fields | None:
        routine = self._remember(self._find_monoid, *self.dtypes)
        if routine is None:
            return None
        offsets = self.segments.offsets if self.segments else None
        return _fold_tuples(
            routine, self.axis, offsets, is_running, *map(_read, self.fields, self.dtypes)
        )

    def _deliver(self, results: Any) -> Any:
        delivered = tuple(map(as_result, results))
        return delivered if self.count > 1 else delivered[0]

    def accumulate(self) -> Any:
        if not math.prod(self.shape):
            return self._deliver(empty(self.shape, dtype) for dtype in self.dtypes)
        if results := self._fold_as_tree(is_running=True):
            return self._deliver(results)
        operands = self._loop_operands()
        lines = operands["x0"].shape
        results = tuple(
            full(lines, 0, dtype) if self.segments else empty(lines, dtype) for dtype in self.dtypes
        )
        self._run("accumulate", operands | _named("y", results))
        return self._deliver(each.reshape(self.shape) for each in results)

    def _empty_results(self) -> Fields | None:
        """What an empty fold gives, if it gives anything."""
        for value, what in (
            (self.options.fill_value, "`fill_value`"),
            (self.options.initial, "`initial`"),
            (self.function.identity, "`identity`"),
        ):
            if value is not None:
                return self._values(value, what)
        return None

    def _totals(self, shape: tuple[int, ...], when_empty: Fields | None) -> Fields:
        """With the axis kept. Those of empty segments are unspecified."""
        if not math.prod(self.shape) or not math.prod(shape):
            return tuple(
                map(full, [shape] * self.count, when_empty or [0] * self.count, self.dtypes)
            )
        totals = self._fold_as_tree(is_running=False)
        if not totals:
            return tuple(each.reshape(shape) for each in self._run_reduction(self._loop_operands()))
        if self.initial:
            first = _named("s", self._values(self.options.initial, "`initial`"))
            totals = _as_tuple(self._run("combine", first | _named("t", totals)))
        return tuple(map(_read, totals, self.dtypes))

    def reduce(self) -> Any:
        segments = self.segments
        when_empty = self._empty_results() if segments or not self.length else None
        if when_empty is None and segments:
            segments.refuse_empty("fold", "`initial` or `fill_value`")
        elif when_empty is None and not self.length:
            raise ValueError("an empty fold needs `initial`, or a function with an identity")
        count = segments.offsets.size - 1 if segments else 1
        totals = self._totals(
            (*self.shape[: self.axis], count, *self.shape[self.axis + 1 :]), when_empty
        )
        if segments:
            return self._deliver(map(segments.complete, totals, when_empty or [0] * self.count))
        if not self.options.keepdims:
            return self._deliver(each[along(self.axis, 0)] for each in totals)
        return self._deliver(
            each.reshape([1] * len(self.given_shape)) if self.is_flat else each for each in totals
        )
