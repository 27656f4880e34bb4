"""The examples that are whole NumPy-style programs. The same code runs on every library."""

import math
from collections.abc import Iterator

from benchmarks.cases import Case, M, floats
from benchmarks.inputs import Indices, Offsets, Values
from examples import (
    event_sums,
    heat_stencil,
    integral_image,
    inverse_cdf,
    kmeans_step,
    mean_by_key,
    price_paths,
    sparse_product,
)


def program_cases(shrink: int = 1) -> Iterator[Case]:
    n, side = M // shrink, 4096 // math.isqrt(shrink)
    doubles = Values((n, 3), "float64"), Values((16, 3), "float64", 1)
    sparse = (
        Values((32 * n,)),
        Indices((32 * n,), n),
        Values((n,), seed=1),
        Offsets(32 * n, "zipf:1.8"),
    )
    table = [
        (
            "event sums, 32M particles",
            lambda m, *a: event_sums.momentum_per_event(*a, m.segmented_sum),
            (*floats(*[32 * n] * 3), Offsets(32 * n, "poisson:6")),
        ),
        (
            "CSR product, 32M entries",
            lambda m, *a: sparse_product.csr_times_vector(*a, m.segmented_sum),
            sparse,
        ),
        ("k-means step, 1M points, 16 centres", lambda m, *a: kmeans_step.kmeans_step(*a), doubles),
        (
            "integral image, 4096x4096",
            lambda m, image: integral_image.window_sums(image),
            (Values((side, side), "uint8"),),
        ),
        (
            "price paths, 256Kx252",
            lambda m, noise: price_paths.drawdowns(noise, m.running_max),
            floats((n // 4, 252)),
        ),
        (
            "mean by key, 32M values, 1000 keys",
            lambda m, *a: mean_by_key.mean_by_key(*a),
            (Indices((32 * n,), 1000), Values((32 * n,))),
        ),
        (
            "inverse CDF, 1M weights, 32M samples",
            lambda m, *a: inverse_cdf.draw(*a),
            (Values((n,), "int32"), Values((32 * n,), "float64")),
        ),
        (
            "heat stencil, 4096x4096, 10 steps",
            lambda m, plate: heat_stencil.spread(plate),
            floats((side, side)),
        ),
    ]
    for name, formula, inputs in table:
        yield Case("programs", name, formula, inputs, peers=("numpy", "cupy"))
