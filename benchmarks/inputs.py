"""Synthetic tables and messages of any size, quickly made."""

import itertools
from functools import cache

import numpy as np

from tests.support import messages
from tests.support.synthetic import SURVIVAL, cohort_csv

_DRAWN = 20_000
_NUMBERS = itertools.count()


@cache
def _drawn() -> list[bytes]:
    return cohort_csv(SURVIVAL, _DRAWN).splitlines()


def cohort_table(rows: int, note_bytes: int = 0) -> bytes:
    """Rows are drawn once and reused, each time with another first value, so no two are alike."""
    header, *drawn = _drawn()
    parts = [row.partition(b",") for row in drawn]
    note = b"," + b"n" * (note_bytes - 1) if note_bytes else b""
    lines = (
        b"P-%d,%.8g,%b%b" % (n, float(first) * (1 + n // _DRAWN / 1e4), rest, note)
        for n, (first, _, rest) in zip(range(rows), itertools.cycle(parts), strict=False)
    )
    return b"\n".join([b"patient_id," + header + b",note" * bool(note), *lines])


def outcome_table(rows: int) -> bytes:
    random = np.random.default_rng(0)
    known = zip(*random.integers([1, 0], [120, 2], (rows, 2)).T.tolist(), strict=True)
    lines = (b"P-%d,%d,%d" % (n, *outcome) for n, outcome in enumerate(known))
    return b"\n".join([b"patient_id,follow_up (months),died", *lines])


def _days(count: int) -> list[str]:
    return (np.datetime64("2025-03-10") - np.arange(count)).astype(str).tolist()


def observations(counts: int) -> list[dict]:
    """A blood count on each day."""
    return [one for day in _days(counts) for one in messages.observations(when=f"{day}T08:30:00Z")]


def oru(orders: int, others: int = 0, note_bytes: int = 0, patient: str = "") -> str:
    """By default a new patient's. Each order has a blood count, and `others` that no task needs."""
    number, segments = next(_NUMBERS), []
    results = [f"OBX|1|NM|X{n}^{'n' * note_bytes}^L||1|mg/dL|||||F" for n in range(others)]
    for day in _days(orders):
        request = messages.obr(f"F{number}-{day}", f"{day.replace('-', '')}083000")
        segments += [request, *messages.obxs(), *results]
    pid = messages.PID.replace("A-1042", patient or f"H-{number}")
    return messages.oru(*segments[1:], pid=pid, request=segments[0]).replace("|M1|", f"|M{number}|")
