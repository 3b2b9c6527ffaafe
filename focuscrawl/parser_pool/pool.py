"""Scheduling tasks on worker processes, with a blocking interface. `asyncio_pool` has the asynchronous one."""

import os
import select
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, cast, get_type_hints

from msgspec import DecodeError, msgpack

from focuscrawl.errors import FocusError
from focuscrawl.parser_pool.process import WorkerProcess, acquire_worker, release_worker
from focuscrawl.parser_pool.protocol import OUT_OF_MEMORY_EXIT_CODE, MessageType

MAX_WORKERS = 4

_TASKS_BEFORE_SCALING, _MAX_TASKS_PER_WORKER = 4, 16
_LOAD_WINDOW_SECONDS, _MAX_PARENT_LOAD = 2.0, 0.55
_LOOKAHEAD_ITEMS = 32


@dataclass(frozen=True, slots=True)
class ParseFailure:
    """`reason` has few distinct values, so it can be counted. `detail` is the message of an exception."""

    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return self.detail or self.reason


TIMEOUT = ParseFailure("the parser exceeded its time limit")
OUT_OF_MEMORY = ParseFailure("the parser exceeded its memory limit")
CRASH = ParseFailure("the parser crashed or ran out of memory")

_FAILURES_BY_EXIT_CODE = {-signal.SIGPROF: TIMEOUT, -signal.SIGALRM: TIMEOUT, OUT_OF_MEMORY_EXIT_CODE: OUT_OF_MEMORY}


@dataclass(slots=True)
class Task:
    argument: Any
    on_done: Callable[[Any], object]
    checkpoint: int | None = None
    item_limit: int | None = None


