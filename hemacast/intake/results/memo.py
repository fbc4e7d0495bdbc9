"""Remembering what a sender's codes and units mean, since every message repeats the same few."""

from collections.abc import Callable
from typing import Any, TypeVar

_Value = TypeVar("_Value")

_ENTRIES = 4096
_LONGEST = 1000


class Memo(dict[tuple[Any, ...], _Value]):
    """`memo[a, b]` is `function(a, b)`. Unlike `lru_cache`, it holds on to no long arguments."""

    def __init__(self, function: Callable[..., _Value]) -> None:
        self._function = function

    def __missing__(self, arguments: tuple[Any, ...]) -> _Value:
        value = self._function(*arguments)
        if len(repr(arguments)) <= _LONGEST:
            if len(self) >= _ENTRIES:
                self.clear()
            self[arguments] = value
        return value
