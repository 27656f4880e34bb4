"""A process that runs one library, so that a crash or a hang loses one figure and not the run.

This module imports no build of pygpured, since the new process must first choose one.
"""

import importlib
import multiprocessing
import sys
import traceback
from multiprocessing.connection import Connection
from typing import Any

START_SECONDS = 120  # a peer in CUDA C++ is compiled at its start
LONGEST_MESSAGE = 500


class WorkerError(Exception):
    pass


class WorkerLost(WorkerError):
    """The process crashed, or was ended because it did not answer in time."""


def _serve(pipe: Connection, build: str | None, arguments: tuple[Any, ...]) -> None:
    if build:
        sys.path.insert(0, build)
        importlib.import_module("pygpured")
        del sys.path[0]
    timer = importlib.import_module("benchmarks.timing").Timer(*arguments)
    pipe.send((None, timer.version()))
    while True:
        request = pipe.recv()
        try:
            reply = None, getattr(timer, request[0])(*request[1:])
        except Exception as error:
            reply = "".join(traceback.format_exception_only(error)).strip()[:LONGEST_MESSAGE], None
        pipe.send(reply)


class Worker:
    """The parent's handle on a `timing.Timer` in another process, which starts at first use."""

    def __init__(self, build: str | None, arguments: tuple[Any, ...], patience: float) -> None:
        self.build, self.arguments, self.patience = build, arguments, patience
        self.process: Any = None
        self.version: str | None = None
        self.cannot_start = False

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(
            target=_serve, args=(theirs, self.build, self.arguments), daemon=True
        )
        self.process.start()
        theirs.close()
        self.cannot_start = True
        self.version = self._exchange(None, START_SECONDS)
        self.cannot_start = False

    def _exchange(self, request: tuple[Any, ...] | None, patience: float) -> Any:
        try:
            if request:
                self.pipe.send(request)
            if not self.pipe.poll(patience):
                raise TimeoutError(f"no answer in {patience:g} s")
            error, reply = self.pipe.recv()
        except (EOFError, OSError) as cause:
            self.stop()
            raise WorkerLost(str(cause) or "its process ended") from cause
        if error:
            raise WorkerError(error)
        return reply

    def ask(self, method: str, *arguments: Any) -> Any:
        if self.cannot_start:
            raise WorkerLost("its process did not start")
        if self.process is None:
            self._start()
        return self._exchange((method, *arguments), self.patience)

    def end_task(self) -> None:
        """Frees the task's memory. A process that can no longer use the device is replaced."""
        if self.process is not None:
            try:
                self.ask("end")
                self.ask("probe")
            except WorkerError:
                self.stop()

    def stop(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.pipe.close()
            self.process = None
