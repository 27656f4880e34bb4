"""Peers written in CUDA C++, which run on PyTorch's memory."""

import ctypes
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.cases import Case
from benchmarks.libraries import Call, Torch


class Native(Torch):
    source = ""
    flags: tuple[str, ...] = ()

    def __init__(self) -> None:
        super().__init__()
        source = Path(__file__).with_name(self.source)
        built = source.parent.parent / "build" / f"lib{self.name}.so"
        if not built.exists() or built.stat().st_mtime < source.stat().st_mtime:
            built.parent.mkdir(exist_ok=True)
            flags = ["-O3", "-std=c++17", "-arch=native", "-shared", "-Xcompiler=-fPIC"]
            subprocess.run(["nvcc", *flags, *self.flags, source, "-o", built], check=True)
        self.library = ctypes.CDLL(built)


class Cub(Native):
    """Its scratch space is allocated beforehand."""

    name, source = "cub", "cub.cu"

    def prepare(self, case: Case, hosts: list[NDArray[Any]]) -> Call | None:
        if not case.cub:
            return None
        arrays = [self.upload(host) for host in hosts]
        x, offsets, scratch = arrays[0], arrays[-1], self.upload(np.empty(2**25, "u1"))
        shape = {"sum": (), "cumsum": x.shape, "segments": (len(offsets) - 1,)}[case.cub]
        function = getattr(self.library, f"{case.cub}_{hosts[0].dtype}")
        function.argtypes = [ctypes.c_int64] * 6

        def call() -> Any:
            out = x.new_empty(shape)
            places = (array.data_ptr() for array in (scratch, x, out, offsets))
            if error := function(*places, len(scratch), max(out.numel(), 1) if shape else len(x)):
                raise RuntimeError(f"CUDA error {error}")
            return out

        return call


class ByHand(Native):
    """Its results are allocated beforehand."""

    name, source, flags = "hand", "by_hand.cu", ("--fmad=false",)

    def prepare(self, case: Case, hosts: list[NDArray[Any]]) -> Call | None:
        if not case.kernel:
            return None
        arrays = [self.upload(host) for host in hosts]
        length = len(hosts[0]) - (len(hosts[1]) - 1 if case.kernel == "convolution" else 0)
        dtype, count = {
            "mandelbrot": ("i8", 1),
            "n_body": ("f4", 3),
            "optimiser_step": ("f4", 3),
        }.get(case.kernel, ("f4", 1))
        results = tuple(self.upload(np.empty(length, dtype)) for _ in range(count))
        arrays += results
        words = ctypes.c_int64 * len(arrays)
        places, lengths = words(*(a.data_ptr() for a in arrays)), words(*map(len, arrays))
        function = getattr(self.library, f"run_{case.kernel}")

        def call(keep: Any = arrays) -> Any:
            if error := function(places, lengths):
                raise RuntimeError(f"error {error}")
            return results

        return call


class ByHandWithFma(ByHand):
    name, flags = "hand+fma", ()
