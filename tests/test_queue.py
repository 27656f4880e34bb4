"""Compiles on worker threads, and the launches that queue behind them."""

import os
import pty
import shutil
import subprocess
import sys

import pytest

from tests.helpers import run_python, script

pytestmark = pytest.mark.long

# Both the CPU device and the stand-in run the c++ on the PATH. This one logs each compile, waits
# while a file `hold` exists, and fails if there is one named `fail`.
COMPILER = """#!/bin/sh
case "$*" in *-dM*) exec {real} "$@" ;; esac
echo >> {folder}/log
while [ -e {folder}/hold ]; do sleep 0.01; done
[ -e {folder}/fail ] && exit 1
exec {real} "$@"
"""
PRELUDE = """
        import os, pathlib, signal, threading, time
        folder = pathlib.Path(os.environ["PYGPURED_CACHE_DIR"]).parent
        hold, fail = folder / "hold", folder / "fail"
        def started():
            return len((folder / "log").read_text()) if (folder / "log").exists() else 0
        def until(condition):
            while not condition():
                time.sleep(0.01)
        x = pg.to_gpu([1, 2, 3])
"""


@pytest.fixture
def places(tmp_path):
    compiler = tmp_path / "c++"
    compiler.write_text(COMPILER.format(real=shutil.which("c++"), folder=tmp_path))
    compiler.chmod(0o700)
    settings = {
        "PYGPURED_CACHE_DIR": tmp_path / "cache",
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
    }
    return settings if "STANDIN_MODEL" in os.environ else {**settings, "PYGPURED_DEVICE": "cpu"}


def test_calls_return_while_their_kernels_compile_side_by_side(places):
    code = """
        hold.touch()
        x += 1
        y = x * x
        pg.evaluate(y)
        x[1:] -= y[:2]
        x += 1
        cpus = len(os.sched_getaffinity(0))
        until(lambda: started() >= min(cpus, 3))
        time.sleep(0.2)
        assert started() == min(cpus, 3)
        hold.unlink()
        assert (x.tolist(), y.tolist()) == ([3, 0, -4], [4, 9, 16])
        assert started() == pg.stats()["compiles"] == 3
    """
    run_python(PRELUDE + code, **places)


def test_a_thread_waits_only_for_the_compiles_that_it_needs(places):
    code = """
        assert x.sum() == 6
        hold.touch()
        results = []
        threads = [threading.Thread(target=lambda: results.append((x * 2).tolist())) for _ in "ab"]
        for thread in threads:
            thread.start()
        until(lambda: started() == 2)
        assert x.sum() == 6 and pg.to_gpu([4, 5]).sum() == 9 and not results
        hold.unlink()
        for thread in threads:
            thread.join()
        assert results == [[2, 4, 6]] * 2 and started() == 2
    """
    run_python(PRELUDE + code, **places)


def test_a_write_does_not_overtake_a_queued_read(places):
    code = """
        x += 1
        pg.synchronize()
        hold.touch()
        pg.evaluate(total := x.sum(), twice := x * 2)
        x += 1
        x.set(np.array([7, 8, 9]))
        threading.Timer(0.2, hold.unlink).start()
        x[:1].set(np.array([0]))
        assert (total.item(), twice.tolist(), x.tolist()) == (9, [4, 6, 8], [0, 8, 9])
    """
    run_python(PRELUDE + code, **places)


def test_a_write_whose_compile_fails_stays_pending(places):
    code = """
        assert x.sum() == 6
        other = pg.to_gpu([5, 6])
        fail.touch()
        x[1:] *= 10
        pg.evaluate(total := x.sum())
        for read in (x.get, x[0].item, total.item, pg.synchronize):
            with pytest.raises(RuntimeError, match="failed"):
                read()
        assert other.sum() == 11
        fail.unlink()
        assert (total.item(), x.tolist()) == (51, [1, 20, 30])
    """
    run_python(PRELUDE + code, **places)


