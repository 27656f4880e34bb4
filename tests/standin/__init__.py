"""Builds the stand-in driver and NVRTC, which run the CUDA code on a machine with no GPU."""

import functools
import hashlib
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
MODELS = ["h100", "rtx", "t4", "tiny"]  # of those in driver.c, the ones that run the suite
SOURCES = {"libcuda.so.1": ["driver.c", "simulator.c"], "libnvrtc.so": ["nvrtc.c"]}


@functools.cache
def folder():
    """Where the libraries are. It is named after their sources, so it is never stale."""
    sources = sorted(
        [*HERE.glob("**/*.[ch]"), *HERE.glob("**/*.cuh"), *ROOT.glob("csrc/*/*_api.h")]
    )
    digest = hashlib.sha256(b"".join([bytes(HERE), *map(Path.read_bytes, sources)])).hexdigest()
    built = ROOT / "build" / f"standin-{digest[:12]}"
    built.mkdir(parents=True, exist_ok=True)
    for name, files in SOURCES.items():
        if not (built / name).exists():
            draft = built / f"{name}.{os.getpid()}"
            flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-D_GNU_SOURCE"]
            flags += os.environ.get("CFLAGS", "").split()
            places = [f"-I{ROOT / 'csrc'}", f'-DSTANDIN_FOLDER="{HERE}"', f"-Wl,-soname,{name}"]
            subprocess.run(["cc", *flags, *places, *files, "-o", draft], cwd=HERE, check=True)
            draft.rename(built / name)
    return built


def environment(model="h100"):
    """The variables that put a new process on the stand-in."""
    return {
        "LD_LIBRARY_PATH": os.pathsep.join(
            filter(None, [str(folder()), os.environ.get("LD_LIBRARY_PATH")])
        ),
        "STANDIN_MODEL": model,
        "PYGPURED_DEVICE": "cuda",
        "PYGPURED_NVRTC": str(folder() / "libnvrtc.so"),
        "PYGPURED_CACHE_DIR": str(folder() / "cache"),
    }
