"""The worker that `serve` runs when no broker is configured."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hemacast.logs import log_event

_GRACE_SECONDS = 5


@contextmanager
def embedded_worker() -> Iterator[None]:
    """Restarts the worker if it dies, and leaves none of its processes behind."""
    stopping = threading.Event()
    supervisor = threading.Thread(target=_supervise, args=[stopping], name="worker supervisor")
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()


def _supervise(stopping: threading.Event) -> None:
    command = [sys.executable, "-m", "hemacast", "worker", "--embedded"]
    while not stopping.is_set():
        # Ctrl-C reaches its group only through here. A new session would escape its niceness.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0
        ) as worker:
            while worker.poll() is None and not stopping.wait(0.2):
                pass
            with suppress(subprocess.TimeoutExpired):
                worker.communicate(timeout=_GRACE_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(worker.pid, signal.SIGKILL)
        if not stopping.wait(1):
            log_event("worker_restarting", "warning", exit_code=worker.returncode)
