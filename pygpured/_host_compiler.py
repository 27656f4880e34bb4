"""Compiles and loads the kernels of the CPU device, for csrc/jit."""

import ctypes
import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from pygpured._toolchain import KERNELS

_FLAGS = [
    *("-std=c++17", "-O3", "-march=native", "-shared", "-fPIC", "-fno-exceptions"),
    *("-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"),
    *("-fno-strict-aliasing", "-fsigned-char"),
]


def _run_host_compiler(*arguments: str, source: bytes = b"") -> bytes:
    # Given a bare name, subprocess would import a module, which fails late in an exit.
    command = [shutil.which("c++") or "c++", *_FLAGS, *arguments, "-x", "c++", "-"]
    try:
        # In a group of its own, so that a terminal's Ctrl-C does not end a compile.
        done = subprocess.run(command, input=source, capture_output=True, process_group=0)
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
    macros = sorted(_run_host_compiler("-dM", "-E").decode().splitlines())
    version = next(line for line in macros if line.startswith("#define __VERSION__")).split('"')[1]
    features = hashlib.sha256(repr((macros, _FLAGS)).encode()).hexdigest()[:16]
    return f"c++ {version} (configuration {features})"


def compile_for_host(source: bytes) -> bytes:
    folder = tempfile.mkdtemp()  # an exit would remove a TemporaryDirectory under the compiler
    try:
        library = Path(folder, "kernel.so")
        _run_host_compiler("-I", str(KERNELS), "-o", str(library), source=source)
        return library.read_bytes()
    finally:
        shutil.rmtree(folder)


def load_shared_object(image: bytes) -> int:
    with tempfile.NamedTemporaryFile(prefix="pygpured-", suffix=".so") as file:
        file.write(image)
        file.flush()
        return ctypes.CDLL(file.name)._handle