def test_a_failed_launch_goes_with_its_result(places):
    code = """
        fail.touch()
        pg.evaluate(y := x * 2)
        with pytest.raises(RuntimeError, match="failed"):
            y.get()
        del y
        pg.synchronize()
        x[:1].set(np.array([0]))
        assert x.tolist() == [0, 2, 3] and pg.stats()["bytes_in_use"] == x.nbytes
    """
    run_python(PRELUDE + code, **places)


def test_ctrl_c_ends_the_wait_and_loses_nothing(places):
    code = """
        hold.touch()
        x += 1
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            x.get()
        hold.unlink()
        assert x.tolist() == [2, 3, 4] and started() == 1
    """
    run_python(PRELUDE + code, **places)


def test_a_terminals_ctrl_c_spares_the_compiler(places):
    code = """
        os.setpgid(0, 0)
        signal.signal(signal.SIGINT, lambda *_: None)
        hold.touch()
        x += 1
        until(started)
        os.killpg(0, signal.SIGINT)
        hold.unlink()
        assert x.tolist() == [2, 3, 4] and started() == 1
    """
    run_python(PRELUDE + code, **places | {"PYGPURED_DEVICE": "cpu"})


@pytest.mark.parametrize(("size", "steps"), [(100_000, 40), (10, 2000)])
def test_a_long_loop_keeps_a_short_queue(places, size, steps):
    code = f"""
        hold.touch()
        threading.Timer(0.5, hold.unlink).start()
        x = pg.to_gpu(np.zeros({size}))
        for _ in range({steps}):
            pg.evaluate(x := x + 1)
        assert not hold.exists() and x.get().tolist() == [{steps}] * {size}
    """
    run_python(PRELUDE + code, **places, PYGPURED_MEMORY_LIMIT=2_500_000)


def test_work_on_shared_memory_is_never_left_in_the_queue(places):
    code = """
        x += 1
        seen = np.from_dlpack(x)
        assert seen.tolist() == [2, 3, 4]
        x *= 2
        assert seen.tolist() == [4, 6, 8]
        theirs = np.ones(3)
        pg.from_dlpack(theirs)[1:] = 5
        assert theirs.tolist() == [1, 5, 5]
    """
    run_python(PRELUDE + code, **places | {"PYGPURED_DEVICE": "cpu"})


def test_a_child_forked_during_a_compile_has_the_result(places):
    code = """
        x += 1
        if not (child := os.fork()):
            os._exit(int((x * 2).tolist() != [4, 6, 8]))
        assert os.waitpid(child, 0)[1] == 0 and x.tolist() == [2, 3, 4]
    """
    run_python(PRELUDE + code, **places | {"PYGPURED_DEVICE": "cpu"})


def test_an_exit_keeps_the_compile_in_hand(places):
    run_python(PRELUDE + "        x += 1\n        until(started)", **places)
    assert [entry.suffix for entry in places["PYGPURED_CACHE_DIR"].iterdir()] == [".kernel"]


def test_a_finalizer_can_compile_at_exit(places):
    code = """
        class Holder:
            def __del__(self):
                print(self.array.tolist())
        holder = Holder()
        holder.array = x + 1
    """
    assert run_python(PRELUDE + code, **places) == "[2, 3, 4]\n"


SLOW = """
        for k in range(2):
            hold.touch()
            threading.Timer(1.3, hold.unlink).start()
            (x * 2 if k else x + 2).get()
"""
NOTEBOOK = """
        import sys, types
        shell = types.SimpleNamespace(kernel=None, execution_count=1)
        sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: shell)
"""


@pytest.mark.once
@pytest.mark.parametrize(("setting", "lines"), [("terminal", 1), ("notebook", 1), ("pipe", 0)])
def test_a_long_wait_says_so_once_to_someone_who_watches(places, setting, lines):
    code = PRELUDE + NOTEBOOK * (setting == "notebook") + SLOW
    reader, writer = pty.openpty() if setting == "terminal" else os.pipe()
    environment = {**os.environ, **{name: str(value) for name, value in places.items()}}
    subprocess.run([sys.executable, *script(code)], env=environment, stderr=writer, check=True)
    os.write(writer, b"end")
    assert os.read(reader, 999).count(b"compiling") == lines
    os.close(reader)
    os.close(writer)
