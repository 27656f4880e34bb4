"""Runs code of the language on NumPy's scalars, with the departures that the manual lists.

Python computes every operation. To promote types where paths meet, the code is first run on one
sample of each type, down every path (`Typing`), and then on the real values (`Running`).
"""

import ast
import functools
import math
import operator
from typing import NamedTuple

import numpy as np

PYTHONS = (bool, int, float)
OPERATORS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: operator.pow,
    ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_, ast.BitXor: operator.xor, ast.USub: operator.neg,
    ast.Invert: operator.invert, ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt,
    ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip


class Unspecified(Exception):
    """The language promises no exact outcome."""


def are_pythons(*values):
    return all(type(value) in PYTHONS for value in values)


def is_wide(value, bits):
    return type(value) is int and not -(2**bits) <= value < 2**bits


def operate(function, *values):
    if np.bool in map(type, values) and any(is_wide(value, 63) for value in values):
        raise Unspecified("NumPy refuses even to compare them")
    if not are_pythons(*values):
        result = function(*values)
        if function is operator.pow and isinstance(result, np.floating) and values[1] not in (1, 2):
            raise Unspecified("the last bit of a power depends on the library")
        return result
    if function is operator.truediv and any(is_wide(value, 53) for value in values):
        raise Unspecified("the last bit may differ, since Python does not round the ints first")
    if function in (operator.pow, operator.lshift) and values[1] > 200:
        raise Unspecified("too large to compute")
    if function is operator.pow and values[1] < 0 and float not in map(type, values):
        raise ValueError("a negative power of an int")
    if function is operator.invert and type(values[0]) is bool:
        return ~int(values[0])  # which Python deprecates
    try:
        return function(*values)
    except (ZeroDivisionError, OverflowError):
        kind = np.float64 if float in map(type, values) else np.int64
        return function(*map(kind, values)).item()


def keeping_pythons(ufunc):
    def function(*values):
        if not are_pythons(*values):
            result = ufunc(*values)
        elif float in map(type, values):
            result = ufunc(*map(float, values)).item()
        else:
            kind = bool if ufunc is not np.clip and int not in map(type, values) else int
            result = kind(ufunc(*(np.array(value, object) for value in values)))
        if isinstance(result, float | np.floating) and sum(value == 0 for value in values) > 1:
            raise Unspecified("NumPy may give either zero")
        return result

    return function


def casting(kind):
    def function(value):
        is_inexact = isinstance(value, float | np.floating)
        if is_inexact and issubclass(kind, np.integer):
            limits = np.iinfo(kind)
            if not limits.min <= float(value) <= limits.max // 2:
                raise Unspecified("the float does not fit")
        return kind(value)

    return function


def math_sqrt(value):
    root = math.sqrt(value) if value >= 0 else math.nan
    if type(value) in (np.float16, np.float32):
        return np.float32(root)
    return root if are_pythons(value) else np.float64(root)


def math_floor(value):
    if not isinstance(value, float | np.floating):
        return int(value)
    if not math.isfinite(value):
        raise Unspecified("no integer")
    return math.floor(value)


FUNCTIONS = {
    "abs": abs,
    "bool": bool,
    "float": casting(np.float64),
    "int": casting(np.int64),
    "max": keeping_pythons(np.maximum),
    "min": keeping_pythons(np.minimum),
    "np.clip": keeping_pythons(np.clip),
    "np.add": np.add,
    "np.sqrt": np.sqrt,
    "math.floor": math_floor,
    "math.sqrt": math_sqrt,
    "math.isnan": math.isnan,
}
FUNCTIONS |= {f"np.{np.dtype(code)}": casting(np.dtype(code).type) for code in "bhilBHILefd"}


class Type(NamedTuple):
    kind: type  # or None, where uint64 has met a signed type
    literals: frozenset = None  # of an int that can only be one of these literals


