"""The examples, the manual's code and the self-check."""

import re
import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pygpured as pg
from benchmarks import check
from benchmarks.libraries import NumPy, Pygpured
from benchmarks.loops import loop_cases
from benchmarks.ports import port_cases
from benchmarks.programs import program_cases
from tests.helpers import finish, start_python
from tests.standin import ROOT


def example(name):
    return runpy.run_path(ROOT / "examples" / f"{name}.py")


@pytest.mark.once
def test_row_running_sum():
    names = example("row_running_sum")
    assert_allclose(names["running"], names["matrix"].cumsum(1, "f8"), 1e-6)


@pytest.mark.once
def test_sums_of_parts():
    names = example("sums_of_parts")
    assert_allclose(names["equal_parts"], names["few"].reshape(4, -1).sum(1, "f8"), 1e-6)
    wanted = np.add.reduceat(names["many"], names["offsets"][:-1], dtype="f8")
    assert_allclose(names["ragged_parts"], wanted, 1e-6)


@pytest.mark.once
def test_outer_product():
    names = example("outer_product")
    assert_array_equal(names["product"], np.outer(names["a"], names["b"]))


@pytest.mark.once
def test_vector_arithmetic():
    names = example("vector_arithmetic")
    a, b = names["a"], names["b"]
    got = [names[name] for name in ("added", "subtracted", "multiplied", "all_three")]
    assert_array_equal(got, [a + b, a - b, a * b, (a + b) * (a - b)])


@pytest.mark.once
def test_repeated_sine():
    results = example("repeated_sine")["results"]
    assert_allclose(results["pygpured"], results["numpy"], 1e-4)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
@pytest.mark.once
def test_the_manuals_code_runs_and_its_links_lead_somewhere(page, tmp_path):
    text, names = page.read_text(), {}
    exec("import numpy as np, pygpured as pg", names)
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        for library in re.findall(r"import (dask|xarray)", code):
            pytest.importorskip(library)
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.py"  # vectorize reads its source
        path.write_text(code)
        exec(compile(code, path, "exec"), names)
    for target in re.findall(r"\]\(([\w./-]+)[#)]", text):
        assert (page.parent / target).exists()


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
@pytest.mark.once
@pytest.mark.long
def test_each_example_runs_as_a_script(path):
    if "dask" in path.read_text():
        pytest.importorskip("dask")
    assert finish(start_python(path))


@pytest.mark.parametrize("case", list(program_cases(shrink=64)), ids=lambda case: case.name)
@pytest.mark.family
def test_programs_match_numpy(case):
    hosts = [source.make() for source in case.inputs]
    got = case.formula(Pygpured(), *map(pg.to_gpu, hosts)).get()
    assert_allclose(got, case.formula(NumPy(), *hosts), 1e-4, 1e-5, strict=True)


@pytest.mark.parametrize("case", list(loop_cases(shrink=256)), ids=lambda case: case.kernel.name)
@pytest.mark.family
def test_loops_match_numpy(case):
    hosts = [source.make() for source in case.inputs]
    got, wanted = case.formula(Pygpured(), *map(pg.to_gpu, hosts)), case.formula(NumPy(), *hosts)
    close = np.isclose(np.asarray(got), wanted, case.tolerance, case.tolerance)
    assert close.mean() >= 1 - case.outliers


@pytest.mark.parametrize("case", list(port_cases(shrink=1024)), ids=lambda case: case.name)
def test_ports_match_their_references(case):
    ours = Pygpured()
    got = check.sample(case, ours, ours.prepare(case, case.formula)())
    assert check.find_error(case, got, check.reference(case)) is None


@pytest.mark.once
def test_the_self_check():
    assert finish(start_python("-m", "pygpured")).count(" ok\n") == 4
