"""Row ids: version 7 UUIDs, which sort by time and keep inserts at the end of an index."""

import os
import time


def new_ids(count: int) -> list[str]:
    milliseconds, nanoseconds = divmod(time.time_ns(), 1_000_000)
    clock = f"{milliseconds:012x}"
    prefix = f"{clock[:8]}-{clock[8:]}-7{nanoseconds * 4096 // 1_000_000:03x}-8"
    noise = os.urandom(8 * count).hex()
    starts = range(0, 16 * count, 16)
    return sorted(f"{prefix}{noise[i : i + 3]}-{noise[i + 3 : i + 15]}" for i in starts)


def new_id() -> str:
    return new_ids(1)[0]
