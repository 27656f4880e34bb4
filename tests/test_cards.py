"""What the real NVRTC makes of the kernels for each kind of card. It needs no GPU."""

import ctypes
import json
import re

import pytest
from cuda import pathfinder

from tests import standin
from tests.helpers import on_standin

pytestmark = [pytest.mark.once, pytest.mark.long]
INVALID_OPTION = 5  # as nvrtc.h numbers it
# The stand-in's model, its architecture, and the KiB of shared memory in a multiprocessor.
CARDS = [
    ("p100", 60, 64),
    ("t4", 75, 64),
    ("rtx3090", 86, 100),
    ("rtx", 89, 100),
    ("h100", 90, 228),
    ("rtx5090", 120, 100),
]
COMMON = """
    import json
    x, y = pg.empty((2, 2**24), "f4")
    rows, wide = x[: 617 * 27_000].reshape(-1, 617), x.reshape(-1, 4096)
    short, long = (pg.to_gpu(np.arange(0, len(x) + 1, step)) for step in (64, 2**16))
    e = pg.exp(wide - wide.max(1, keepdims=True))
    results = {
        "map": 2.5 * x + pg.sqrt(y),
        "transpose": wide + wide.T,
        "sum": (x * y).sum(),
        "rows": rows.mean(1),
        "columns": wide.sum(0),
        "variance": x.var(),
        "softmax": e / e.sum(1, keepdims=True),
        "scan": x.cumsum(),
        "scan of rows": rows.cumsum(1),
        "scan of columns": wide.cumsum(0),
        "short segments": x - x.mean(offsets=short, keepdims=True),
        "long segments": x.sum(offsets=long),
        "windows": pg.sliding_window_view(x, 100).mean(-1),
        "recurrence": pg.linear_recurrence(0.9, x),
        "small": x[:999].cumsum() / x[:999].sum(),
    }
    print(json.dumps({name: pg.explain(result) for name, result in results.items()}))
"""


@pytest.mark.parametrize(("model", "architecture"), [card[:2] for card in CARDS])
def test_every_family_compiles(model, architecture, tmp_path):
    """The stand-in driver loads a real cubin, and skips its launches."""
    code = """
        from tests import families
        try:
            print(pg._core._describe()[2])
        except RuntimeError as error:
            raise SystemExit(print(error))
        families.CASES["math"] = lambda v: pg.tanh(v.astype("f2")) ** v // 3 + abs(pg.log(v * 1j))
        families.CASES["select"] = lambda v: pg._core._select(v > 1, 5)
        del families.CASES["segments on chip"], families.CASES["spread"]  # they need a launch
        families.main(["f4"], check=False)
    """
    output = on_standin(code, STANDIN_MODEL=model, PYGPURED_NVRTC=None, PYGPURED_CACHE_DIR=tmp_path)
    if "does not support this GPU" in output:
        pytest.skip(f"the NVRTC here cannot compile for sm_{architecture}")
    assert f"-arch=sm_{architecture}" in output
    assert sum(b"\x7fELF" in entry.read_bytes()[:70] for entry in tmp_path.iterdir()) >= 14


def compile_verbosely(source, architecture):
    """The assembler's report, and the PTX."""
    nvrtc = ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("nvrtc").abs_path)
    options = [f"-arch=sm_{architecture}", "-std=c++17", "-default-device", "--fmad=false"]
    options += ["--ptxas-options=-v", f"-I{standin.ROOT / 'kernels'}"]
    array = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel", 0, None, None)
    status = nvrtc.nvrtcCompileProgram(program, len(options), array)

    def fetch(what):
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value + 1)
        getattr(nvrtc, f"nvrtcGet{what}")(program, text)
        return text.value.decode()

    report, ptx = fetch("ProgramLog"), fetch("PTX")
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    if status == INVALID_OPTION:
        pytest.skip(f"the NVRTC here cannot compile for sm_{architecture}")
    assert status == 0, report
    return report, ptx


@pytest.mark.parametrize(("model", "architecture", "shared_kib"), CARDS)
def test_common_kernels_suit_the_card(model, architecture, shared_kib):
    faults = []
    for name, source in json.loads(on_standin(COMMON, STANDIN_MODEL=model)).items():
        report, ptx = compile_verbosely(source, architecture)
        resident = int(re.search(r"RESIDENT = (\d+)", source)[1])
        shared = sum(map(int, re.findall(r"(\d+) bytes smem", report)))
        if spilled := sum(map(int, re.findall(r"(\d+) bytes spill stores", report))):
            faults.append(f"{name} spills {spilled} bytes")
        if resident * shared > shared_kib * 1024:
            faults.append(f"{name} takes {resident} x {shared} bytes of shared memory")
        if re.search(r"\b(add|sub|mul|fma|div)\S*\.f64", ptx):
            faults.append(f"{name} computes in float64")
        assert "registers" in report
    assert not faults, "\n".join(faults)
