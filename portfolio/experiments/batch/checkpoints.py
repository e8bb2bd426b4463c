"""Brings the records of distant solves home while they run, so that a kill loses little."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

#: A record is sent every second, or as often as this rate allows. All pass through the scheduler.
_BYTES_PER_SECOND = 2_000_000


class CheckpointQueue:
    """A queue on a dask scheduler. Whatever does not fit into it is dropped."""

    def __init__(self, client: Any, room: int) -> None:
        from distributed import Queue

        self._queue = Queue(client=client, maxsize=room)
        self._next = 0.0

    def send(self, key: str, record: Path) -> None:
        """Queue a copy of the record, if one is due. A worker calls this between two saves."""
        if time.monotonic() >= self._next:
            data = record.read_bytes()
            with suppress(Exception):
                self._queue.put([key, data], timeout=0.1)
            self._next = time.monotonic() + max(1.0, len(data) / _BYTES_PER_SECOND)

    def arrivals(self) -> Iterator[tuple[str, bytes]]:
        with suppress(Exception):  # a lost scheduler is for the worker pool to report
            yield from self._queue.get(batch=True)

    def close(self) -> None:
        with suppress(Exception):
            self._queue.close()
