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
    # Each is a flag of its own, since an optional value would swallow a path that follows it.
    flags = {"--standin": "h100"} | {f"--standin={model}": model for model in standin.MODELS}
    for flag, model in flags.items():
        purpose = f"run on the stand-in CUDA driver, as its {model}"
        parser.addoption(flag, action="store_const", dest="standin", const=model, help=purpose)


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a real GPU")
    config.addinivalue_line("markers", "once: would only repeat itself under --standin")
    config.addinivalue_line("markers", "family: tests a kernel family, on each model of GPU")
    config.addinivalue_line("markers", "long: left to `make test-long`")
    if model := config.getoption("standin"):
        os.environ.update(standin.environment(model))
        ctypes.CDLL(standin.folder() / "libcuda.so.1")  # the loader has read its search path
    os.environ.setdefault("PYGPURED_CACHE_DIR", str(standin.ROOT / "build" / "cache"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        os.environ["PYGPURED_DEVICE"] = pg.device()


def pytest_report_header(config):
    model = config.getoption("standin")
    return f"pygpured device: {pg.device()}{f' (stand-in {model})' if model else ''}"


def pytest_collection_modifyitems(config, items):
    simulated = config.getoption("standin")
    if simulated:
        items[:] = [item for item in items if not {"once", "gpu"} & set(item.keywords)]
    for item in items:
        if item.get_closest_marker("gpu") and pg.device() == "cpu":
            item.add_marker(pytest.mark.skip(reason="needs a GPU, and there is none"))
