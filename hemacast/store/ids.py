"""Row ids: version 7 UUIDs, which sort by time and keep inserts at the end of an index."""

from collections.abc import Iterator
from datetime import datetime

from uuid_utils import uuid7


def new_id() -> str:
    return str(uuid7())


def numbered_ids(new: str, start: int) -> Iterator[str]:
    """Ids that rise from the `start`th, made from a new one. Processes can share the range."""
    return (f"{new[:-5]}{number:05x}" for number in range(start, 16**5))


def first_id_at(time: datetime) -> str:
    """Sorts after every id made before this time, and before all others."""
    digits = f"{max(0, int(time.timestamp() * 1000)):012x}"
    return f"{digits[:8]}-{digits[8:]}"