class ParserPool[Result]:
    """Calls `function(argument, *context)` in worker processes, under the limits of `parser_pool.worker`.

    `function` is defined at module level, and its return annotation is a type that msgspec can decode.
    `warm_up(*context)` runs in each worker before any limit applies. A pool belongs to one thread. It starts with
    one worker and adds more under load. Closed pools leave their workers for reuse, so a pool is cheap to create.
    """

    def __init__(
        self, function: Callable[..., Result], *context: object, warm_up: Callable[..., object] | None = None
    ) -> None:
        self._setup = function, context, warm_up
        self._decoder = _get_result_decoder(function)
        self._tasks_by_worker: dict[WorkerProcess, deque[Task]] = {}
        self._queue: deque[Task] = deque()
        self._cpu_count = os.process_cpu_count() or 1
        self._load_window_start = time.monotonic(), time.process_time()
        self._add_worker()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        # An interrupt may have arrived between two steps of the protocol.
        self.close(reuse_workers=error_type is None or issubclass(error_type, Exception | GeneratorExit))

    def close(self, *, reuse_workers: bool = True) -> None:
        """Unfinished tasks are dropped."""
        for worker in list(self._tasks_by_worker):
            if self._remove_worker(worker) or not reuse_workers:
                worker.stop()
            else:
                release_worker(worker)

    def call(self, argument: object) -> Result | ParseFailure:
        return self._wait_for(self._submit(argument))

    def map[Item](
        self,
        items: Iterable[Item],
        get_argument: Callable[[Item], object] = lambda item: item,
    ) -> Iterator[tuple[Item, Result | ParseFailure]]:
        """Yield each item with its result, in order, while workers run ahead.

        An exception from `items` or `get_argument` is raised after the results of the earlier items.
        """
        pending: deque[tuple[Item, list[Result | ParseFailure]]] = deque()
        remaining = ((item, get_argument(item)) for item in items)
        input_error: Exception | None = None
        while True:
            self._poll(timeout_ms=0)
            # Reading ahead pauses while a pipe is full, which bounds the memory that large items take.
            while not pending or (len(pending) < _LOOKAHEAD_ITEMS and self._can_accept_task()):
                try:
                    item, argument = next(remaining)
                except StopIteration:
                    break
                except Exception as error:  # noqa: BLE001 - raised below
                    input_error = error
                    break
                pending.append((item, self._submit(argument)))
            if not pending:
                break
            item, results = pending.popleft()
            yield item, self._wait_for(results)
        if input_error:
            raise input_error

    def _submit(self, argument: object) -> list[Result | ParseFailure]:
        """Return a list to which the result will be appended."""
        results: list[Result | ParseFailure] = []
        self._enqueue(Task(argument, results.append))
        return results

    def _wait_for(self, results: list[Result | ParseFailure]) -> Result | ParseFailure:
        while not results:
            self._poll(timeout_ms=None)
        return results[0]

    def _can_accept_task(self) -> bool:
        return not (self._queue or any(worker.send_buffer for worker in self._tasks_by_worker))

    def _poll(self, timeout_ms: int | None) -> None:
        poller = select.poll()
        for worker in self._tasks_by_worker:
            poller.register(worker.stdout, select.POLLIN)
            if worker.send_buffer:
                poller.register(worker.stdin, select.POLLOUT)
        ready = dict(poller.poll(timeout_ms))
        for worker in list(self._tasks_by_worker):
            if worker.stdin.fileno() in ready:
                worker.flush()
            if worker.stdout.fileno() in ready:
                self._receive(worker)

    def _enqueue(self, task: Task) -> None:
        self._queue.append(task)
        self._dispatch()

    def _dispatch(self) -> None:
        tasks_by_worker = self._tasks_by_worker
        ready = [worker for worker in tasks_by_worker if not worker.pending_setup_count]
        while self._queue and ready:
            worker = min(ready, key=lambda worker: len(tasks_by_worker[worker]))
            tasks = tasks_by_worker[worker]
            if len(tasks) >= _TASKS_BEFORE_SCALING and len(ready) == len(tasks_by_worker) and self._has_spare_cpu():
                self._add_worker()
            if len(tasks) >= _MAX_TASKS_PER_WORKER:
                return
            tasks.append(task := self._queue.popleft())
            worker.send(MessageType.TASK, (task.argument, task.item_limit))

    def _receive(self, worker: WorkerProcess) -> None:
        tasks = self._tasks_by_worker[worker]
        try:
            for message_type, payload in worker.receive():
                if message_type == MessageType.READY:
                    worker.pending_setup_count -= 1
                elif worker.pending_setup_count:
                    raise self._abort_startup(worker, ": ".join(msgpack.decode(payload)))
                elif message_type == MessageType.CHECKPOINT:
                    tasks[0].checkpoint = msgpack.decode(payload)
                else:
                    result = self._decode_result(message_type, payload)
                    tasks.popleft().on_done(result)
        except EOFError:
            self._replace_worker(worker)
        self._dispatch()

    def _decode_result(self, message_type: int, payload: bytearray) -> Result | ParseFailure:
        if message_type == MessageType.EXCEPTION:
            class_name, message = msgpack.decode(payload)
            return ParseFailure(f"{class_name} in the parser", message)
        try:
            return cast(Result, self._decoder.decode(payload))
        except DecodeError as error:
            return ParseFailure("the parser's result was malformed", str(error))

    def _replace_worker(self, worker: WorkerProcess) -> None:
        """Fail the task that an exited worker was running, or retry it up to its checkpoint. Requeue the others."""
        if worker.pending_setup_count:
            raise self._abort_startup(worker, "it exited")
        tasks = self._remove_worker(worker)
        failure = _FAILURES_BY_EXIT_CODE.get(worker.stop(), CRASH)
        if tasks and tasks[0].checkpoint and tasks[0].item_limit is None:
            tasks[0].item_limit = tasks[0].checkpoint
        elif tasks:
            tasks.popleft().on_done(failure)
        self._queue.extendleft(reversed(tasks))
        self._add_worker()

    def _abort_startup(self, worker: WorkerProcess, cause: str) -> FocusError:
        self._remove_worker(worker)
        worker.stop()
        return FocusError(f"A parser process failed to start ({cause}). Check memory and the installation.")

    def _has_spare_cpu(self) -> bool:
        """The parent needs a CPU of its own, unless it spends much of its time waiting for the workers."""
        worker_count = len(self._tasks_by_worker)
        if worker_count >= min(MAX_WORKERS, self._cpu_count):
            return False
        if worker_count + 1 < self._cpu_count:
            return True
        wall_start, cpu_start = self._load_window_start
        wall_seconds, cpu_seconds = time.monotonic() - wall_start, time.process_time() - cpu_start
        if wall_seconds < _LOAD_WINDOW_SECONDS:
            return False
        self._load_window_start = time.monotonic(), time.process_time()
        return cpu_seconds < _MAX_PARENT_LOAD * wall_seconds

    def _add_worker(self) -> WorkerProcess:
        worker = acquire_worker(self._setup)
        self._tasks_by_worker[worker] = deque()
        return worker

    def _remove_worker(self, worker: WorkerProcess) -> deque[Task]:
        return self._tasks_by_worker.pop(worker)


@cache
def _get_result_decoder(function: Callable[..., object]) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(get_type_hints(function)["return"])
