"""A bounded queue in which callers take turns, so that a busy one cannot hold the others up."""

from collections import deque
from typing import Generic, TypeVar

from hemacast.errors import Unavailable

Item = TypeVar("Item")


class FairQueue(Generic[Item]):
    """A caller's items keep their order. No caller may fill more than half of the room left."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._length = 0
        self._held: dict[str, int] = {}
        self._lines: dict[str, deque[tuple[Item, int]]] = {}  # in the order of their turns

    def __len__(self) -> int:
        return self._length

    def put(self, caller: str, item: Item, size: int = 1) -> None:
        held = self._held.get(caller, 0) + size
        if held > self._room - size:
            message = "Too many requests are waiting, so nothing was done. Try again."
            raise Unavailable("overloaded", message)
        if caller not in self._lines:
            self._lines[caller] = deque()
        self._lines[caller].append((item, size))
        self._held[caller] = held
        self._room -= size
        self._length += 1

    def take(self) -> Item:
        caller = next(iter(self._lines))
        line = self._lines.pop(caller)
        item, size = line.popleft()
        self._held[caller] -= size
        self._room += size
        self._length -= 1
        if line:
            self._lines[caller] = line
        else:
            del self._held[caller]
        return item
