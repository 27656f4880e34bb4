"""`einsum`.

Each operand becomes a view with one axis for every label, in one order: the output's labels and
then the summed ones. A label that an operand lacks has extent 1 there, so the views broadcast. They
are multiplied two at a time, the cheapest pair first, and a label is summed as soon as no other
operand has it. So a chain of matrices costs the sum of its products, and not the product of all
its extents.
"""

import functools
import itertools
import math
import operator
import string
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pygpured._core import GPUArray, _read, _reduce, _restride
from pygpured._functions.arguments import Casting, DType, Order, Out, into

__all__ = ["einsum"]

_LETTERS = string.ascii_uppercase + string.ascii_lowercase  # in the order of NumPy's numbers
Label = str | int  # a letter, or the position from the end of an axis that an ellipsis stands for
Extents = tuple[int, ...]


class _Step(NamedTuple):
    """Takes one or two of the terms, and appends their product, summed over some axes."""

    taken: tuple[int, ...]  # in falling order
    summed: tuple[int, ...]


class _Plan(NamedTuple):
    axes: list[tuple[int, ...]]  # for each axis of each operand, that of its label
    views: list[Extents]
    steps: list[_Step]
    shape: Extents


def _as_text(operands: Sequence[Any]) -> str:
    """The subscripts of `a, [0, 1], b, [1, 2], [0, 2]`."""

    def spell(numbers: Sequence[Any]) -> str:
        if not all(n is ... or 0 <= operator.index(n) < len(_LETTERS) for n in numbers):
            raise ValueError(f"einsum's labels are from 0 to {len(_LETTERS) - 1}; got {numbers}")
        return "".join("..." if n is ... else _LETTERS[n] for n in numbers)

    inputs = ",".join(map(spell, operands[1::2]))
    return f"{inputs}->{spell(operands[-1])}" if len(operands) % 2 else inputs


def _labels(term: str, unnamed: int) -> list[Label]:
    """The labels of a term, in which an ellipsis stands for `unnamed` axes."""
    before, ellipsis, after = term.partition("...")
    if not set(before + after) <= set(_LETTERS):
        raise ValueError(f"einsum's subscripts are letters and at most one '...'; got {term!r}")
    return [*before, *(range(-unnamed, 0) if ellipsis else ()), *after]


def _parse(subscripts: str, shapes: Sequence[Extents]) -> tuple[list[list[Label]], list[Label]]:
    """The labels of each operand, and of the output."""
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(shapes):
        raise ValueError(f"{subscripts!r} is for {len(terms)} operand(s), not {len(shapes)}")
    inputs = []
    for term, shape in zip(terms, shapes, strict=True):
        inputs.append(_labels(term, len(shape) - len(term.replace("...", ""))))
        if len(inputs[-1]) != len(shape):
            raise ValueError(f"the subscripts {term!r} do not fit an operand of shape {shape}")
    used = [*itertools.chain(*inputs)]
    unnamed = len({label for label in used if isinstance(label, int)})
    if not arrow:
        right = "..." + "".join(
            letter for letter in _LETTERS if letter in left and used.count(letter) == 1
        )
    if unnamed and "..." not in right:
        raise ValueError(f"the output of {subscripts!r} needs '...' for the operands' other axes")
    output = _labels(right, unnamed)
    if len(set(output)) < len(output) or not set(output) <= set(used):
        raise ValueError(f"each output label of {subscripts!r} must appear once, and in an input")
    return inputs, output


def _extents_by_label(labels: list[Label], shape: Extents) -> dict[Label, int]:
    extents = dict(zip(labels, shape, strict=True))
    if tuple(extents[label] for label in labels) != shape:
        raise ValueError(f"axes with one label must have one extent; got shape {shape}")
    return extents


def _steps(views: list[Extents], kept: int) -> list[_Step]:
    """The order of the work, for terms of these shapes. The first `kept` axes are not summed."""
    terms, steps = [*views], []

    def take(*taken: int) -> None:
        shape = np.broadcast_shapes(*(terms.pop(k) for k in taken))
        summed = tuple(
            axis
            for axis in range(kept, len(shape))
            if shape[axis] != 1 and all(other[axis] == 1 for other in terms)
        )
        terms.append(tuple(1 if axis in summed else n for axis, n in enumerate(shape)))
        steps.append(_Step(taken, summed))

    for _ in views:  # each in turn sums the labels that it alone has
        take(0)
    if not any(step.summed for step in steps):
        steps.clear()
    while len(terms) > 1:
        pairs = itertools.combinations(reversed(range(len(terms))), 2)
        take(*min(pairs, key=lambda pair: math.prod(map(max, terms[pair[0]], terms[pair[1]]))))
    return steps


@functools.lru_cache(256)
def _plan(subscripts: str, *shapes: Extents) -> _Plan:
    inputs, output = _parse(subscripts, shapes)
    order = [*dict.fromkeys(itertools.chain(output, *inputs))]
    views = [
        tuple(extents.get(label, 1) for label in order)
        for extents in map(_extents_by_label, inputs, shapes)
    ]
    for label, along in zip(order, zip(*views, strict=True), strict=True):
        if len({*along} - {1}) > 1:
            name = label if isinstance(label, str) else "..."
            raise ValueError(f"operands of shapes {shapes} do not broadcast along {name!r}")
    return _Plan(
        [tuple(map(order.index, labels)) for labels in inputs],
        views,
        _steps(views, len(output)),
        tuple(0 if 0 in along else max(along) for along in zip(*views, strict=True))[: len(output)],
    )


def _aligned(a: GPUArray, axes: tuple[int, ...], shape: Extents) -> GPUArray:
    """Strides that go to one axis add up, which gives a diagonal."""
    strides = [0] * len(shape)
    for axis, stride in zip(axes, a.strides, strict=True):
        strides[axis] += stride
    return _restride(a if axes else a[...], shape, tuple(strides), False)


def einsum(
    *operands: Any,
    out: Out = None,
    dtype: DType = None,
    order: Order = "K",
    casting: Casting = "safe",
    optimize: Any = False,
) -> GPUArray:
    """Sums of products, in Einstein's notation. With one operand and no sum, it gives a view.

    Three or more operands are always multiplied in a cheap order, whatever `optimize` says.

    >>> pg.einsum("ij,j->i", [[1, 2], [3, 4]], [1, 10])
    GPUArray([21, 43])
    """
    if len(operands) < 2:
        raise ValueError("einsum takes subscripts and at least one operand")
    if isinstance(operands[0], str):
        subscripts, terms = operands[0], [*map(_read, operands[1:])]
    else:
        subscripts, terms = _as_text(operands), [*map(_read, operands[:-1:2])]
    plan = _plan(subscripts, *[a.shape for a in terms])
    dtypes = {a.dtype for a in terms}
    if dtype is None and isinstance(out, GPUArray):
        dtypes.add(out.dtype)
    if dtype is not None or len(dtypes) > 1:
        dtype = np.result_type(*dtypes) if dtype is None else dtype
        terms = [a.astype(dtype, casting=casting, copy=False) for a in terms]
    wanted = terms[0].dtype
    if wanted.char == "e" and plan.steps:  # float16 is rounded once, at the end
        terms = [a.astype("f4") for a in terms]
    terms = [*map(_aligned, terms, plan.axes, plan.views)]
    for taken, summed in plan.steps:
        term = terms.pop(taken[0])
        if len(taken) > 1:
            term = terms.pop(taken[1]) * term
        terms.append(_reduce("add", term, summed, term.dtype, None, True) if summed else term)
    return into(out, terms[0].reshape(plan.shape).astype(wanted, order, copy=False), casting)
