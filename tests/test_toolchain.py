"""The real NVRTC and NVIDIA's real headers, which need no GPU."""

import subprocess

import pytest
from cuda import pathfinder

from tests import standin
from tests.helpers import run_python

pytestmark = pytest.mark.once


@pytest.mark.parametrize("architecture", [60, 75, 90, 120])
def test_every_family_compiles(architecture, tmp_path):
    """The stand-in driver loads a real cubin, and skips its launches."""
    output = run_python(
        """
        from tests import families
        try:
            print(pg._core._describe()[2])
        except RuntimeError as error:
            raise SystemExit(print(error))
        families.CASES["math"] = lambda v: pg.tanh(v.astype("f2")) ** v // 3 + abs(pg.log(v * 1j))
        families.CASES["select"] = lambda v: pg._core._select(v > 1, 5)
        families.main(["f4"], check=False)
        """,
        **{**standin.environment(), "PYGPURED_NVRTC": None, "PYGPURED_CACHE_DIR": tmp_path},
        STANDIN_ARCHITECTURE=architecture,
    )
    if "does not support this GPU" in output:
        pytest.skip(f"the NVRTC here cannot compile for sm_{architecture}")
    assert f"-arch=sm_{architecture}" in output
    assert sum(b"\x7fELF" in entry.read_bytes()[:70] for entry in tmp_path.iterdir()) >= 14


def test_declarations_match_nvidias_headers():
    includes = [pathfinder.find_nvidia_header_directory(name) for name in ("cudart", "nvrtc")]
    command = ["cc", "-fsyntax-only", "-Werror", *(f"-I{folder}" for folder in includes)]
    source = standin.HERE / "declarations.c"
    done = subprocess.run([*command, f"-I{standin.ROOT / 'csrc'}", source], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
