"""Child processes that start in milliseconds, as forks of one that has done the importing.

The serving process cannot fork them itself, since it has threads and open databases. The standard
library's fork server would import from the working directory, and open a socket in TMPDIR.
"""

import atexit
import gc
import importlib
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

_ORDER_BYTES = 512
_NICENESS = 10  # Predictions come first.


class Child(NamedTuple):
    channel: socket.socket
    ending: socket.socket

    def wait(self) -> int:
        """Its exit code, or its signal as a negative number."""
        return int(self.ending.recv(16) or 1)


class _Parent:
    """The process that forks the children. It starts on first use, and ends when this one does."""

    def __init__(self) -> None:
        self._ordering = threading.Lock()
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        atexit.register(self._stop)

    def order(self, names: list[str], descriptors: list[int]) -> None:
        order = " ".join(names).encode().ljust(_ORDER_BYTES)
        with self._ordering:
            if not self._running or self._running[0].poll() is not None:
                self._stop()
                self._running = self._start()
            socket.send_fds(self._running[1], [order], descriptors)

    def _start(self) -> tuple[subprocess.Popen[bytes], socket.socket]:
        # With -P and our own search path, it imports the very modules that we did.
        command = [sys.executable, "-P", "-m", __name__]
        own = {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
        environment = os.environ | own
        environment.pop("PROMETHEUS_MULTIPROC_DIR", None)  # Each child would leave files there.
        ours, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=environment,
                process_group=0,
            )
        return process, ours

    def _stop(self) -> None:
        if self._running:
            process, orders = self._running
            orders.close()
            with suppress(ProcessLookupError, PermissionError):
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()


_PARENT = _Parent()


def prepare(*modules: str) -> None:
    """Have these imported meanwhile, for a child that will be needed soon."""
    _PARENT.order(list(modules), [])


@contextmanager
def child_process(main: Callable[[socket.socket], None], *modules: str) -> Iterator[Child]:
    """A child that runs `main` on the channel's other end, with these modules imported."""
    (channel, its_channel), (ending, its_ending) = socket.socketpair(), socket.socketpair()
    with channel, ending:
        with its_channel, its_ending:
            given = [its_channel.fileno(), its_ending.fileno(), 2]
            _PARENT.order([f"{main.__module__}:{main.__name__}", *modules], given)
        yield Child(channel, ending)


def _serve(orders: socket.socket) -> None:
    # By a pipe that only the child holds open: its process id, and where to report its end.
    running: dict[int, tuple[int, int]] = {}
    while True:
        ready, _, _ = select.select([orders.fileno(), *running], [], [])
        for alive in running.keys() & ready:
            pid, ending = running.pop(alive)
            with suppress(OSError):
                os.write(ending, b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            os.close(ending)
            os.close(alive)
        if orders.fileno() not in ready:
            continue
        order, given, _, _ = socket.recv_fds(orders, _ORDER_BYTES, 3)
        if not order:
            os.killpg(0, signal.SIGKILL)  # Nobody waits for the children any more.
        names = [name.partition(":") for name in order.decode().split()]
        modules = [importlib.import_module(module) for module, _, _ in names]
        if given:
            channel, ending, log = given
            alive, held = os.pipe()
            if not (pid := os.fork()):
                _run(getattr(modules[0], names[0][2]), channel, log)
            running[alive] = pid, ending
            for descriptor in (channel, log, held):
                os.close(descriptor)


def _run(main: Callable[[socket.socket], None], channel: int, log: int) -> None:
    code = 1
    try:
        # A parser's last words can quote the file, so only our own log reaches standard error.
        sys.stderr = os.fdopen(log, "w", buffering=1)
        for unused in (0, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), unused)
        main(socket.socket(fileno=channel))
        code = 0
    finally:
        os._exit(code)  # Freeing millions of cells one by one would keep the caller waiting.


if __name__ == "__main__":
    os.nice(_NICENESS)
    gc.disable()  # Rows hold no cycles, and scanning them again and again doubles the time.
    _serve(socket.socket(fileno=0))
