"""The line in which one process's threads wait to write to SQLite.

SQLite keeps no line. A writer that finds it busy sleeps, for up to 100 ms at a time, and loses
every time to one that writes again at once.
"""

import threading
from collections import deque


class Writers:
    """A lock that goes to whoever has waited longest."""

    def __init__(self) -> None:
        self._changing = threading.Lock()
        self._line: deque[threading.Lock] = deque()  # The first is writing.

    def __len__(self) -> int:
        return len(self._line)

    def enter(self, seconds: float) -> bool:
        """False if the turn did not come in time. Otherwise `leave` must follow."""
        turn = threading.Lock()
        turn.acquire()
        with self._changing:
            self._line.append(turn)
            if len(self._line) == 1:
                return True
        has_come = False
        try:
            has_come = turn.acquire(timeout=seconds)
        finally:
            if not has_come:
                self._give_up(turn)
        return has_come

    def leave(self) -> None:
        self._give_up(self._line[0])

    def _give_up(self, turn: threading.Lock) -> None:
        with self._changing:
            was_first = self._line[0] is turn
            self._line.remove(turn)
            if was_first and self._line:
                self._line[0].release()
