"""Threads, forks, exits and the kernel cache."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pygpured as pg
from tests.helpers import assert_same, finish, pair, run_python, script, start_python

pytestmark = pytest.mark.long

WORK = """
    assert (pg.to_gpu([1, 2, 3]) * 2).sum().item() == 12
    print(pg.stats()["compiles"])
"""


def compiles(folder):
    return int(run_python(WORK, PYGPURED_CACHE_DIR=folder))


def test_threads_share_arrays():
    a, x = pair(300_000)

    def work(k):
        for _ in range(5):
            mine = x * k
            mine[1:] += 1
            assert_same(mine.sum(), a.sum() * k + (len(a) - 1))
        return k

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == list(range(8))


def test_threads_that_add_in_place_lose_nothing():
    totals = pg.zeros(50_000, int)  # large enough that a launch lets go of the GIL

    def work(_):
        nonlocal totals
        for _ in range(10):
            totals += 1
            pg.add(totals, 1, out=totals)
            pg.elementwise("while i < 1:\n np.add.at(t, i, 1)\n i += 1", t=totals, i=0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert totals[:2].tolist() == [120, 80]


def test_new_threads_reuse_freed_memory():
    pg.to_gpu(np.full(5000, 99)), None
    with ThreadPoolExecutor(8) as pool:
        sums = pool.map(lambda k: pg.to_gpu(np.full(5000, k)).sum().item(), range(8))
        assert list(sums) == [5000 * k for k in range(8)]


@pytest.mark.parametrize("call", ["x.sum().get()", "pg.to_gpu(a)", "x.get()"])
def test_other_threads_run_during_a_compile_or_a_copy(call, tmp_path):
    """With this switch interval, a thread runs only where the GIL is let go."""
    code = f"""
        import sys, threading, time
        a = np.ones(2**24, "u1")
        x, ticks = pg.to_gpu(a)[: 9 if "sum" in "{call}" else None], []
        def tick():
            while not time.sleep(1e-4):
                ticks.append(1)
        sys.setswitchinterval(1000)
        threading.Thread(target=tick, daemon=True).start()
        ticks.clear()
        for _ in range(1 if "sum" in "{call}" else 50):
            {call}
        assert ticks
    """
    run_python(code, PYGPURED_CACHE_DIR=tmp_path)


@pytest.mark.once
def test_ctrl_c_interrupts_a_long_loop():
    run_python("""
        import os, signal
        text, x = "for _ in range(n):\\n x = sin(x)\\nreturn x", pg.ones(1024)
        x.elementwise(text, n=1).get()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            x.elementwise(text, n=10**6 if pg.device() == "cpu" else 10**7).get()
        assert x.sum() == 1024
    """)


def test_fork():
    outcome = run_python("""
        import os
        def in_child():
            if not os.fork():
                try:
                    print(pg.to_gpu(np.ones(10**6)).sum(), flush=True)
                except RuntimeError as error:
                    print(error, flush=True)
                os._exit(0)
            os.wait()
        in_child()
        x = pg.to_gpu(np.ones(10**6)).sum()
        in_child()
        print(x)
    """)
    before, after, parent = (line for line in outcome.splitlines() if "fork()" not in line)
    assert before == parent == "1000000.0"
    assert after == before if pg.device() == "cpu" else "spawn" in after


def test_exit_with_arrays_threads_and_exports_alive():
    output = run_python("""
        import threading, time
        x = pg.to_gpu(np.ones(10**5))
        pending, capsule = x + x.sum(), pg.ones(9).__dlpack__()
        shared = pg.from_dlpack(pg.ones(9).__dlpack__())
        def spin():
            while True:
                x.sum().get()
        threading.Thread(target=spin, daemon=True).start()
        time.sleep(0.1)
    """)
    assert output == ""


@pytest.mark.once
def test_racing_processes_and_damaged_entries(tmp_path):
    racers = [start_python(*script(WORK), PYGPURED_CACHE_DIR=tmp_path) for _ in range(16)]
    assert {int(finish(racer)) for racer in racers} <= {0, 1}
    (entry,) = tmp_path.iterdir()
    assert compiles(tmp_path) == 0
    whole = entry.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:-1] + bytes([whole[-1] ^ 1])):
        entry.write_bytes(damaged)
        assert compiles(tmp_path) == 1
    assert compiles(tmp_path) == 0


@pytest.mark.once
def test_a_cache_that_is_shared_or_unusable(tmp_path):
    folder = tmp_path / "cache"
    assert compiles(folder) == 1
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o500)
    assert compiles(folder) == 0
    run_python("assert pg.to_gpu([1.5]).max() == 1.5", PYGPURED_CACHE_DIR=folder)
    folder.chmod(0o777)
    assert compiles(folder) == 1
    assert compiles(next(folder.iterdir()) / "under a file") == 1


@pytest.mark.once
@pytest.mark.parametrize("killed", [True, False], ids=["killed", "full"])
def test_a_write_that_ends_halfway(killed, tmp_path):
    """A limit on the size of files either kills the writer, or fails its write."""
    code = f"""
        import resource, signal
        from pygpured import _host_compiler as host
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if {killed} else signal.SIG_IGN)
        def limit(size):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        compile_, load = host.compile_for_host, host.load_shared_object
        host.compile_for_host = lambda source: (compile_(source), limit(64))[0]
        host.load_shared_object = lambda image: limit(resource.RLIM_INFINITY) or load(image)
        assert (pg.to_gpu([1, 2, 3]) * 2).sum() == 12
    """
    places = {"PYGPURED_CACHE_DIR": tmp_path, "PYGPURED_DEVICE": "cpu"}
    writer = start_python(*script(code), **places)
    writer.communicate()
    assert writer.returncode == (-signal.SIGXFSZ if killed else 0)
    assert [entry.suffix != ".kernel" for entry in tmp_path.iterdir()] == [True] * killed
    assert [int(run_python(WORK, **places)) for _ in range(2)] == [1, 0]


@pytest.mark.once
def test_the_cache_is_bounded_and_spares_other_files(tmp_path):
    old, mine = tmp_path / f"{'0' * 64}.kernel", tmp_path / "notes.txt"
    for path in (old, mine):
        path.touch()
        os.truncate(path, 2**30)
        os.utime(path, (0, 0))
    compiles(tmp_path)
    assert (old.exists(), mine.exists()) == (False, True)


def test_resetting_the_peak():
    run_python("""
        kept = pg.empty(1000, "u1")
        pg.empty(5000, "u1")
        assert pg.stats(reset_peak=True)["peak_bytes_in_use"] == 6000
        assert pg.stats()["peak_bytes_in_use"] == 1000
        pg.empty(200, "u1")
        assert pg.stats()["peak_bytes_in_use"] == pg.stats()["peak_bytes_in_use"] == 1200
    """)
