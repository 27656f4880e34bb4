"""`python -m pygpured`: describe the setup, and check the four operations against NumPy."""

import os
import sys

import numpy as np

import pygpured as pg
from pygpured import _core, _toolchain


def main() -> int:
    try:
        model, driver, compiler = _core._describe()
    except RuntimeError as error:  # it says what to install or set
        print(error, file=sys.stderr)
        return 1
    on_gpu = pg.device() != "cpu"
    print(f"pygpured  {pg.__version__}")
    print(f"device    {pg.device()} ({model})")
    print(f"driver    {f'CUDA {driver // 1000}.{driver % 1000 // 10}' if on_gpu else 'not used'}")
    print(f"compiler  {compiler}{'' if on_gpu else '; NVRTC is not used'}")
    print(f"cache     {os.fsdecode(_toolchain.make_cache_folder())}")

    a = np.random.default_rng(0).random((4, 617), dtype=np.float32)
    x, exact = pg.to_gpu(a), a.astype(np.float64)
    checks = {
        "sum": (x.sum(), exact.sum()),
        "cumsum": (x.cumsum(axis=1), exact.cumsum(axis=1)),
        "segmented_sum": (x.ravel().segmented_sum(range(0, a.size + 1, 617)), exact.sum(axis=1)),
        "elementwise": (x.elementwise("2 * x + sin(x)"), 2 * exact + np.sin(exact)),
    }
    right = {name: np.allclose(got.get(), wanted) for name, (got, wanted) in checks.items()}
    for name, is_right in right.items():
        print(f"{name:<14} {'ok' if is_right else 'WRONG'}")
    return 0 if all(right.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
