"""The real NVRTC and NVIDIA's real headers, which need no GPU."""

import subprocess
import sys
from pathlib import Path

import pytest
from cuda import pathfinder

from tests import standin
from tests.helpers import on_standin

pytestmark = pytest.mark.once


def test_a_posted_result_is_stored_at_the_systems_scope(tmp_path):
    """The host reads it while the kernel runs. A GPU newer than NVRTC gets PTX, which is text."""
    code = """
        x = pg.to_gpu(np.ones(1000))
        x.sum().get(), x.sum().get()
    """
    on_standin(code, PYGPURED_NVRTC=None, PYGPURED_CACHE_DIR=tmp_path, STANDIN_ARCHITECTURE=990)
    assert any(b"st.relaxed.sys.global" in entry.read_bytes() for entry in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("driver", "architecture", "extra"),
    [(12040, 90, "cu12"), (13000, 70, "cu12"), (13000, 75, "cu13"), (13020, 120, "cu13")],
)
def test_without_nvrtc_the_error_gives_the_command(driver, architecture, extra):
    code = """
        import pathlib, sys
        from cuda import pathfinder
        from pygpured.__main__ import main
        def find_nothing(name):
            raise pathfinder.DynamicLibNotFoundError(name)
        pathfinder.load_nvidia_dynamic_lib = find_nothing
        sys.path[:] = [each for each in sys.path if not pathlib.Path(each, "nvidia").exists()]
        assert main() == 1
        assert pg.to_gpu([1, 2]).tolist() == [1, 2]
    """
    machine = {"STANDIN_DRIVER": driver, "STANDIN_ARCHITECTURE": architecture}
    assert f"`pip install 'pygpured[{extra}]'`" in on_standin(code, PYGPURED_NVRTC=None, **machine)


@pytest.mark.parametrize("machine", [{"STANDIN_DRIVER": 12040}, {"STANDIN_ARCHITECTURE": 60}])
def test_an_old_driver_or_card_gets_cuda_12_even_if_13_is_loaded(machine):
    if not any(Path(folder, "nvidia/cuda_nvrtc/lib").exists() for folder in sys.path):
        pytest.skip("the wheel of NVRTC 12 is not installed")
    code = """
        import contextlib, ctypes
        with contextlib.suppress(OSError):
            ctypes.CDLL("libnvrtc.so.13", ctypes.RTLD_GLOBAL)
        pg.ones(3).sum().get()
        print(pg._core._describe()[2])
    """
    assert "NVRTC 12." in on_standin(code, PYGPURED_NVRTC=None, **machine)


def test_declarations_match_nvidias_headers():
    includes = [pathfinder.find_nvidia_header_directory(name) for name in ("cudart", "nvrtc")]
    command = ["cc", "-fsyntax-only", "-Werror", *(f"-I{folder}" for folder in includes)]
    source = standin.HERE / "declarations.c"
    done = subprocess.run([*command, f"-I{standin.ROOT / 'csrc'}", source], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
