"""Finds NVRTC, the kernel templates and the cache folder, for csrc/jit."""

import contextlib
import os
import sys
from pathlib import Path

KERNELS = Path(__file__).parent / "kernels"  # setup.py copies them there


def find_nvrtc(needs_cuda_12: bool) -> bytes | None:
    if path := os.environ.get("PYGPURED_NVRTC"):
        return os.fsencode(path)
    if needs_cuda_12:  # the search below prefers CUDA 13, which another package may have brought
        for folder in sys.path:
            if (wheel := Path(folder, "nvidia/cuda_nvrtc/lib/libnvrtc.so.12")).exists():
                return bytes(wheel)
    from cuda import pathfinder

    try:
        return os.fsencode(pathfinder.load_nvidia_dynamic_lib("nvrtc").abs_path or "")
    except pathfinder.DynamicLibNotFoundError:
        return None


def kernel_headers() -> dict[str, bytes]:
    paths = sorted(KERNELS.glob("**/*.*h"))
    return {path.relative_to(KERNELS).as_posix(): path.read_bytes() for path in paths}


def make_cache_folder() -> bytes:
    folder = os.environ.get("PYGPURED_CACHE_DIR")
    if not folder:
        import platformdirs

        folder = platformdirs.user_cache_dir("pygpured")
    folder = os.path.abspath(folder)
    with contextlib.suppress(OSError):  # without a folder, kernels are compiled in every process
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.fsencode(folder)
