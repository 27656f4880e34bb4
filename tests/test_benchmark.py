"""The benchmark: its runs, its checks, its limits, and the page made from its saved results."""

import dataclasses
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pygpured as pg
from benchmarks import check, fused, publish, report, results, windows
from benchmarks.cases import Case
from benchmarks.inputs import PERIOD, Values
from benchmarks.libraries import NumPy, Pygpured
from benchmarks.measure import Bench, Settings
from benchmarks.results import Row, Run
from benchmarks.suites import SUITES
from tests.helpers import finish, start_python

pytestmark = [pytest.mark.once, pytest.mark.long]


def run_benchmark(folder, *options):
    """Gives what it printed, and the runs that it saved."""
    options = "-m", "benchmarks", *options, "--shrink", "1024", "--save", folder, "--tune"
    output = finish(start_python(*options))
    return output, [run for path in folder.rglob("*.jsonl") for run in results.read(path)]


@pytest.mark.parametrize(
    ("options", "count"),
    [
        (["cases", "--match", "x617 axis=1"], 2),
        (["jobs", "--match", "^softmax 32768", "nearest|logistic"], 3),
        (["jobs", "--groups", "recurrences", "random", "--match", "ewm 8192", "Asian"], 2),
        (["jobs", "--groups", "groups", "windows", "order", "--match", "skew", "=20 ", "top"], 3),
        (["language", "--match", "^normal", "^reduce .*:6$", "% len"], 3),
        (["fused", "--groups", "rows", "--match", r"^[^;]*max[^;]*, float32"], 2),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_run_checks_and_saves_its_rows(tmp_path, options, count):
    output, runs = run_benchmark(tmp_path, *options)
    rows = [row for run in runs for row in run.rows]
    assert [row.wrong for row in rows] == [[]] * count
    assert all(row.launches >= 1 and f"`{row.name}`" in output for row in rows)


def test_the_baseline_is_the_other_build(tmp_path):
    package = tmp_path / "other" / "pygpured"
    shutil.copytree(Path(pg.__file__).parent, package)
    with (package / "__init__.py").open("a") as file:
        file.write('__version__ = "0.0.1"\n')
    options = "--match", "x + y, 1000", "--baseline", package.parent
    output, [run] = run_benchmark(tmp_path / "saved", *options)
    assert (run.versions["pygpured"], run.versions["baseline"]) == (pg.__version__, "0.0.1")
    assert list(run.rows[0].seconds) == ["pygpured", "baseline"]
    assert "of the baseline's time" in output


def test_a_peer_that_dies_loses_only_one_case():
    cases = [case for case in SUITES["cases"].cases(1024) if case.name.startswith("sum, ")]
    with Bench(Settings("cases", 1024, 0, True, 60, None)) as bench:
        [team] = bench.warm_up({"numpy": cases})
        team.workers[0].process.kill()
        rows = list(bench.measure(cases, [team], 1e9))
    assert [(list(row.seconds), row.wrong) for row in rows] == [([], []), (["numpy"], [])]


def test_the_reference_for_recurrences_is_the_plain_loop():
    a, b = np.random.default_rng(0).random((2, 3, 45))
    wanted = b.copy()
    for i in range(1, 45):
        wanted[:, i] += a[:, i] * wanted[:, i - 1]
    assert_allclose(NumPy().recurrence(a, b, 1), wanted, 1e-12)


@pytest.mark.parametrize("kind", windows.KINDS)
@pytest.mark.parametrize(("window", "axis"), [(2, 0), (13, 0), (16, 1), (45, 1)])
def test_the_reference_for_windows_is_the_fold_of_numpys_view(kind, window, axis):
    values = Values((20, 45), "float64")
    case = windows.rolling_case(partial(Case, ""), "", kind, values, window, axis)
    x = values.make()
    assert_allclose(case.reference(NumPy(), x), case.formula(NumPy(), x), 1e-9, 1e-9, strict=True)


def test_long_inputs_are_the_same_on_the_host_on_the_device_and_sampled():
    values = Values((PERIOD // 300, 617))
    assert_array_equal(Pygpured().make_input(values).get(), values.make(), strict=True)
    assert_array_equal(values.make_every(61, 0), values.make(wide=True)[::61], strict=True)
    assert_array_equal(values.make_every(7, -1), values.make(wide=True)[:, ::7], strict=True)


@pytest.mark.parametrize("suite", ["cases", "jobs", "fused", "language", "patterns"])
def test_the_check_passes_whole_results_and_catches_errors(suite):
    """A reference made from a sample of rows is sound only if the rows are independent."""
    numpy = NumPy()
    for case in SUITES[suite].cases(1024):
        inputs = [s.make(True) if type(s) is Values else numpy.make_input(s) for s in case.inputs]
        got, wanted = check.sample(case, numpy, case.formula(numpy, *inputs)), check.reference(case)
        assert check.find_error(case, got, wanted) is None, case.name
        got[-1] = got[-1].astype(np.result_type(got[-1], "f8"))
        got[-1][-1] += 1 + abs(got[-1][-1]) + abs(got[-1]).mean()
        assert check.find_error(case, got, wanted).startswith("1 of "), case.name


@pytest.mark.parametrize(
    ("folds", "shape", "axis", "reads"),
    [
        (["max({})", "mean({})"], (9, 16384), 1, 1),
        (["max({})", "mean({})"], (9, 16385), 1, 3),
        (["max({})"], (32, 9), 0, 1),
        (["max({})"], (33, 9), 0, 2),
        (["cummax({})"], (33, 9), 0, 1),
        (["cummax({})", "max({})"], (33, 9), 0, 3),
    ],
)
def test_the_limit_counts_a_read_for_each_fold_that_leaves_the_chip(folds, shape, axis, reads):
    stages = [fused.Stage("x", fold, "abs(x-{})") for fold in folds]
    assert fused.count_reads(stages, Values(shape), axis) == reads


def test_the_mean_and_the_worst_beside_a_baseline():
    times = {"a": 2.0, "b": 0.5, "c": 8.0}
    rows = [Row("", name, {"pygpured": time, "baseline": 1.0}) for name, time in times.items()]
    text = report.beside_baseline([*rows, Row("", "alone", {"pygpured": 99.0})])
    assert "3 cases" in text
    assert "2.000 of the baseline's time on average, and at worst 8.000 (`c`)" in text


@pytest.mark.parametrize("path", publish.PAGES, ids=lambda path: path.name)
def test_the_pages_match_the_saved_results(path):
    page = path.read_text()
    assert publish.regenerate(page, publish.RESULTS) == page


class Site:
    """A page with one section, and its folder of results."""

    def __init__(self, folder):
        self.folder, self.page = folder, folder / "page.md"
        self.page.write_text("Before.\n<!-- generated: jobs section -->\n<!-- end -->\nAfter.\n")

    def publish(self, day, rows, **fields):
        run = Run("a card", {"pygpured": "1.0"}, f"c{day}", f"2030-01-0{day}")
        saved = self.folder / f"day{day}"
        recorder = results.Recorder(saved, "jobs", dataclasses.replace(run, **fields))
        for row in rows:
            recorder.add(row)
        publish.publish([saved], self.folder / "results", [self.page])
        return self.page.read_text()


def test_rerunning_one_group_alone_keeps_the_rest_and_says_so(tmp_path):
    site, times = Site(tmp_path), {"pygpured": 4e-3, "jax": 8e-3, "baseline": 5e-3}
    first = site.publish(1, [Row("rows", "a", times, ["jax"], 1e-3), Row("pairs", "b", times)])
    assert "measured in one run" in first
    assert "| `a` | 4,000 | 5,000 | 8,000! | 1,000 | 25% | 2.00x |" in first

    second = site.publish(2, [Row("rows", "a", {"pygpured": 2e-3}, limit=1e-3)])
    assert "| `a` | 2,000 | - | 8,000! | 1,000 | 50% | 4.00x |" in second
    assert "| `b` | 4,000 | 5,000 | 8,000 | - | - | 2.00x |" in second
    assert "(commit c2) on a card: pygpured in rows." in second
    assert "(commit c1) on a card: jax in every group. Also pygpured, baseline in pairs." in second
    assert (second[:8], second[-7:]) == ("Before.\n", "After.\n")

    publish.publish([tmp_path / "day1"], tmp_path / "results", [site.page])
    assert site.page.read_text() == second


@pytest.mark.parametrize("fields", [{"checked": False}, {"shrink": 4}])
def test_a_run_for_tuning_is_not_published(tmp_path, fields):
    site = Site(tmp_path)
    with pytest.raises(SystemExit, match="cannot publish"):
        site.publish(1, [Row("rows", "a", {"pygpured": 1.0})], **fields)
    assert not (tmp_path / "results").exists()
