"""Putting the feed's new assessments in the place of stale ones, here and at their receiver."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from hemacast.store import outbox, outcomes, predictions, tallies
from hemacast.store.patients import PatientRecord
from hemacast.store.predictions import WITHDRAWN, PredictionRow
from hemacast.store.standing import Source, Standing


class Wanted(NamedTuple):
    row: PredictionRow
    record: PatientRecord
    source: Source


Change = tuple[Standing | None, Wanted | None]  # what goes, and what takes its place


def store_changes(connection: sa.Connection, changes: Sequence[Change]) -> tallies.Counts:
    """Gives the counts of the new results."""
    rows: list[tuple[PredictionRow, PatientRecord | None]] = []
    to_send: list[tuple[str, outbox.Status]] = []
    successors: dict[str, str] = {}
    for old, new in changes:
        was = old and old.source
        # A receiver takes a correction only under the same patient and order.
        corrects = bool(
            was and new and was.is_sent and new.source.is_sent and was[:3] == new.source[:3]
        )
        if old:
            successors[old.id] = new.row.id if new else WITHDRAWN
        if old and was and was.is_sent and not corrects:
            to_send.append((old.id, "withdrawn"))
        if new:
            source = new.source._replace(replaces=old.id) if old and corrects else new.source
            rows.append((new.row._replace(source=source.to_bytes()), new.record))
            to_send += [(new.row.id, "corrected" if corrects else "new")] if source.is_sent else []
    predictions.add_predictions(connection, rows)
    for old_id, successor in successors.items():
        predictions.supersede(connection, old_id, successor)
    for old_id in outcomes.kept_with(connection, successors):
        if successors[old_id] != WITHDRAWN:
            outcomes.hand_over(connection, old_id, successors[old_id])
    outbox.enqueue(connection, to_send)
    counts = Counter([(row.task, "result", row.result) for row, _ in rows])
    tallies.add_counts(connection, counts)
    return counts


def paired(stale: list[Standing], wanted: Sequence[Wanted]) -> Iterator[Change]:
    """Of one patient and task. Each new assessment replaces the one for the same collection, or
    else the only other one."""
    stale, unpaired = list(stale), []
    for new in wanted:
        if old := next((one for one in stale if one.collected_at == new.row.collected_at), None):
            stale.remove(old)
            yield old, new
        else:
            unpaired.append(new)
    if len(stale) == len(unpaired) == 1:
        yield stale[0], unpaired[0]
        return
    yield from ((old, None) for old in stale)
    yield from ((None, new) for new in unpaired)
