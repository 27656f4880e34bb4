"""The real libraries, on a real GPU."""

import importlib.util
import os

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, run_python, sample

pytestmark = pytest.mark.gpu
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
SLOW = "for _ in range(n):\n x = sin(x)\nreturn x * 0 + 7"


@pytest.fixture(params=["cupy", "torch", "jax.numpy", "numba.cuda"])
def peer(request):
    """Functions that upload, download, and share one of our arrays."""
    m = pytest.importorskip(request.param)
    return {
        "cupy": lambda: (m.asarray, m.asnumpy, m.from_dlpack),
        "torch": lambda: (
            lambda a: m.from_numpy(a).cuda(),
            lambda t: t.cpu().numpy(),
            m.from_dlpack,
        ),
        "jax.numpy": lambda: (m.asarray, np.asarray, m.from_dlpack),
        "numba.cuda": lambda: (m.to_device, lambda d: d.copy_to_host(), m.as_cuda_array),
    }[request.param]()


def test_both_ways(peer):
    upload, download, share = peer
    a = sample((300, 70))
    theirs = upload(a)
    assert_same(pg.cumsum(theirs, axis=0), a.cumsum(0))
    ours = pg.to_gpu(a) * 2 + theirs
    np.testing.assert_array_equal(download(share(ours)), 3 * a)
    assert pg.asarray(share(ours)).gpudata == ours.gpudata


def test_pytorchs_side_streams():
    torch = pytest.importorskip("torch")
    tensor, x = torch.zeros(10**6, device="cuda"), pg.ones(1000, "f4")
    pg.sum(tensor), x.elementwise(SLOW, n=1).get(), torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        tensor.fill_(2)
        assert pg.sum(tensor) == 2 * 10**6
        assert torch.from_dlpack(x.elementwise(SLOW, n=10**6)).sum().item() == 7000


def test_memory_is_not_reused_while_the_other_side_reads_it():
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(2):  # the second round loads no kernels
            tensor = torch.from_dlpack(pg.full(10**6, 3.0))
            torch.cuda._sleep(10**8)
            total = tensor.sum()
            del tensor
            pg.evaluate(pg.full(10**6, 0.0))
            assert total.item() == 3 * 10**6

            tensor = torch.ones(10**6, device="cuda")
            pg.evaluate(pg.ones(9, "f4").elementwise(SLOW, n=10**6))
            ours = pg.sum(tensor)
            del tensor
            torch.zeros(10**6, device="cuda")
            assert ours == 10**6


def test_cupys_side_streams():
    cupy = pytest.importorskip("cupy")
    x = pg.ones(1000, "f4")
    with cupy.cuda.Stream(non_blocking=True):
        for share in cupy.from_dlpack, cupy.asarray, cupy.from_dlpack:
            theirs = share(x.elementwise(SLOW, n=10**6)) + 1
            assert pg.sum(theirs) == 8000


def test_pytorchs_unsupported_and_host_tensors():
    torch = pytest.importorskip("torch")
    with pytest.raises(TypeError, match="bfloat"):
        pg.asarray(torch.ones(2, dtype=torch.bfloat16, device="cuda"))
    assert pg.sum(torch.ones(3)) == pg.from_dlpack(torch.ones(3)).sum() == 3
    assert torch.from_dlpack(pg.arange(3)[::-1]).tolist() == [2, 1, 0]


@pytest.mark.parametrize("context", ["autoprimaryctx", "autoinit"])
def test_pycuda(context):
    if not importlib.util.find_spec("pycuda"):
        pytest.skip("PyCUDA is not installed")
    output = run_python(f"""
        import pycuda.{context}
        from pycuda import compiler, gpuarray
        twice = compiler.SourceModule("__global__ void f(float *x) {{ x[threadIdx.x] *= 2; }}")
        x = pg.arange(8, dtype="f4") + 1
        try:
            twice.get_function("f")(x, block=(8, 1, 1))
            print(x.sum(), pg.sum(gpuarray.to_gpu(np.ones(5))))
        except RuntimeError as error:
            print(error)
    """)
    assert ("autoprimaryctx" if context == "autoinit" else "72.0 5.0") in output
