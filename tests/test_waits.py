"""No wait holds the GIL or starves other threads, and none keeps a process from exiting."""

import textwrap

import pytest

from tests.helpers import CONTROLS, finish, on_standin, run_python, start_python

pytestmark = [pytest.mark.once, pytest.mark.long]

WATCHDOG = """
        import faulthandler, sys, threading, time
        faulthandler.dump_traceback_later(120, exit=True)
"""


def test_the_driver_is_called_without_the_gil():
    """Any call may wait for a host callback, apart from those that read the thread's own state."""
    code = f"""{CONTROLS}
        x = pg.to_gpu(np.arange(2**19))
        for _ in range(3):
            assert x[:9].sum() == 36
        assert x[:9].segmented_sum([0, 4, 9]).tolist() == [6, 30]
        shared = pg.from_dlpack(x.__dlpack__(stream=2))
        driver.standin_set_busy(1)
        del shared
        driver.standin_set_busy(0)
        del x
        pg.synchronize()
        pg.empty(2**28 + 1, "u1")  # too large to keep for reuse
        pg.release_memory()
        driver.standin_calls_with_gil.restype = ctypes.c_char_p
        print(driver.standin_calls_with_gil().decode())
    """
    for architecture in 60, 90:  # without and with memory pools
        calls = on_standin(code, STANDIN_ARCHITECTURE=architecture).split()
        assert set(calls) == {"cuCtxGetCurrent", "cuCtxSetCurrent"}


@pytest.mark.parametrize(
    "wait",
    [
        "del exported",
        "assert x.tolist() == [1, 2, 3]",
        "assert (x * 2)[1:].tolist() == [4, 6]",
        "pg.to_gpu(np.ones(2**20))",
        "pg.synchronize()",
        "pg.release_memory()",
    ],
)
def test_another_thread_works_during_a_wait(wait):
    """The device stays busy until that thread has launched a kernel and freed an array."""
    on_standin(f"""{CONTROLS}{WATCHDOG}
        x, exported, results = pg.to_gpu([1, 2, 3]), pg.to_gpu([4]), []
        exported.__dlpack__(stream=2)
        def work():
            while not driver.standin_is_waited_for():
                time.sleep(0.001)
            results.append((x * 2).sum())
            pg.evaluate(*results)
            driver.standin_set_busy(0)
        driver.standin_set_busy(1)
        threading.Thread(target=work).start()
        {wait}
        assert results == [12]
    """)


def test_an_array_that_moves_during_the_wait_for_it():
    on_standin(f"""{CONTROLS}{WATCHDOG}
        x, others = pg.to_gpu([1, 2, 3]), []
        def move():
            while not driver.standin_is_waited_for():
                time.sleep(0.001)
            reader = x * 2  # takes the old memory with it, which is then reused
            x[...] = 7
            pg.evaluate(x)
            del reader
            others.extend(pg.full(3, -1) for _ in range(4))
            pg.evaluate(*others)
            driver.standin_set_busy(0)
        driver.standin_set_busy(1)
        threading.Thread(target=move).start()
        assert x.tolist() in ([1, 2, 3], [7, 7, 7])
    """)


def test_an_export_is_kept_while_the_driver_refuses_to_wait():
    """It does so on the thread of a host callback, where an array can die too."""
    on_standin(f"""{CONTROLS}
        x = pg.to_gpu([1, 2, 3])
        x.__dlpack__(stream=2)
        driver.standin_fail(b"cuCtxSynchronize", 0, 800)
        del x
        assert pg.stats()["bytes_in_use"] == 24
        pg.synchronize()
        assert pg.stats()["bytes_in_use"] == 0
    """)


def test_a_thread_that_calls_in_a_loop_cannot_overtake():
    """With this switch interval, the loop lets go of the GIL only while it has the lock."""
    run_python(f"""{WATCHDOG}
        x, calls = pg.to_gpu(np.ones(2**22, "u1")), []
        def loop():
            while len(calls) < 1000:
                x.get()
                calls.append(1)
        sys.setswitchinterval(1000)
        threading.Thread(target=loop).start()
        before = len(calls)
        pg.device()
        assert len(calls) - before <= 2
    """)


# A daemon thread stays inside a call, with the lock, until `resume` is set.
STUCK = """
        from pygpured import _toolchain
        x, inside, resume = pg.to_gpu([1, 2, 3]), threading.Event(), threading.Event()
        make_cache_folder = _toolchain.make_cache_folder
        def stall():
            inside.set()
            resume.wait()
            return make_cache_folder()
        _toolchain.make_cache_folder = stall
        threading.Thread(target=(x * 2).get, daemon=True).start()
        inside.wait()
"""
FINALIZER = """
        import os, types
        class Saver:
            def __del__(self, x=x, write=os.write, RuntimeError=RuntimeError):
                try:
                    write(1, x.get()[:3].tobytes().hex().encode())
                except RuntimeError as error:
                    write(1, error.args[0].encode())
        sys.modules["saving"] = types.ModuleType("saving")
        sys.modules["saving"].saver = Saver()
"""


def test_ctrl_c_interrupts_a_wait_for_another_thread():
    run_python(f"""{WATCHDOG}{STUCK}
        import signal
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            x.get()
        resume.set()
        assert x.tolist() == [1, 2, 3]
    """)


def test_a_finalizer_reads_an_array_though_a_daemon_thread_was_in_a_call():
    output = run_python(f"""{WATCHDOG}
        x, started = pg.to_gpu(np.full(2**24, 7, "u1")), threading.Event()
        def loop():
            while x.get().size:
                started.set()
        threading.Thread(target=loop, daemon=True).start()
        started.wait()
        {FINALIZER}
    """)
    assert output == "070707"


def test_exit_though_a_daemon_thread_never_leaves_its_call():
    assert "a daemon thread was stopped" in run_python(WATCHDOG + STUCK + FINALIZER)


def test_an_older_exit_handler_can_still_use_a_daemon_thread():
    code = f"""{WATCHDOG}
        import atexit
        go = threading.Event()
        thread = threading.Thread(target=lambda: go.wait() and print(pg.to_gpu([5])), daemon=True)
        thread.start()
        atexit.register(lambda: go.set() or thread.join())
        import pygpured as pg
    """
    assert finish(start_python("-c", textwrap.dedent(code))) == "[5]\n"


def test_exit_with_an_export_whose_stream_never_finishes():
    code = f"""{CONTROLS}
        x = pg.to_gpu([1, 2, 3])
        x.__dlpack__(stream=2)
        driver.standin_set_busy(1)
    """
    assert on_standin(code) == ""


@pytest.mark.gpu
@pytest.mark.parametrize(
    "wait",
    [
        "del x, theirs",
        "assert x.sum() == 1000",
        "pg.to_gpu(np.ones(2**22))",
        "pg.release_memory()",
        "for _ in range(5000): pg.evaluate(y + 1)",  # more than the driver queues
    ],
)
def test_a_pending_host_callback_in_python(wait):
    pytest.importorskip("cupy")
    run_python(f"""{WATCHDOG}
        import cupy
        x, y, called = pg.to_gpu(np.ones(1000)), pg.to_gpu(np.ones(9)), []
        pg.evaluate(y + 1)
        assert x.sum() == 1000
        stream = cupy.cuda.Stream()  # it is ordered with the default stream
        with stream:
            theirs = cupy.from_dlpack(x)
        for _ in range(5):
            stream.launch_host_func(lambda _: (time.sleep(0.1), called.append(1)), None)
        {wait}
        stream.synchronize()
        assert len(called) == 5
    """)
