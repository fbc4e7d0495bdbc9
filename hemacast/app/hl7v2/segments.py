"""Writing HL7 v2.5.1 segments."""

import os
from datetime import UTC, datetime
from functools import lru_cache
from itertools import repeat
from time import time as seconds_now

from hemacast.intake.hl7v2.message import escaped
from hemacast.intake.hl7v2.observations import OWN_SYSTEM

NO_NAME = "^^^^^^U"  # PID-5 is required, and no name is kept


def segment(name: str, fields: dict[int, str]) -> str:
    first = 2 if name == "MSH" else 1
    return "|".join([name, *map(fields.get, range(first, max(fields) + 1), repeat(""))])


def header(kind: str, fields: dict[int, str]) -> str:
    own = {2: "^~\\&", 3: "HEMACAST", 7: stamp(), 9: kind, 10: os.urandom(10).hex()}
    return segment("MSH", own | {12: "2.5.1", 18: "UNICODE UTF-8"} | fields)


def coded(code: str, words: str) -> str:
    return f"{escaped(code)}^{escaped(words)}^{OWN_SYSTEM}"


def stamp(time: datetime | None = None) -> str:
    return f"{time:%Y%m%d%H%M%S%z}" if time else _stamp_of_second(int(seconds_now()))


@lru_cache(1)
def _stamp_of_second(second: int) -> str:
    return stamp(datetime.fromtimestamp(second, UTC))


def message_of(segments: list[str]) -> str:
    return "\r".join([*segments, ""])
