"""Finds the compilers, the kernel templates and the cache folder, for csrc/jit."""

import contextlib
import os
import sys
from pathlib import Path

_KERNELS = Path(__file__).parent / "kernels"  # setup.py copies them there
_HOST_FLAGS = [
    *("-std=c++17", "-O3", "-march=native", "-shared", "-fPIC", "-fno-exceptions"),
    *("-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"),
    *("-fno-strict-aliasing", "-fsigned-char"),
]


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
    paths = sorted(_KERNELS.glob("**/*.*h"))
    return {path.relative_to(_KERNELS).as_posix(): path.read_bytes() for path in paths}


def make_cache_folder() -> bytes:
    folder = os.environ.get("PYGPURED_CACHE_DIR")
    if not folder:
        import platformdirs

        folder = platformdirs.user_cache_dir("pygpured")
    folder = os.path.abspath(folder)
    with contextlib.suppress(OSError):  # without a folder, kernels are compiled in every process
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.fsencode(folder)


def _run_host_compiler(*arguments: str, source: bytes = b"") -> bytes:
    import subprocess

    command = ["c++", *_HOST_FLAGS, *arguments, "-x", "c++", "-"]
    try:
        done = subprocess.run(command, input=source, capture_output=True, check=False)
    except OSError as error:
        raise RuntimeError(
            f"the CPU device compiles its kernels with c++, which cannot be run ({error}). "
            "Install g++ or clang"
        ) from error
    if done.returncode:
        raise RuntimeError(f"c++ failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout


def describe_host_compiler() -> str:
    """The compiler's predefined macros give its version and the CPU's features."""
    import hashlib

    macros = sorted(_run_host_compiler("-dM", "-E").decode().splitlines())
    version = next(line for line in macros if line.startswith("#define __VERSION__")).split('"')[1]
    features = hashlib.sha256(repr((macros, _HOST_FLAGS)).encode()).hexdigest()[:16]
    return f"c++ {version} (configuration {features})"


def compile_for_host(source: bytes) -> bytes:
    import shutil
    import tempfile

    folder = tempfile.mkdtemp()  # an exit would remove a TemporaryDirectory under the compiler
    try:
        library = Path(folder, "kernel.so")
        _run_host_compiler("-I", str(_KERNELS), "-o", str(library), source=source)
        return library.read_bytes()
    finally:
        shutil.rmtree(folder)


def load_shared_object(image: bytes) -> int:
    import ctypes
    import tempfile

    with tempfile.NamedTemporaryFile(prefix="pygpured-", suffix=".so") as file:
        file.write(image)
        file.flush()
        return ctypes.CDLL(file.name)._handle
