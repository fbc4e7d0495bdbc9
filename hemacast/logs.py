"""The log: a JSON object a line, on standard error, with no patient data."""

import logging
import os
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson


def log_event(event: str, level: str = "info", **fields: Any) -> None:
    """Fields are ids, names of routes and tasks, and counts: never anything that was sent."""
    log_events([{"time": time.time(), "level": level, "event": event, **fields}])


def log_events(lines: list[dict[str, Any]]) -> None:
    if os.environ.get("HEMACAST_DEMO") == "True":  # Every process of the demo inherits it.
        text = "".join(_in_words(**line) for line in lines if line["level"] != "info")
    else:
        text = b"\n".join([*map(orjson.dumps, lines), b""]).decode()
    with suppress(OSError):  # A full disk or a closed pipe must not stop the service.
        sys.stderr.write(text)


def _in_words(time: float, level: str, event: str, **fields: Any) -> str:
    """A person reads the demo's output, and needs to hear only of what went wrong."""
    details = "".join(f", {name}: {value}" for name, value in fields.items())
    return f"{level.capitalize()}: {event}{details}\n"


def log_failure(event: str, error: BaseException, **fields: Any) -> None:
    log_event(event, "error", **fields, **_describe(error))


def _describe(error: BaseException) -> dict[str, Any]:
    """An exception's message can quote its input, so only its type and place are kept."""
    frames = traceback.extract_tb(error.__traceback__)
    stack = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
    return {"error": type(error).__name__, "stack": stack[-15:]}


class _LibraryLogs(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        # The template without its arguments, which may hold what was sent.
        template = str(record.msg).strip().partition("\n")[0]
        details = _describe(error) if error else {}
        log_event(template, record.levelname.lower(), logger=record.name, **details)


def capture_library_logs() -> None:
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryLogs()], force=True)
    logging.captureWarnings(True)
