"""Choosing a device, and a driver that fails. These run on the stand-in, whatever the machine."""

import contextlib
import ctypes
import re
import subprocess

import pytest

from tests import standin
from tests.helpers import CONTROLS, on_standin, run_python

pytestmark = [pytest.mark.once, pytest.mark.long]

ENTRY_POINTS = re.findall(r"X\((cu\w+),", (standin.ROOT / "csrc/device/driver_api.h").read_text())
# A failure to free cannot be raised, and cuMemAlloc serves only GPUs that have no memory pools.
UNREPORTED = {
    *("cuGetErrorString", "cuMemFreeAsync", "cuMemFree_v2", "cuMemAlloc_v2", "cuModuleUnload"),
    *("cuEventQuery", "cuEventDestroy_v2", "cuCtxSynchronize"),
}


def test_import_touches_no_driver():
    assert "libcuda" not in on_standin("print(open('/proc/self/maps').read())")


def test_no_gpu_means_the_cpu_and_one_warning():
    code = "print(pg.device(), pg.device())"
    output = on_standin(code, STANDIN_GPUS=0, PYGPURED_DEVICE=None)
    assert output.count("RuntimeWarning") == 1
    assert output.endswith("cpu cpu\n")
    assert on_standin(code, STANDIN_GPUS=0, PYGPURED_DEVICE="cpu") == "cpu cpu\n"


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """Runs code with the C library's messages and numbers in German."""
    folder = tmp_path_factory.mktemp("locales")
    command = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("the sources of the German locale are not installed")
    start = "import locale; locale.setlocale(locale.LC_ALL, '')\n"
    settings = {"LOCPATH": folder, "LC_ALL": "de_DE", "LANGUAGE": None, "PYTHONIOENCODING": "utf-8"}
    return lambda code, **variables: run_python(start + code, **settings, **variables)


def test_no_driver_means_the_cpu_in_any_language(german):
    with contextlib.suppress(OSError):
        ctypes.CDLL("libcuda.so.1")
        pytest.skip("needs a machine with no NVIDIA driver")
    code = "print(pg.device(), pg.to_gpu([1.0, 2.0]).elementwise('return x * 1.5').sum().item())"
    output = german(code, PYGPURED_DEVICE=None)
    assert "no NVIDIA driver is installed" in output
    assert output.endswith("cpu 4.5\n")


def test_a_damaged_driver_is_an_error_in_any_language(german, tmp_path):
    (tmp_path / "libcuda.so.1").write_bytes(b"cut short")
    code = "pytest.raises(RuntimeError, pg.device).match('cannot be loaded.*libcuda.so.1')"
    german(code, PYGPURED_DEVICE=None, LD_LIBRARY_PATH=tmp_path)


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
            pg.ones(3).sum().get()
        except (RuntimeError, ValueError) as error:
            print(error)
    """
    assert message in on_standin(code, **variables)


@pytest.mark.parametrize("architecture", [60, 86, 120])
def test_other_gpus(architecture):
    code = "print(pg.to_gpu([1, 2, 3]).sum())"
    assert on_standin(code, STANDIN_ARCHITECTURE=architecture) == "6\n"


@pytest.mark.parametrize("name", sorted(set(ENTRY_POINTS) - UNREPORTED - {"cuFuncSetAttribute"}))
def test_a_failing_call_is_named_and_the_next_works(name):
    on_standin(f"""{CONTROLS}
        def work():
            x = pg.to_gpu(np.arange(9))
            x += 1
            assert x.segmented_sum([0, 4, 9]).tolist() == [10, 35]
            x.__dlpack__(stream=2)
            driver.cuCtxSetCurrent(ctypes.c_void_p(1234))
            try:
                x.gpudata
            except RuntimeError as error:
                if "autoprimaryctx" not in str(error):
                    raise
            finally:
                driver.cuCtxSetCurrent(None)
            interface = x.__cuda_array_interface__
            assert pg.sum(type("Other", (), {{"__cuda_array_interface__": interface}})()) == 45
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


@pytest.mark.parametrize(
    ("error", "advice"), [(700, "Restart the process"), (702, "watchdog.*display.*Restart the")]
)
def test_after_a_fatal_error_every_call_says_what_to_do(error, advice):
    on_standin(f"""{CONTROLS}
        x = pg.to_gpu([1, 2, 3])
        driver.standin_fail(b"cuLaunchKernelEx", 0, {error})
        for call in (lambda: x.sum().get(), x.get, pg.synchronize, lambda: pg.to_gpu([1])):
            with pytest.raises(RuntimeError, match="{advice}"):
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


def test_an_import_is_held_until_the_device_is_done_with_it():
    on_standin(f"""{CONTROLS}
        import weakref
        class Other:
            def __init__(self):
                self.kept = pg.to_gpu([1, 2, 3])
                self.__cuda_array_interface__ = self.kept.__cuda_array_interface__
        other = Other()
        alive = weakref.ref(other)
        driver.standin_set_busy(1)
        total = pg.sum(other)
        del other
        assert alive()
        driver.standin_set_busy(0)
        assert total == 6 and not alive()
    """)


@pytest.mark.parametrize("wait", ["pg.synchronize()", "x.get()", "float(x.sum())"])
def test_ctrl_c_interrupts_a_wait(wait):
    on_standin(f"""{CONTROLS}
        import signal
        x = pg.to_gpu([1, 2, 3])
        pg.evaluate(x.sum())  # which compiles
        driver.standin_set_busy(1)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            {wait}
        driver.standin_set_busy(0)
        assert x.sum() == 6
    """)


def test_a_refusal_of_more_shared_memory_is_named_and_the_next_call_works():
    code = f"""{CONTROLS}
        keys = pg.arange(300_000) % 50_000
        driver.standin_fail(b"cuFuncSetAttribute", 0, 999)
        with pytest.raises(RuntimeError, match="cuFuncSetAttribute"):
            pg.bincount(keys).get()
        assert pg.bincount(keys).tolist() == [6] * 50_000
    """
    on_standin(code, STANDIN_MODEL="tiny")


def test_after_a_failing_compiler_the_array_can_be_read_again(tmp_path):
    code = """
        import os
        x, path = pg.to_gpu([1, 2]) * 3, os.environ.pop("PATH")
        os.environ["PATH"] = ""
        with pytest.raises(RuntimeError, match="nvrtcCompileProgram"):
            x.get()
        os.environ["PATH"] = path
        assert x.tolist() == [3, 6]
    """
    on_standin(code, PYGPURED_CACHE_DIR=tmp_path)
