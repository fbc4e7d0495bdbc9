"""The admin's list of messages that the feed could not wholly read. No message's text is kept."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from hemacast.clock import now
from hemacast.store import direct
from hemacast.store.ids import new_id
from hemacast.store.patients import PatientRecord
from hemacast.store.reading import select_among
from hemacast.store.sealing import add_keys, destroy_keys, new_secret, seal, unseal
from hemacast.store.tables import data_keys, held_messages

_INSERT = direct.insert_sql(held_messages, ["id", "record_id", "digest", "created_at", "content"])
_LISTED = "SELECT digest, record_id FROM held_messages WHERE digest IN ({})"
_KEY_ID = sa.func.coalesce(held_messages.c.record_id, held_messages.c.id)
_WITH_SECRETS = sa.select(held_messages, data_keys.c.secret).outerjoin_from(
    held_messages, data_keys, data_keys.c.id == _KEY_ID
)


class Unread(NamedTuple):
    """Why a message, or one result in it, could not be read."""

    reason: str
    message: str
    code: str | None = None  # with the sender, the key for a map of local codes
    label: str | None = None
    unit: str | None = None


class Held(NamedTuple):
    digest: str
    sender: str
    control_id: str
    causes: list[Unread]
    record_id: str | None = None  # under which its results are kept, if it named a patient
    id: str = ""
    created_at: datetime | None = None


def _content(held: Held) -> bytes:
    return orjson.dumps([held.sender, held.control_id, list(map(tuple, held.causes))])


def add_held(connection: sa.Connection, new: Sequence[tuple[Held, PatientRecord | None]]) -> None:
    """One that is on the list already is not listed again. A refused one gets a key of its own."""
    found = select_among(connection, _LISTED, {held.digest for held, _ in new})
    listed, rows, own_keys = set(map(tuple, found)), [], dict[str, bytes]()
    for held, record in new:
        if (key := (held.digest, record and record.id)) not in listed:
            listed.add(key)
            id, secret = new_id(), record.secret if record else new_secret()
            own_keys |= {} if record else {id: secret}
            sealed = seal(secret, _content(held))
            rows.append((id, key[1], held.digest, direct.stored_time(connection, now()), sealed))
    if own_keys:
        add_keys(connection, own_keys)
    direct.execute_many(connection, _INSERT, rows)


def list_held(
    connection: sa.Connection, limit: int, before: str | None = None, id: str | None = None
) -> list[Held]:
    """Newest first; `before` is the last id of the page before."""
    query = _WITH_SECRETS
    query = query.where(held_messages.c.id < before) if before else query
    query = query.where(held_messages.c.id == id) if id else query
    found = []
    for row in connection.execute(query.order_by(held_messages.c.id.desc()).limit(limit)):
        sender, control_id, causes = orjson.loads(unseal(row.secret, row.content))
        unread = [Unread(*cause) for cause in causes]
        found.append(
            Held(row.digest, sender, control_id, unread, row.record_id, row.id, row.created_at)
        )
    return found


def count_held(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.count()).select_from(held_messages)) or 0


def update_held(connection: sa.Connection, held: Held, record: PatientRecord) -> None:
    its = held_messages.update().where(held_messages.c.id == held.id)
    connection.execute(its.values(content=seal(record.secret, _content(held))))


def forget_control_ids(connection: sa.Connection, identifiers: Collection[str]) -> None:
    """A refused message is filed under nobody, yet its sender may put a patient's id in MSH-10."""
    c = held_messages.c
    for row in connection.execute(_WITH_SECRETS.where(c.record_id.is_(None))).all():
        sender, control_id, causes = orjson.loads(unseal(row.secret, row.content))
        if any(one in control_id for one in identifiers):
            secret = row.secret and new_secret()  # The old key would open any copy of the old row.
            connection.execute(data_keys.update().filter_by(id=row.id).values(secret=secret))
            without = seal(secret, orjson.dumps([sender, "", causes]))
            connection.execute(held_messages.update().filter_by(id=row.id).values(content=without))


def remove_held(connection: sa.Connection, ids: Collection[str]) -> None:
    destroy_keys(connection, ids)  # Only a refused message has one under its own id.
    connection.execute(held_messages.delete().where(held_messages.c.id.in_(ids)))
