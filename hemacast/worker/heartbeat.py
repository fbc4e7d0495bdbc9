"""Keeps a running job's claim alive and its progress current."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from hemacast.models.errors import Unavailable
from hemacast.store import jobs
from hemacast.store.database import Database

_INTERVAL_SECONDS = 0.5


class Stopped(Exception):
    """The job was cancelled, or now belongs to another runner."""


@contextmanager
def beating(
    database: Database, claim: jobs.Claim, show: Callable[[float], None]
) -> Iterator[Callable[[float], None]]:
    """Yields the function that training reports to; it raises `Stopped` once the claim is gone."""
    progress = 0.0
    over = threading.Event()

    def report(share: float) -> None:
        nonlocal progress
        if over.is_set():
            raise Stopped
        progress = max(progress, min(share, 0.99))

    def beat() -> None:
        while not over.wait(_INTERVAL_SECONDS):
            show(progress)
            with suppress(Unavailable), database.write() as connection:
                if not jobs.heartbeat(connection, claim, progress):
                    over.set()

    thread = threading.Thread(target=beat, name="heartbeat", daemon=True)
    thread.start()
    try:
        yield report
    finally:
        over.set()
        thread.join()