def promote(types, is_sum=False):
    """The manual's table of what meets."""
    kinds = {each.kind for each in types}
    literals = [each.literals for each in types if each.kind is int]
    literals = None if None in literals else frozenset().union(*literals)
    if None in kinds:
        return Type(None)
    if kinds <= set(PYTHONS):
        kind = max(kinds, key=PYTHONS.index)
        return Type(kind, literals if kind is int else None)
    dtypes = [np.dtype(kind) for kind in kinds - {int, float}]
    dtype = np.result_type(*dtypes)
    if float in kinds:
        return Type(np.result_type(dtype, 1.0).type)
    if dtype.kind == "f" and all(each.kind != "f" for each in dtypes):
        return Type(None)
    if int in kinds and dtype.kind != "f" and dtype != np.uint64:
        limits = dtype.kind != "b" and np.iinfo(dtype)
        fits = limits and literals and limits.min <= min(literals) and max(literals) <= limits.max
        dtype = dtype if fits and not is_sum else np.dtype(np.int64)
    return Type(dtype.type)


@functools.cache
def assignments(loop):
    """The names that a loop assigns, each with whether it only adds to it and subtracts from it."""
    nodes = list(ast.walk(loop))
    sums = {
        node.target
        for node in nodes
        if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add | ast.Sub)
    }
    stores = [node for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Store]
    others = {node.id for node in stores if node not in sums}
    return {node.id: node.id not in others for node in stores}


class Evaluation:
    """What both runs share. `meets` has the types at each place where paths meet, for each call."""

    def __init__(self, functions, tables, meets):
        self.functions, self.tables, self.meets, self.calls = functions, tables, meets, ()

    def call(self, name, arguments, node=None):
        function, outer = self.functions[name], self.calls
        names = dict(zip((each.arg for each in function.args.args), arguments, strict=True))
        self.calls = (*outer, node)
        results = self.body(function, names)
        self.calls = outer
        return results

    def evaluate(self, node, names):
        def each(nodes):
            return [self.evaluate(item, names) for item in nodes]

        match node:
            case ast.Constant(value) | ast.UnaryOp(ast.USub(), ast.Constant(int(value))):
                return self.literal(value if isinstance(node, ast.Constant) else -value)
            case ast.Name(name):
                return names[name]
            case ast.Tuple(items):
                return each(items)
            case ast.UnaryOp(ast.Not(), operand):
                return self.negation(operand, names)
            case ast.UnaryOp(symbol, operand):
                return self.operate(symbol, *each([operand]))
            case ast.BinOp(left, symbol, right):
                return self.operate(symbol, *each([left, right]))
            case ast.Compare(left, [symbol], [right]):
                return self.operate(symbol, *each([left, right]))
            case ast.Call(ast.Name("len"), [ast.Name(table)]):
                return self.apply(lambda: len(self.tables[table]))
            case ast.Call(ast.Name(name), arguments) if name in self.functions:
                return self.call(name, each(arguments), node)[0]
            case ast.Call(function, arguments):
                name = getattr(function, "id", None) or f"{function.value.id}.{function.attr}"
                return self.apply(FUNCTIONS[name], *each(arguments))
            case ast.Subscript(ast.Name(table), index):
                return self.read(self.tables[table], each(getattr(index, "elts", [index])))
        return self.choice(node, names)

    def operate(self, symbol, *operands):
        return self.apply(functools.partial(operate, OPERATORS[type(symbol)]), *operands)

    def assign(self, node, names):
        if isinstance(node, ast.AugAssign):
            term = self.evaluate(node.value, names)
            names[node.target.id] = self.operate(node.op, names[node.target.id], term)
        elif isinstance(target := node.targets[0], ast.Tuple):
            values = self.evaluate(node.value, names)
            names.update(zip((name.id for name in target.elts), values, strict=True))
        else:
            names[target.id] = self.evaluate(node.value, names)

    def returned(self, node, names):
        values = self.evaluate(node.value, names)
        return dict(enumerate(values if isinstance(values, list) else [values]))


