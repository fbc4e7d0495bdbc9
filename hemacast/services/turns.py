"""Turns at work that is too large for everyone to do at once."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from hemacast.errors import Unavailable


class Turns:
    """A caller has one turn at a time, so nobody waits for two turns of anybody else.

    `places` are for those who wait or have a turn. A caller may take half of what others leave.
    """

    def __init__(self, at_once: int, places: int) -> None:
        self._places = places
        self._taken: Counter[str] = Counter()
        self._own: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._shared = asyncio.Semaphore(at_once)

    @asynccontextmanager
    async def turn(self, caller: str) -> AsyncIterator[None]:
        if self._taken[caller] >= self._places - self._taken.total():
            message = "Too much large work is waiting, so nothing was done. Try again."
            raise Unavailable("overloaded", message)
        self._taken[caller] += 1
        try:
            async with self._own[caller], self._shared:
                yield
        finally:
            self._taken[caller] -= 1
            if not self._taken[caller]:
                del self._taken[caller], self._own[caller]
