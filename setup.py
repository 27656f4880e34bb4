from glob import glob

import numpy
from setuptools import Extension, setup

setup(
    ext_modules=[
        Extension(
            "pygpured._core",
            sources=sorted(glob("csrc/**/*.c", recursive=True)),
            depends=[*glob("csrc/**/*.h", recursive=True), "kernels/args.h"],
            include_dirs=["csrc", "kernels"],
            extra_compile_args=[
                *("-isystem", numpy.get_include()),
                *("-std=gnu11", "-O2", "-flto=auto", "-fvisibility=hidden", "-Wall", "-Wextra"),
            ],
            extra_link_args=["-O2", "-flto=auto"],
            libraries=["dl", "pthread"],
        )
    ]
)
