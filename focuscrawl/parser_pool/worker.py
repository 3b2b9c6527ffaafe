"""The main loop of a worker process, and the limits on each task.

`restart_limits` and `iterate_with_checkpoints` are for parsers. Outside a worker they have no effect.
"""

import fcntl
import gc
import os
import pickle
import resource
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import msgpack

from focuscrawl.parser_pool.protocol import HEADER, OUT_OF_MEMORY_EXIT_CODE, MessageType, encode_message

# Each limit is a base, plus an allowance proportional to the input size.
BASE_CPU_SECONDS, CPU_SECONDS_PER_MIB = 10, 2
BASE_MEMORY_BYTES, MEMORY_BYTES_PER_INPUT_BYTE = 2**30, 32
# The CPU limit is independent of the machine's load. The wall-clock limit catches a task that blocks.
WALL_CLOCK_FACTOR = 3

_worker: _Worker | None = None


def restart_limits(input_bytes: int) -> None:
    """Restart the task's limits for a stage that processes `input_bytes`, such as the output of decompression."""
    if _worker:
        _worker.start_limits(input_bytes)


def iterate_with_checkpoints(item_count: int) -> Iterator[int]:
    """Yield the indexes below `item_count`, restarting the timeout for each. Call it at most once in a task.

    If the worker dies on an index after the first, the pool runs the task again, and iteration stops before that index.
    """
    for index in range(item_count):
        if _worker and index:
            if index == _worker.item_limit:
                return
            _worker.send_checkpoint(index)
        yield index


class _Worker:
    def __init__(self) -> None:
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # Anything that a library prints would corrupt the responses.
        self._inherited_memory_limits = resource.getrlimit(resource.RLIMIT_DATA)
        self._setup_memory_bytes = self._input_bytes = 0
        self._function: Callable[..., object]
        self._context: tuple[Any, ...] = ()
        self.item_limit: int | None = None

    def serve(self) -> None:
        requests = sys.stdin.buffer
        while len(header := requests.read(HEADER.size)) == HEADER.size:
            message_type, size = HEADER.unpack(header)
            handle = self._set_up if message_type == MessageType.SETUP else self._run_task
            try:
                response = handle(pickle.loads(requests.read(size)), size)
            except MemoryError:  # Native libraries may be left in an inconsistent state.
                os._exit(OUT_OF_MEMORY_EXIT_CODE)
            except BaseException as error:  # noqa: BLE001 - a panic in a Rust parser is no Exception
                description = type(error).__name__, str(error).encode(errors="replace").decode()
                response = encode_message(MessageType.EXCEPTION, msgpack.encode(description))
            resource.setrlimit(resource.RLIMIT_DATA, self._inherited_memory_limits)
            self._send(response)

    def start_limits(self, input_bytes: int) -> None:
        self._input_bytes = input_bytes
        _set_timers(BASE_CPU_SECONDS + CPU_SECONDS_PER_MIB * input_bytes / 2**20)
        memory_bytes = self._setup_memory_bytes + BASE_MEMORY_BYTES + MEMORY_BYTES_PER_INPUT_BYTE * input_bytes
        with suppress(ValueError):  # The hard limit is lower, or the system supports no limit.
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, self._inherited_memory_limits[1]))

    def send_checkpoint(self, completed_count: int) -> None:
        self._send(encode_message(MessageType.CHECKPOINT, msgpack.encode(completed_count)))
        self.start_limits(self._input_bytes)

    def _set_up(self, request: Any, _size: int) -> bytes:
        self._function, self._context, warm_up = request
        if warm_up:
            warm_up(*self._context)
        if not gc.get_freeze_count():  # Only once, since frozen objects of earlier contexts are never collected.
            gc.freeze()
        with suppress(OSError):  # Linux only, as is the enforcement of RLIMIT_DATA.
            self._setup_memory_bytes = int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
        return encode_message(MessageType.READY)

    def _run_task(self, request: Any, size: int) -> bytes:
        argument, self.item_limit = request
        self.start_limits(size)
        return encode_message(MessageType.RESULT, msgpack.encode(self._function(argument, *self._context)))

    def _send(self, message: bytes) -> None:
        _set_timers(0)  # The write blocks for as long as the parent does not read.
        self._output.write(message)
        self._output.flush()


def _set_timers(cpu_seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    signal.setitimer(signal.ITIMER_REAL, WALL_CLOCK_FACTOR * cpu_seconds)


def main() -> None:
    """`sys.argv[1]` is the read end of a pipe that only the parent holds open, and never writes to."""
    global _worker
    # Their default action terminates the process, even inside native code.
    fatal_signals = signal.SIGPIPE, signal.SIGALRM, signal.SIGPROF, signal.SIGIO
    for signal_number in fatal_signals:
        signal.signal(signal_number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, fatal_signals)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The parent's death closes the pipe, which raises SIGIO. macOS ignores it: there a busy worker ends with its task.
    parent_pipe = int(sys.argv[1])
    fcntl.fcntl(parent_pipe, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(parent_pipe, fcntl.F_SETFL, os.O_ASYNC)
    gc.set_threshold(50_000)
    _worker = _Worker()
    _worker.serve()
