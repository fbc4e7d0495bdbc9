"""Doing large work in a child process, under a cap on memory and time.

A small workbook can ask its parser for gigabytes, or crash it. The child also keeps long work off
the serving process's interpreter lock. Everything passes through sockets, never a file.
"""

import os
import pickle
import resource
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, TypeVar

import cloudpickle  # type: ignore[import-untyped]

from hemacast.errors import InvalidInput, Refusal, TooLarge
from hemacast.logs import capture_library_logs, log_failure
from hemacast.services.children import Child, child_process, prepare

_T = TypeVar("_T")

TABLE_READERS = "hemacast.intake.tables"

_MIB = 2**20
# What a file of any size may use, what each of its bytes adds, and the most.
_LEAST_MEMORY, _MEMORY_A_BYTE, _MOST_MEMORY = 400 * _MIB, 400, 4096 * _MIB
_LEAST_SECONDS, _SECONDS_A_MIB, _MOST_SECONDS = 30, 30, 600  # of processor time
_PATIENCE = 10  # times as long by the clock, since the child gives way to predictions
_OUT_OF_MEMORY = 12  # the child's exit code
# Rust aborts when an allocation fails, and the kernel kills when the machine has no more.
_NO_MEMORY_CODES = (_OUT_OF_MEMORY, -signal.SIGABRT, -signal.SIGKILL)
_NO_TIME_CODES = (-signal.SIGXCPU, -signal.SIGALRM)


class ChildFailed(Exception):
    def __init__(self, exit_code: int) -> None:
        self.exit_code = exit_code


def prepare_readers() -> None:
    """Spares the first `read_isolated` its wait for the readers' imports."""
    prepare(__name__, TABLE_READERS)


def read_isolated(
    file_bytes: int, read: Callable[..., _T], *arguments: Any, module: str = TABLE_READERS
) -> _T:
    """`run_isolated` for reading users' files. The caps grow with the files."""
    memory = min(_LEAST_MEMORY + _MEMORY_A_BYTE * file_bytes, _MOST_MEMORY)
    seconds = min(_LEAST_SECONDS + _SECONDS_A_MIB * file_bytes // _MIB, _MOST_SECONDS)
    try:
        return run_isolated(module, read, *arguments, memory=memory, seconds=seconds)
    except ChildFailed as failure:
        exit_code = failure.exit_code
    if exit_code in _NO_MEMORY_CODES:
        message = (
            f"Reading the file needs more than the {memory // _MIB:,} MiB of memory allowed for "
            "its size. A stray cell far below or to the right of the table does this: copy the "
            "table to a new sheet, or save it as CSV. Split a very large table."
        )
        raise TooLarge("table_too_large", message)
    if exit_code in _NO_TIME_CODES:
        message = f"Reading the file takes more than the {seconds} s allowed for its size."
        raise TooLarge("table_too_large", f"{message} Save it as CSV, or split it.")
    message = "The file made its reader fail. Save it again as .xlsx or CSV."
    raise InvalidInput("malformed_table", message)


def run_isolated(
    module: str,
    work: Callable[..., _T],
    *arguments: Any,
    memory: int = _MOST_MEMORY,
    seconds: int = _MOST_SECONDS,
) -> _T:
    """`work(*arguments)` or its refusal, all of which must pickle. Raises `ChildFailed`.

    `module` is one that the work needs, and is imported once for all children.
    """
    with stream_isolated(module, _once, work, arguments, memory=memory, seconds=seconds) as results:
        result: _T = next(results)
    return result


def _once(work: Callable[..., Any], arguments: tuple[Any, ...]) -> Iterator[Any]:
    yield work(*arguments)


@contextmanager
def stream_isolated(
    module: str,
    work: Callable[..., Iterator[_T]],
    *arguments: Any,
    memory: int = _MOST_MEMORY,
    seconds: int = _MOST_SECONDS,
) -> Iterator[Iterator[_T]]:
    """As `run_isolated`, for work that yields. It starts at once. Take no more than it yields."""

    def results(replies: BinaryIO) -> Iterator[_T]:
        while True:
            with _failing(child):
                result = pickle.load(replies)  # Other threads run meanwhile.
            if isinstance(result, Refusal):
                raise result
            yield result

    with child_process(_work_as_told, module) as child:
        with _failing(child), child.channel.makefile("wb") as orders:
            pickle.dump((memory, seconds), orders)
            cloudpickle.dump((work, arguments), orders)  # A task holds lambdas.
        with child.channel.makefile("rb") as replies:
            yield results(replies)


@contextmanager
def _failing(child: Child) -> Iterator[None]:
    try:
        yield
    except (ConnectionError, EOFError, pickle.UnpicklingError):
        with suppress(OSError):
            child.channel.shutdown(socket.SHUT_RDWR)
        raise ChildFailed(child.wait()) from None


def _work_as_told(channel: socket.socket) -> None:
    capture_library_logs()
    orders, replies = channel.makefile("rb"), channel.makefile("wb")
    memory, seconds = pickle.load(orders)
    _lower(resource.RLIMIT_CORE, 0)  # A core file would hold the patients.
    _lower(resource.RLIMIT_CPU, seconds)
    _lower(resource.RLIMIT_DATA, memory)
    signal.alarm(seconds * _PATIENCE)
    try:
        work, arguments = pickle.load(orders)
        for result in _until_refused(work, arguments):
            try:
                pickle.dump(result, replies, pickle.HIGHEST_PROTOCOL)
                replies.flush()
            except ConnectionError:
                return
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)
    except Exception as error:
        log_failure("reading_failed", error)
        raise


def _until_refused(work: Callable[..., Iterator[Any]], arguments: Any) -> Iterator[Any]:
    try:
        yield from work(*arguments)
    except Refusal as refusal:
        yield refusal


def _lower(kind: int, limit: int) -> None:
    _, hard = resource.getrlimit(kind)
    resource.setrlimit(kind, (limit if hard == resource.RLIM_INFINITY else min(limit, hard), hard))
