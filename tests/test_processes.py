"""Threads, forks, exits and the kernel cache."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import pygpured as pg
from tests.helpers import assert_same, finish, pair, run_python, script, start_python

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


def test_exit_with_arrays_and_threads_alive():
    output = run_python("""
        import threading, time
        x = pg.to_gpu(np.ones(10**5))
        pending = x + x.sum()
        def spin():
            while True:
                x.sum().get()
        threading.Thread(target=spin, daemon=True).start()
        time.sleep(0.1)
    """)
    assert output == ""


@pytest.mark.once
def test_racing_processes_and_damaged_entries(tmp_path):
    racers = [start_python(*script(WORK), PYGPURED_CACHE_DIR=tmp_path) for _ in range(4)]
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
    folder.chmod(0o777)
    assert compiles(folder) == 1
    assert compiles(next(folder.iterdir()) / "under a file") == 1


@pytest.mark.once
def test_the_cache_is_bounded_and_spares_other_files(tmp_path):
    old, mine = tmp_path / f"{'0' * 64}.kernel", tmp_path / "notes.txt"
    for path in (old, mine):
        path.touch()
        os.truncate(path, 2**30)
        os.utime(path, (0, 0))
    compiles(tmp_path)
    assert (old.exists(), mine.exists()) == (False, True)
