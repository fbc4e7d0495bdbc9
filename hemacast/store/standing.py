"""The feed's predictions that stand, and the orders that they are about."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple, Self

import orjson
import sqlalchemy as sa

from hemacast.store.patients import PatientRecord
from hemacast.store.reading import select_among
from hemacast.store.sealing import seal, secret_of, unseal
from hemacast.store.tables import predictions

_THEIRS = (
    "FROM predictions WHERE record_id IN ({}) AND superseded_by IS NULL AND source IS NOT NULL"
)
_STANDING = f"SELECT id, record_id, task, collected_at, inputs_digest, source {_THEIRS}"
_IDS = f"SELECT id {_THEIRS}"


class Source(NamedTuple):
    """What an assessment is sent on with. The first three are HL7 fields, as they came."""

    identifiers: str
    placer: str
    filler: str
    sex: str
    birth_date: str
    is_sent: bool  # whether it was put in the outbox
    replaces: str | None = None

    def to_bytes(self) -> bytes:
        return orjson.dumps(tuple(self))

    @classmethod
    def from_bytes(cls, plain: bytes) -> Self:
        return cls(*orjson.loads(plain))


class Standing(NamedTuple):
    id: str
    record_id: str
    task: str
    collected_at: datetime
    inputs_digest: str
    sealed_source: bytes
    secret: bytes

    @property
    def source(self) -> Source:
        return Source.from_bytes(unseal(self.secret, self.sealed_source))


def standing_of(connection: sa.Connection, records: Collection[PatientRecord]) -> list[Standing]:
    """Oldest first."""
    secrets, found = {record.id: record.secret for record in records}, []
    for id, record_id, task, at, digest, source in select_among(connection, _STANDING, secrets):
        at = datetime.fromisoformat(at).replace(tzinfo=UTC) if isinstance(at, str) else at
        found.append(Standing(id, record_id, task, at, digest, source, secrets[record_id]))
    return sorted(found)


def ids_of(connection: sa.Connection, records: Collection[PatientRecord]) -> set[str]:
    """Of those that `standing_of` gives."""
    return {id for (id,) in select_among(connection, _IDS, [record.id for record in records])}


def take_place_of(connection: sa.Connection, first: Standing, prediction_id: str) -> None:
    """Let a clinician's correction stand for the feed's assessment, until its results change."""
    source = first.source._replace(replaces=first.id).to_bytes()
    values = {
        "source": seal(secret_of(connection, first.record_id), source),
        "inputs_digest": first.inputs_digest,
    }
    connection.execute(predictions.update().where(predictions.c.id == prediction_id).values(values))
