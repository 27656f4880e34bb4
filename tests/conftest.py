import ctypes
import os
import warnings

import hypothesis
import pytest

import pygpured as pg
from tests import standin

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
    phases=[hypothesis.Phase.explicit, hypothesis.Phase.generate],  # shrinking compiles too much
)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--standin", action="store_true", help="run on the stand-in CUDA driver")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a real GPU")
    config.addinivalue_line("markers", "once: would only repeat itself under --standin")
    if config.getoption("standin"):
        os.environ.update(standin.environment())
        ctypes.CDLL(standin.folder() / "libcuda.so.1")  # the loader has read its search path
    os.environ.setdefault("PYGPURED_CACHE_DIR", str(standin.ROOT / "build" / "cache"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        os.environ["PYGPURED_DEVICE"] = pg.device()


def pytest_report_header(config):
    return f"pygpured device: {pg.device()}{' (stand-in)' if config.getoption('standin') else ''}"


def pytest_collection_modifyitems(config, items):
    simulated = config.getoption("standin")
    if simulated:
        items[:] = [item for item in items if not {"once", "gpu"} & set(item.keywords)]
    for item in items:
        if item.get_closest_marker("gpu") and pg.device() == "cpu":
            item.add_marker(pytest.mark.skip(reason="needs a GPU, and there is none"))