@functools.cache
def sides(node):
    """Of `a and b`, `a or b` or `a < b < c`: the two sides, and the truth that needs the second."""
    if isinstance(node, ast.BoolOp):
        return *node.values, isinstance(node.op, ast.And)
    first = ast.Compare(node.left, node.ops[:1], node.comparators[:1])
    return first, ast.Compare(node.comparators[0], node.ops[1:], node.comparators[1:]), True


class Typing(Evaluation):
    """Values are Types. It raises the TypeError that any path would."""

    def literal(self, value):
        return Type(type(value), frozenset([value]) if type(value) is int else None)

    def apply(self, function, *types):
        if any(each.kind is None for each in types):
            raise TypeError("uint64 has met a signed type")
        return Type(type(function(*(each.kind(1) for each in types))))

    def integers(self, types, allowed=()):
        for each in types:
            if each.kind not in (int, *allowed) and not issubclass(each.kind or float, np.integer):
                raise TypeError("not an integer")

    def read(self, table, subscripts):
        self.integers(subscripts)
        return Type(table.dtype.type)

    def negation(self, node, names):
        for side in node.values if isinstance(node, ast.BoolOp) else ():
            self.negation(side, names)
        if isinstance(node, ast.BoolOp):
            return Type(bool)
        return self.apply(bool, self.evaluate(node, names))

    def meet(self, place, paths, sums=()):
        shared = [name for name in paths[0] if all(name in path for path in paths)] if paths else []
        types = {name: promote([path[name] for path in paths], name in sums) for name in shared}
        self.meets[self.calls, place] = types
        return dict(types) if paths else None

    def choice(self, node, names):
        if isinstance(node, ast.IfExp):
            first, second, test = node.body, node.orelse, node.test
            self.negation(test, names)
        else:
            first, second, _ = sides(node)
        paths = [{0: self.evaluate(side, names)} for side in (first, second)]
        if not isinstance(node, ast.IfExp):
            self.apply(bool, paths[0][0])
        return self.meet(node, paths)[0]

    def body(self, function, names):
        exits = {ast.Return: []}
        self.block(function.body, names, exits)
        return self.meet(function, exits[ast.Return])

    def block(self, statements, names, exits):
        """The names at its end, or None if no path gets there."""
        for node in statements:
            if isinstance(node, ast.If):
                self.negation(node.test, names)
                paths = [self.block(side, dict(names), exits) for side in (node.body, node.orelse)]
                names = self.meet(node, [path for path in paths if path is not None])
            elif isinstance(node, ast.For):
                names = self.loop(node, names, exits)
            elif isinstance(node, ast.Assign | ast.AugAssign):
                self.assign(node, names)
            else:
                is_return = isinstance(node, ast.Return)
                exits[type(node)].append(self.returned(node, names) if is_return else names)
                return None
        return names

    def loop(self, node, names, exits):
        self.integers([self.evaluate(bound, names) for bound in node.iter.args], [bool])
        sums = [name for name, is_sum in assignments(node).items() if is_sum]
        paths, header, returns = [names], None, len(exits[ast.Return])
        while header != (header := self.meet(node.iter, paths, sums)):
            del exits[ast.Return][returns:]
            own = {**exits, ast.Break: [], ast.Continue: []}
            end = self.block(node.body, {**header, node.target.id: Type(int)}, own)
            for path in own[ast.Continue] + ([end] if end is not None else []):
                paths.append({**path, **{n: names[n] for n in names if n not in assignments(node)}})
        return self.meet(node, [header, *own[ast.Break]])


