"""Each sender's local codes, as an admin has mapped them."""

from functools import lru_cache

import orjson
import sqlalchemy as sa

from hemacast.intake.results.recognition import CodeMaps, LocalCode
from hemacast.store import direct
from hemacast.store.database import upsert
from hemacast.store.tables import code_maps

_ALL = "SELECT sender, CAST(codes AS TEXT) FROM code_maps ORDER BY sender"
_parsed = lru_cache(256)(orjson.loads)  # The feed reads every map for each group of messages.


def all_maps(connection: sa.Connection) -> CodeMaps:
    return {sender: _parsed(codes) for sender, codes in direct.execute(connection, _ALL, ())}


def set_map(connection: sa.Connection, sender: str, codes: dict[str, LocalCode]) -> None:
    """Replaces the sender's whole map. One with no codes is removed."""
    if codes:
        upsert(connection, code_maps, {"sender": sender, "codes": codes})
    else:
        connection.execute(code_maps.delete().where(code_maps.c.sender == sender))
