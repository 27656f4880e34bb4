"""Runs clang-tidy on all C and CUDA code. A kernel template is checked as the library fills it."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from cuda import pathfinder

from pygpured import _host_compiler
from tests import families
from tests.standin import HERE, ROOT

TOOLKIT = Path(shutil.which("nvcc") or sys.exit("nvcc is not on PATH")).resolve().parents[1]
CUDA = ["-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_90", f"--cuda-path={TOOLKIT}"]
CUDA += ["-std=c++17", "-Wno-unknown-cuda-version", f"-isystem{TOOLKIT}/include/cccl"]

# A kernel's source gives its whole geometry, though a platform may not need all of it.
GENERATED = ["-Ikernels", "-Wno-unused-const-variable"]
HOST = ["-std=c++17", *GENERATED]


def kernel_sources(folder):
    """One generated source for each family."""
    sources, compile_for_host = {}, _host_compiler.compile_for_host

    def record(source):
        sources.setdefault(
            re.search(rb'#include "families/(\w+)', source)[1].decode(), source.decode()
        )
        return compile_for_host(source)

    os.environ.update(PYGPURED_DEVICE="cpu", PYGPURED_CACHE_DIR=str(folder))
    _host_compiler.compile_for_host = record
    families.main(["f4"], check=False)
    return sources


def jobs(folder):
    headers = [np.get_include(), sysconfig.get_path("include")]
    headers += map(pathfinder.find_nvidia_header_directory, ("cudart", "nvrtc"))
    c_flags = ["-std=gnu11", "-D_GNU_SOURCE=1", '-DSTANDIN_FOLDER=""', "-Icsrc", "-Ikernels"]
    for path in [*ROOT.glob("csrc/**/*.c"), *HERE.glob("*.c")]:
        yield path, [*c_flags, *(f"-isystem{header}" for header in headers)]
    for path in ROOT.glob("benchmarks/*.cu"):
        yield path, CUDA

    sources = kernel_sources(folder)
    for family, source in sources.items():
        (folder / f"{family}.cpp").write_text(source)
        yield folder / f"{family}.cpp", HOST
    simulated = sources["map"].replace("platform/cpu", str(HERE / "platform/gpu"))
    (folder / "simulated.cpp").write_text(simulated)
    yield folder / "simulated.cpp", [*HOST, f"-I{HERE}"]
    on_device = "#pragma clang force_cuda_host_device begin\n"  # as NVRTC's -default-device
    (folder / "gpu.cu").write_text(
        on_device + sources["map"].replace("platform/cpu", "platform/gpu")
    )
    yield folder / "gpu.cu", [*CUDA, *GENERATED]


def tidy(job):
    program = Path(sys.executable).with_name("clang-tidy")
    command = [program, "--quiet", "--config-file=.clang-tidy", job[0], "--", "-Wall", *job[1]]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    print(done.stdout + done.stderr if done.returncode else "", end="", flush=True)
    return done.returncode


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        # Listing the jobs sets environment variables, which would break an exec in another thread.
        listed = list(jobs(Path(scratch)))
        sys.exit(any(list(pool.map(tidy, listed))))
