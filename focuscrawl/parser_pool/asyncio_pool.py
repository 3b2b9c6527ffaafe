"""The parser pool, driven by the running event loop."""

import asyncio
from collections import deque

from focuscrawl.errors import FocusError
from focuscrawl.parser_pool.pool import ParseFailure, ParserPool, Task
from focuscrawl.parser_pool.process import WorkerProcess


class AsyncParserPool[Result](ParserPool[Result]):
    """Create, use and close it inside the event loop."""

    _error: FocusError | None = None

    async def call_async(self, argument: object) -> Result | ParseFailure:
        """Raises FocusError if a worker cannot be started, or if the pool is closed first."""
        future: asyncio.Future[Result | ParseFailure | FocusError] = asyncio.get_running_loop().create_future()
        if self._error:
            raise self._error

        def set_result(result: Result | ParseFailure | FocusError) -> None:
            if not future.cancelled():
                future.set_result(result)

        self._enqueue(Task(argument, set_result))
        if isinstance(result := await future, FocusError):
            raise result
        return result

    def close(self, *, reuse_workers: bool = True) -> None:
        self._error = self._error or FocusError("The parser pool is closed.")
        for tasks in (self._queue, *self._tasks_by_worker.values()):
            for task in tasks:
                task.on_done(self._error)
        self._queue.clear()
        super().close(reuse_workers=reuse_workers)

    def _on_readable(self, worker: WorkerProcess) -> None:
        try:
            self._receive(worker)
        except FocusError as error:  # The event loop would only log it, and the callers would wait forever.
            self._error = error
            self.close()

    def _on_writable(self, worker: WorkerProcess) -> None:
        worker.flush()
        if not worker.send_buffer:
            asyncio.get_running_loop().remove_writer(worker.stdin)

    def _dispatch(self) -> None:
        super()._dispatch()
        for worker in self._tasks_by_worker:
            self._watch_send_buffer(worker)

    def _add_worker(self) -> WorkerProcess:
        worker = super()._add_worker()
        asyncio.get_running_loop().add_reader(worker.stdout, self._on_readable, worker)
        self._watch_send_buffer(worker)
        return worker

    def _remove_worker(self, worker: WorkerProcess) -> deque[Task]:
        loop = asyncio.get_running_loop()
        loop.remove_reader(worker.stdout)
        loop.remove_writer(worker.stdin)
        return super()._remove_worker(worker)

    def _watch_send_buffer(self, worker: WorkerProcess) -> None:
        if worker.send_buffer:
            asyncio.get_running_loop().add_writer(worker.stdin, self._on_writable, worker)
