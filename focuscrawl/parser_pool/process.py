"""The parent's handle on a worker process, and the idle workers that pools reuse.

Workers are started with `subprocess`: `multiprocessing` would import the user's `__main__` again.
"""

import atexit
import fcntl
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from io import FileIO
from typing import Any, cast
from weakref import WeakSet

from focuscrawl.errors import FocusError
from focuscrawl.parser_pool.protocol import HEADER, MessageType, encode_message

MAX_IDLE_WORKERS = 2

_PIPE_BYTES = 2**20
_WORKER_SCRIPT = "from focuscrawl.parser_pool.worker import main; main()"

_all_workers: WeakSet[WorkerProcess] = WeakSet()
_idle_workers: list[WorkerProcess] = []
_idle_lock = threading.RLock()


class WorkerProcess:
    """No method but `stop` blocks. Call `flush` when `stdin` is writable, and `receive` when `stdout` is readable."""

    def __init__(self) -> None:
        read_end, write_end = os.pipe()
        self._parent_pipe = FileIO(write_end, "w")
        environment = os.environ | {
            # The parent's import path, less the working directory of an interactive session.
            "PYTHONPATH": os.pathsep.join(str(entry) for entry in sys.path if entry),
            # NumPy would reserve memory for a thread on every core.
            "OPENBLAS_NUM_THREADS": "1",
        }
        with FileIO(read_end):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _WORKER_SCRIPT, str(read_end)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pass_fds=[read_end],
                start_new_session=True,  # Ctrl-C is for the parent.
                env=environment,
            )
        self.stdin, self.stdout = cast(FileIO, self._process.stdin), cast(FileIO, self._process.stdout)
        for pipe in (self.stdin, self.stdout):
            os.set_blocking(pipe.fileno(), False)
            # Larger pipes let the worker run ahead while the parent is busy. Only Linux allows them.
            with suppress(AttributeError, OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self.setup: tuple[Any, ...] = ()
        self.pending_setup_count = 0
        self.send_buffer, self._receive_buffer = bytearray(), bytearray()
        _all_workers.add(self)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message_type: MessageType, request: object) -> None:
        self.send_buffer += encode_message(message_type, pickle.dumps(request))
        self.flush()

    def flush(self) -> None:
        try:
            del self.send_buffer[: self.stdin.write(self.send_buffer) or 0]
        except BrokenPipeError:  # `receive` reports the exit.
            self.send_buffer.clear()

    def receive(self) -> Iterator[tuple[int, bytearray]]:
        """Yield the type and payload of each complete message. Raises EOFError once the process has exited."""
        data = self.stdout.read(_PIPE_BYTES)
        if data == b"":
            raise EOFError
        buffer = self._receive_buffer
        buffer += data or b""
        while len(buffer) >= HEADER.size:
            message_type, size = HEADER.unpack_from(buffer)
            if len(buffer) < (end := HEADER.size + size):
                return
            payload = buffer[HEADER.size : end]
            del buffer[:end]
            yield message_type, payload

    def stop(self) -> int:
        """Kill the process if it is running, and return its exit code."""
        self._process.kill()
        exit_code = self._process.wait()
        self.close_pipes()
        return exit_code

    def close_pipes(self) -> None:
        for pipe in (self.stdin, self.stdout, self._parent_pipe):
            pipe.close()


def acquire_worker(setup: tuple[Any, ...]) -> WorkerProcess:
    """Return a worker that has been sent `setup`: an idle one if possible, and preferably one that has it already."""
    worker = _pop_idle_worker(setup)
    try:
        worker = worker or WorkerProcess()
    except OSError as error:
        raise FocusError(f"Cannot start a parser process: {error.strerror}. Check memory and process limits.") from None
    if worker.setup != setup:
        worker.send(MessageType.SETUP, setup)
        worker.setup = setup
        worker.pending_setup_count += 1
    return worker


def release_worker(worker: WorkerProcess) -> None:
    """Keep a worker that has no task for reuse."""
    with _idle_lock:
        _idle_workers.append(worker)
        if len(_idle_workers) > MAX_IDLE_WORKERS:
            _idle_workers.pop(0).stop()


def prestart_worker(module_name: str) -> None:
    """Unless a worker is idle, start one that imports `module_name` while the caller does other work."""
    if not _idle_workers:
        release_worker(acquire_worker((None, (module_name,), import_module)))


@atexit.register
def stop_idle_workers() -> None:
    with _idle_lock:
        while _idle_workers:
            _idle_workers.pop().stop()


def _pop_idle_worker(setup: tuple[Any, ...]) -> WorkerProcess | None:
    with _idle_lock:
        while _idle_workers:
            worker = next((worker for worker in _idle_workers if worker.setup == setup), _idle_workers[-1])
            _idle_workers.remove(worker)
            if worker.is_alive:
                return worker
            worker.stop()
    return None


def _reset_after_fork() -> None:
    """A forked child must not share its parent's workers, or keep them alive."""
    global _idle_lock
    _idle_lock = threading.RLock()
    for worker in _all_workers:
        worker.close_pipes()
    _idle_workers.clear()


os.register_at_fork(after_in_child=_reset_after_fork)
