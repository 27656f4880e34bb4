"""Peers written in CUDA C++, which run on PyTorch's memory."""

import ctypes
import importlib.metadata
import subprocess
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cases import Case, Formula
from benchmarks.inputs import Generator
from benchmarks.libraries import Call, Torch

FLAGS = ["-O3", "-std=c++17", "-arch=native", "-shared", "-Xcompiler=-fPIC"]


def build(name: str, *flags: str) -> ctypes.CDLL:
    """Compiles a source of this folder, unless an earlier run did so with the same flags."""
    source = Path(__file__).with_name(name)
    checksum = zlib.crc32(source.read_bytes() + " ".join(flags).encode())
    built = source.parent.parent / "build" / f"lib{source.stem}-{checksum:08x}.so"
    if not built.exists():
        built.parent.mkdir(exist_ok=True)
        unfinished = built.with_suffix(".part")
        subprocess.run(["nvcc", *FLAGS, *flags, source, "-o", unfinished], check=True)
        unfinished.replace(built)
    return ctypes.CDLL(str(built))


class Cub(Torch):
    """Its scratch space, and the length of the longest segment, are found beforehand.

    The headers are those of the `cuda-cccl` wheel, which are newer than a toolkit's.
    """

    name = "cub"

    def __init__(self) -> None:
        wheel = importlib.metadata.distribution("cuda-cccl")
        self.library = build("cub.cu", f"-I{wheel.locate_file('cuda/cccl/headers/include')}")
        super().__init__()

    @classmethod
    def can_run(cls, case: Case) -> bool:
        return case.cub is not None

    def version(self) -> str:
        number = self.library.cccl_version()
        return f"{number // 10**6}.{number // 1000 % 1000}.{number % 1000}"

    def prepare(self, case: Case, formula: Formula) -> Call:
        arrays = [self.make_input(source) for source in case.inputs]
        x, other = arrays[0], arrays[-1]
        count, segments = len(x), len(other) - 1
        scratch_bytes = 2**25 + (2 * x.nbytes if "sort" in case.cub else 0)
        scratch = x.new_empty(scratch_bytes, dtype=self.module.uint8)
        shape = {"sum": (), "segments": (segments,)}.get(str(case.cub), x.shape)
        longest = int(other.diff().max()) if case.cub == "segments" else 0
        function = getattr(self.library, f"{case.cub}_{str(x.dtype).removeprefix('torch.')}")
        function.argtypes = [ctypes.c_int64] * 8

        def call() -> Any:
            out = x.new_empty(shape)
            addresses = (array.data_ptr() for array in (scratch, x, out, other))
            if error := function(*addresses, scratch_bytes, count, segments, longest):
                raise RuntimeError(f"CUDA error {error}")
            return out

        return call


class ByHand(Torch):
    """Its results are allocated beforehand.

    A launcher takes the addresses of its arrays, inputs first, and the lengths of their first axes
    and of their last.
    """

    name = "hand"
    flags: tuple[str, ...] = ("--fmad=false",)

    @classmethod
    def can_run(cls, case: Case) -> bool:
        return case.kernel is not None

    def version(self) -> str:
        return ""

    def prepare(self, case: Case, formula: Formula) -> Call:
        kernel = case.kernel
        results = tuple(self.upload(np.empty(each.shape, each.dtype)) for each in kernel.results)
        inputs = [self.make_input(each) for each in case.inputs if not isinstance(each, Generator)]
        arrays = [*inputs, *results]
        columns = zip(*((a.data_ptr(), a.shape[0], a.shape[-1]) for a in arrays), strict=True)
        arguments = [(ctypes.c_int64 * len(arrays))(*column) for column in columns]
        function = getattr(build(kernel.file, *self.flags), f"run_{kernel.name}")

        def call(keep: Any = arrays) -> Any:
            if error := function(*arguments):
                raise RuntimeError(f"error {error}")
            return results

        return call


class ByHandWithFma(ByHand):
    name, flags = "hand+fma", ()


NATIVE_PEERS = Cub, ByHand, ByHandWithFma
