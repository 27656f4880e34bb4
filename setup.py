import platform
import shutil
from glob import glob
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithKernels(build_ext):
    """Kernels are compiled at run time, so their templates are copied beside the extension."""

    def run(self) -> None:
        super().run()
        copy = Path(self.get_ext_fullpath("pygpured._core")).with_name("kernels")
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree("kernels", copy)


# GCC can pass a 128-bit integer through an MMX register and leave the x87 stack full. The process's
# next long double is then NaN.
NO_MMX = ["-mno-mmx"] if platform.machine() == "x86_64" else []

setup(
    cmdclass={"build_ext": BuildWithKernels},
    ext_modules=[
        Extension(
            "pygpured._core",
            sources=sorted(glob("csrc/**/*.c", recursive=True)),
            depends=[*glob("csrc/**/*.h", recursive=True), "kernels/args.h"],
            include_dirs=["csrc", "kernels"],
            extra_compile_args=[
                *("-isystem", numpy.get_include()),
                *("-std=gnu11", "-O3", "-flto=auto", "-fvisibility=hidden", "-Wall", "-Wextra"),
                *NO_MMX,
            ],
            extra_link_args=["-O3", "-flto=auto", *NO_MMX],
            libraries=["dl", "pthread"],
        )
    ],
)