class Running(Evaluation):
    """Values are numbers. `overflows` says whether some Python int was too wide to be held."""

    overflows = False

    def literal(self, value):
        return value

    def note(self, *values):
        meets_uint64 = any(type(value) is np.uint64 for value in values)
        self.overflows |= any(is_wide(value, 63 + meets_uint64) for value in values)
        if any(is_wide(value, 500) for value in values):
            raise Unspecified("too large to compute")

    def apply(self, function, *values):
        self.note(*values)
        result = function(*values)
        self.note(result)
        return result

    def read(self, table, subscripts):
        self.note(*subscripts)
        if any(is_wide(int(each), 62) for each in subscripts):
            raise IndexError("beyond any table")
        return table[tuple(map(int, subscripts))]

    def truth(self, node, names):
        if not isinstance(node, ast.BoolOp):
            return self.apply(bool, self.evaluate(node, names))
        combine = all if isinstance(node.op, ast.And) else any
        return combine(self.truth(side, names) for side in node.values)

    def negation(self, node, names):
        return not self.truth(node, names)

    def meet(self, place, names):
        for name, (kind, _) in self.meets[self.calls, place].items():
            value = names[name]
            if kind is np.uint64 and type(value) is int and not 0 <= value < 2**64:
                raise Unspecified("an error only if the variable is used")
            if kind is not np.uint64:
                self.note(value)
            if kind is np.int64 and is_wide(value, 63):
                raise Unspecified("an error only if the variable is used")
            if kind and type(value) is not kind:
                names[name] = kind(value)
        return names

    def choice(self, node, names):
        if isinstance(node, ast.IfExp):
            value = self.evaluate(node.body if self.truth(node.test, names) else node.orelse, names)
        else:
            first, second, goes_on = sides(node)
            value = self.evaluate(first, names)
            if self.apply(bool, value) == goes_on:
                value = self.evaluate(second, names)
        return self.meet(node, {0: value})[0]

    def body(self, function, names):
        return self.meet(function, self.block(function.body, names))

    def block(self, statements, names):
        """The results of a `return`, the class of a `break` or a `continue`, or None."""
        for node in statements:
            if isinstance(node, ast.If):
                left = self.block(node.body if self.truth(node.test, names) else node.orelse, names)
                left or self.meet(node, names)
            elif isinstance(node, ast.For):
                left = self.loop(node, names)
            elif isinstance(node, ast.Assign | ast.AugAssign):
                left = self.assign(node, names)
            else:
                left = self.returned(node, names) if isinstance(node, ast.Return) else type(node)
            if left:
                return left
        return None

    def loop(self, node, names):
        bounds = [operator.index(self.evaluate(bound, names)) for bound in node.iter.args]
        self.note(*bounds)
        if range(*bounds)[40:]:
            raise Unspecified("too long to run")
        self.meet(node.iter, names)
        for counter in range(*bounds):
            names[node.target.id] = counter
            left = self.block(node.body, names)
            if isinstance(left, dict):
                return left
            if left is ast.Break:
                break
            self.meet(node.iter, names)
        self.meet(node, names)
        return None


class Outcome(NamedTuple):
    results: tuple  # of arrays, or None if the code must raise
    errors: tuple  # the classes that it may raise


def run(text, name, arguments, tables, size):
    """The outcome of one of the text's functions. An argument is `size` numbers, or one."""
    functions, meets = {node.name: node for node in ast.parse(text).body}, {}
    types = [Type(each.dtype.type if hasattr(each, "dtype") else type(each)) for each in arguments]
    rows, errors, overflows = [], set(), False
    with np.errstate(all="ignore"):
        try:
            kinds = [
                each.kind for each in Typing(functions, tables, meets).call(name, types).values()
            ]
        except TypeError:
            kinds = [None]
        if None in kinds:
            return Outcome(None, (TypeError,))
        for k in range(size):
            running = Running(functions, tables, meets)
            scalars = [each[k] if isinstance(each, np.ndarray) else each for each in arguments]
            try:
                values = running.call(name, scalars).values()
                rows.append([np.dtype(type(value)).type(value) for value in values])
            except (OverflowError, IndexError, ValueError) as error:
                errors.add(type(error))
            overflows |= running.overflows
    allowed = tuple(errors | {OverflowError} if overflows else errors)
    if errors:
        return Outcome(None, allowed)
    columns = zip(zip(*rows, strict=True), kinds, strict=True)
    return Outcome(tuple(np.array(column, kind) for column, kind in columns), allowed)
