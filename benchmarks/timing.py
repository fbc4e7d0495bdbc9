"""Wall-clock timing."""

import statistics
import time
from collections.abc import Callable


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_ms(work: Callable[[], object], repeats: int = 5) -> str:
    return f"{1000 * statistics.median(seconds(work) for _ in range(repeats)):,.1f}"
