"""vectorize runs the function that it was given, as it is at the call, in any process."""

import functools
import importlib
import linecache
import pickle
import sys
import textwrap

import pytest

import pygpured as pg
from tests.helpers import finish, start_python

pytestmark = pytest.mark.once


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Writes a module's file, and returns a function that imports or reloads it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load():
        module = sys.modules.get("edited")
        return importlib.reload(module) if module else importlib.import_module("edited")

    def write(text):
        (tmp_path / "edited.py").write_text("import math, pygpured as pg\n" + textwrap.dedent(text))
        importlib.invalidate_caches()
        return load

    yield write
    sys.modules.pop("edited", None)


def test_a_wrapper_is_not_mistaken_for_what_it_wraps():
    def plain(y):
        return y + 1

    @functools.wraps(plain)
    def replaces(x):
        return x + 10

    @functools.wraps(plain)
    def calls(y):
        return 2 * plain(y)

    @functools.wraps(plain)
    def forwards(*args):
        return 2 * plain(*args)

    assert pg.vectorize(replaces)(x=[1]).tolist() == [11]
    with pytest.raises(SyntaxError, match="decorate"):
        pg.vectorize(calls)([1])
    with pytest.raises(SyntaxError, match="plain `def`"):
        pg.vectorize(forwards)
    with pytest.raises(TypeError, match="def"):
        pg.vectorize(functools.wraps(plain)(lambda x: x))


@pytest.mark.parametrize(
    "edited",
    [
        "def f(x):\n return math.fabs(x) + 20",
        "def f(x):\n return math.fabs(x) + 1.0",
        "def f(x):\n return math.fabs(x) - 1 ",
        "def g(x):\n return 0\ndef f(x):\n return math.sin(x) + 1",
        "def f(x:",
        "",
    ],
)
def test_a_file_that_was_edited_after_import_is_refused(write_module, edited):
    module = write_module("def f(x):\n return math.fabs(x) + 1")()
    before = pg.vectorize(module.f)
    write_module(edited)
    with pytest.raises(TypeError, match="no longer"):
        pg.vectorize(module.f)
    assert before([-2]).tolist() == [3]


def test_an_edit_elsewhere_in_the_file_does_no_harm(write_module):
    module = write_module("def f(x):\n return math.fabs(x) + 1")()
    write_module("def g(x):\n return 0\n\n\ndef f(x):\n return math.fabs(x) + 1  # as before")
    assert pg.vectorize(module.f)([-2]).tolist() == [3]


def test_a_notebook_compiles_each_statement_by_itself(monkeypatch):
    lines, names = ["import math\n", "def f(x):\n", " return math.fabs(x) + 1\n"], {}
    monkeypatch.setitem(linecache.cache, "<cell>", (1, None, lines, "<cell>"))
    for statement in lines[0], "\n" + "".join(lines[1:]):
        exec(compile(statement, "<cell>", "exec"), names)
    assert pg.vectorize(names["f"])([-2]).tolist() == [3]


def test_helpers_and_numbers_follow_a_reloaded_module(write_module):
    text = "GAIN = {}\n@pg.vectorize\ndef helper(x):\n return x + {}"
    module = write_module(text.format(2, 1))()

    @pg.vectorize
    def f(x):
        return module.helper(x) * module.GAIN

    assert f([1]).tolist() == [4]
    write_module(text.format(3, 100))()
    assert f([1]).tolist() == [303]


def test_code_and_defaults_that_are_replaced_in_place_are_followed():
    def old(x, step=1):
        return x + step

    def new(x, step=1):
        return x * step

    f = pg.vectorize(old)
    assert f([3]).tolist() == [4]
    old.__defaults__ = (5,)
    assert f([3]).tolist() == [8]
    old.__code__ = new.__code__
    assert f([3]).tolist() == [15]


def test_a_name_means_what_it_means_to_python():
    def range(n):
        return [7]

    @pg.vectorize
    def f(x):
        for k in range(2):
            x += k
        return x

    with pytest.raises(SyntaxError, match="range"):
        f([1])


def halve(x):
    return x / 2


def test_a_function_that_keeps_its_plain_name_is_pickled():
    assert pickle.loads(pickle.dumps(pg.vectorize(halve)))([3]).tolist() == [1.5]


def test_a_closure_travels_through_cloudpickle():
    cloudpickle = pytest.importorskip("cloudpickle")
    table = [5, 6]

    @pg.vectorize
    def helper(j, scale=2):
        return table[j] * scale

    @pg.vectorize
    def f(j):
        return helper(j) + 1

    once = pickle.loads(cloudpickle.dumps(f))
    twice = pickle.loads(cloudpickle.dumps(once))
    assert (twice([1, 0]).tolist(), twice.__qualname__) == ([13, 11], f.__qualname__)


SCRIPT = """
    import os, pickle
    import dask.array as da, distributed, numpy as np, pygpured as pg

    GAIN = 3

    @pg.vectorize
    def helper(x):
        return np.abs(x) * GAIN

    @pg.vectorize
    def f(x):
        return helper(x) + 1

    if __name__ == "__main__":
        assert pickle.loads(pickle.dumps(f)) is f
        options = dict(n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1")
        with distributed.Client(**options):
            os.remove(__file__)  # as for a notebook, the workers cannot read the text
            x = da.arange(-2, 2, chunks=2).map_blocks(pg.to_gpu)
            print(x.map_blocks(f).compute().tolist())
"""


def test_a_function_of_a_script_runs_in_dasks_worker_processes(tmp_path):
    pytest.importorskip("distributed")
    script = tmp_path / "script.py"
    script.write_text(textwrap.dedent(SCRIPT))
    assert "[7, 4, 1, 4]" in finish(start_python(script))
