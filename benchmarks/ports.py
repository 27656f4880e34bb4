"""The examples that need local arrays, `while`, draws or `add.at`, beside ports.cu's kernels."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.cases import ROWS, Case, Independent, M, floats
from benchmarks.check import CHECKED_ENTRIES, deciles, noise
from benchmarks.inputs import Derived, Generator, Values
from benchmarks.loops import example_case
from examples import (
    gridding,
    ising,
    lattice_boltzmann,
    median_filter,
    nearest_neighbours,
    pair_distances,
    photons,
    time_warping,
)

_case = partial(example_case, "ports", "ports.cu", has_limit=False)


def _ising_case(size: str, side: int) -> Case:
    """A cold lattice is heated, so that one sweep moves the mean spin far."""
    spins = Derived(lambda x: np.where(x < 0.9, 1, -1).astype("i1"), Values((side, side)))
    return _case(
        ising,
        size,
        (spins, Generator()),
        (Values((side, side), "int8"),),
        constants=(0.3,),  # beta
        statistic=np.mean,
        tolerance=5 * noise(side * side),
        magnitude=1,
    )


def _count_pairs_in_tree(m: Any, points: Any, runs: Any) -> Any:
    from scipy.spatial import KDTree

    tree, edges = KDTree(points), np.linspace(0, 1 / len(runs), pair_distances.BINS + 1)
    return tree.count_neighbors(tree, edges, cumulative=False)[1:] // 2


def _pairs_case(size: str, count: int) -> Case:
    cells, points = round((count / 14) ** (1 / 3)), Values((count, 3))
    return _case(
        pair_distances,
        size,
        (
            Derived(lambda x: pair_distances.cell_lists(x, cells)[0], points),
            Derived(lambda x: pair_distances.cell_lists(x, cells)[1], points),
        ),
        (Values((pair_distances.BINS,), "int64"),),
        reference=_count_pairs_in_tree,
        tolerance=1e-4,  # float32 puts a few pairs in the next bin
    )


def port_cases(shrink: int = 1) -> Iterator[Case]:
    n, side = M // shrink, math.isqrt(shrink)
    image = floats((2048 // side,) * 2)
    yield _case(median_filter, "2048x2048", image, image)
    points = 50_000 // side
    yield _case(
        nearest_neighbours,
        "8 of 50000 points",
        floats((points, 3), (points, 3)),
        (Values((points, 8), "int32"),),
        independent=ROWS,
        tolerance=0,
        outliers=0.001,  # float32 may swap two that are almost equally far
    )
    box = floats((27, *[round(96 / shrink ** (1 / 3))] * 3))
    yield _case(lattice_boltzmann, "27x96x96x96", box, box)
    yield _ising_case("4096x4096", 4096 // side)
    yield _ising_case("256x256", 256)
    yield _case(
        photons,
        "4M, albedo 0.9",
        (*floats(4 * n), Generator()),
        floats(*[4 * n] * 3),
        reference=lambda m, heights, rng: photons.with_numpy(heights[:CHECKED_ENTRIES], rng),
        statistic=deciles,
        tolerance=12 * noise(4 * n),
    )
    mesh = 1024 // side
    yield _case(
        gridding, "2M samples on 1024x1024", floats(*[2 * n] * 3), floats((mesh, mesh)), (mesh,)
    )
    yield _pairs_case("200000 points", 200_000 // shrink)
    yield _case(
        time_warping,
        "64K pairs of 128",
        floats(*[(n // 16, 128)] * 2),
        floats(n // 16),
        independent=Independent(0, inputs=2),
    )
