"""Choosing a device, and a driver that fails. These run on the stand-in, whatever the machine."""

import re

import pytest

from tests import standin
from tests.helpers import run_python

pytestmark = pytest.mark.once

CONTROLS = """
        import ctypes
        driver = ctypes.CDLL("libcuda.so.1")
"""
ENTRY_POINTS = re.findall(r"X\((cu\w+),", (standin.ROOT / "csrc/device/driver_api.h").read_text())
# A failure to free cannot be raised. The last two serve only GPUs that have no memory pools.
UNREPORTED = {
    "cuGetErrorString",
    "cuMemFreeAsync",
    "cuModuleUnload",
    "cuMemFree_v2",
    "cuMemAlloc_v2",
}


def on_standin(code, **variables):
    return run_python(code, **{**standin.environment(), **variables})


def test_import_touches_no_driver():
    assert "libcuda" not in on_standin("print(open('/proc/self/maps').read())")


def test_no_gpu_means_the_cpu_and_one_warning():
    code = "print(pg.device(), pg.device())"
    output = on_standin(code, STANDIN_GPUS=0, PYGPURED_DEVICE=None)
    assert output.count("RuntimeWarning") == 1
    assert output.endswith("cpu cpu\n")
    assert on_standin(code, STANDIN_GPUS=0, PYGPURED_DEVICE="cpu") == "cpu cpu\n"


def test_choosing_a_gpu():
    assert on_standin("print(pg.device())", PYGPURED_DEVICE=None) == "cuda:0\n"
    assert on_standin("print(pg.device())", PYGPURED_DEVICE="cuda:1", STANDIN_GPUS=2) == "cuda:1\n"


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"PYGPURED_DEVICE": "gpu"}, "must be cuda, cuda:N or cpu"),
        ({"PYGPURED_DEVICE": "cuda:1"}, "there is no cuda:1"),
        ({"STANDIN_GPUS": 0}, "finds no GPU"),
        ({"PYGPURED_DEVICE": None, "STANDIN_DRIVER": 11080}, "Install driver 525"),
        ({"PYGPURED_DEVICE": None, "STANDIN_ARCHITECTURE": 52}, "capability 5.2"),
        ({"PYGPURED_NVRTC": "/no/such/nvrtc.so"}, "/no/such/nvrtc.so"),
        ({"PYGPURED_NVRTC": "libm.so.6"}, "libm.so.6 is not NVRTC"),
        ({"PYGPURED_MEMORY_LIMIT": "1GB"}, "whole number of bytes"),
    ],
)
def test_an_unusable_setup_says_what_to_fix(variables, message):
    code = """
        try:
            pg.ones(3).sum()
        except (RuntimeError, ValueError) as error:
            print(error)
    """
    assert message in on_standin(code, **variables)


@pytest.mark.parametrize("architecture", [60, 86, 120])
def test_other_gpus(architecture):
    code = "print(pg.to_gpu([1, 2, 3]).sum())"
    assert on_standin(code, STANDIN_ARCHITECTURE=architecture) == "6\n"


@pytest.mark.parametrize("name", sorted(set(ENTRY_POINTS) - UNREPORTED))
def test_a_failing_call_is_named_and_the_next_works(name):
    on_standin(f"""{CONTROLS}
        def work():
            x = pg.to_gpu(np.arange(9))
            x += 1
            assert x.segmented_sum([0, 4, 9]).tolist() == [10, 35]
            del x
            pg.release_memory()
        driver.standin_fail(b"{name}", 0, 999)
        try:
            work()
        except RuntimeError as error:
            assert "{name}" in str(error) and "999" in str(error), error
        else:
            raise SystemExit("no error")
        work()
        assert pg.stats()["bytes_in_use"] == driver.standin_allocated_bytes() == 0
    """)


def test_a_full_gpu_gives_up_its_spare_memory_first():
    code = """
        pg.empty(500_000, "u1"), None
        kept = pg.empty(750_000, "u1")
        with pytest.raises(MemoryError, match="249999 bytes.*750000"):
            pg.empty(249_999, "u1")
        assert pg.to_gpu([1, 2, 3]).sum() == 6
    """
    on_standin(code, STANDIN_MEMORY=1_000_000)


def test_after_a_fatal_error_every_call_asks_for_a_restart():
    on_standin(f"""{CONTROLS}
        x = pg.to_gpu([1, 2, 3])
        driver.standin_fail(b"cuLaunchKernelEx", 0, 700)
        for call in (x.sum, x.get, pg.synchronize, lambda: pg.to_gpu([1])):
            with pytest.raises(RuntimeError, match="Restart the process"):
                call()
    """)


def test_another_librarys_context_is_left_current():
    on_standin(f"""{CONTROLS}
        current = ctypes.c_void_p(1234)
        driver.cuCtxSetCurrent(current)
        assert pg.to_gpu([1, 2, 3]).sum() == 6
        driver.cuCtxGetCurrent(ctypes.byref(current))
        assert current.value == 1234
    """)
