"""Calls point down the layers of docs/architecture.md. A layer is a folder."""

import ast
import functools
import graphlib
import re
import subprocess
import sys
import sysconfig

import pytest

from tests.standin import ROOT

pytestmark = pytest.mark.once

# From the top down. A layer may use itself and those after it.
LAYERS = {
    "csrc": ["python", "lang", "engine", "graph", "plan", "jit", "device", "core"],
    "kernels": ["families", "folds", "block", "math", "platform"],
}
OBJECTS = ROOT / "build" / f"temp.{sysconfig.get_platform()}-{sys.implementation.cache_tag}"


def layers_above(tree, layer):
    return LAYERS[tree][: LAYERS[tree].index(layer)]


@pytest.mark.parametrize("tree", LAYERS)
def test_every_folder_is_a_layer(tree):
    assert {path.name for path in (ROOT / tree).iterdir() if path.is_dir()} == set(LAYERS[tree])


@pytest.mark.parametrize(
    ("tree", "layer"), [(tree, each) for tree in LAYERS for each in LAYERS[tree]]
)
def test_includes_point_down(tree, layer):
    above = {*layers_above(tree, layer), ".."}
    upward = [
        f"{path.relative_to(ROOT)} includes {name}"
        for path in (ROOT / tree / layer).rglob("*.*")
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE)
        if name.split("/")[0] in above
    ]
    assert not upward, "\n".join(upward)


@functools.cache
def symbols(layer, which):
    """The external symbols of a layer's object files, for one of nm's filters."""
    sources = (ROOT / "csrc" / layer).rglob("*.c")
    objects = [OBJECTS / source.relative_to(ROOT).with_suffix(".o") for source in sources]
    if not all(path.exists() for path in objects):
        pytest.skip("needs the object files of `make build`")
    command = ["nm", "--extern-only", "--portability", "--print-file-name", which, *objects]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    names = set(re.findall(r"\.o: (\w+) ", listing))
    assert names, "nm cannot read the object files"
    return names


@pytest.mark.parametrize("layer", LAYERS["csrc"][1:])
def test_symbols_point_down(layer):
    """This sees a call that has its own declaration, or one in a header of a lower layer."""
    used = symbols(layer, "--undefined-only")
    upward = [
        f"{layer} uses {name} of {higher}"
        for higher in layers_above("csrc", layer)
        for name in sorted(used & symbols(higher, "--defined-only"))
    ]
    assert not upward, "\n".join(upward)


def imported_names(path):
    """The dotted names that a module imports, at its top or inside a function."""
    package = path.parent.relative_to(ROOT).parts
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) - node.level + 1] if node.level else ()
            module = ".".join(filter(None, [*start, node.module]))
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_the_python_folders_have_no_import_cycle():
    """Each top-level module counts as a folder.

    A bare `import pygpured` is allowed anywhere, since it is how a user's `pg.sum` is recognised.
    """
    package = ROOT / "pygpured"
    uses = {path.name.split(".")[0]: set() for path in package.iterdir()}
    for path in package.rglob("*.py"):
        folder = path.relative_to(package).parts[0].removesuffix(".py")
        for name in imported_names(path):
            if name.startswith("pygpured."):
                inner = name.split(".")[1]
                uses[folder] |= {inner if inner in uses else "__init__"} - {folder}
    assert "_core" in uses["__init__"]
    graphlib.TopologicalSorter(uses).prepare()  # a CycleError lists the folders
