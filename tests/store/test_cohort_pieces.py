"""A large cohort is written and deleted a piece at a time, and is seen whole or not at all."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from hemacast.clock import now
from hemacast.errors import Conflict
from hemacast.models.tasks import task_named
from hemacast.services import cohorts, erasure
from hemacast.store import cohorts as stored
from hemacast.store.tables.models import cohort_pieces
from tests.support.synthetic import SURVIVAL

PIECE_BYTES = 2000


@pytest.fixture
def site(fresh_app):
    return fresh_app.site


@pytest.fixture
def new(monkeypatch):
    monkeypatch.setattr(stored, "_PIECE_BYTES", PIECE_BYTES)
    return cohorts.make_synthetic(task_named(SURVIVAL), "Synthetic", 100)


def pieces(site):
    with site.database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(cohort_pieces))


def test_no_transaction_holds_more_than_a_piece(site, new):
    counts = []
    sa.event.listen(site.database.engine, "commit", lambda _: counts.append(pieces(site)))
    id = cohorts.store_cohort(site, new, "test")["id"]
    whole = len(new.packed.pieces)
    assert whole > 3
    assert counts == list(range(whole))
    with site.database.read() as connection:
        assert stored.load_cohort(connection, id).fingerprint() == new.cohort.fingerprint()

    counts.clear()
    erasure.erase_cohort(site, id, "test")
    assert list(dict.fromkeys(counts)) == list(reversed(range(whole)))


def test_a_cohort_that_is_refused_leaves_nothing(site, new):
    with pytest.raises(Conflict), cohorts.written_ahead(site, new):
        raise Conflict("task_changed", "Send it again.")
    assert pieces(site) == 0


def test_what_a_killed_process_left_is_unlisted_and_later_deleted(site, new):
    kept = cohorts.store_cohort(site, cohorts.make_synthetic(new.task, "Kept", 50), "test")
    before = pieces(site)
    with cohorts.written_ahead(site, new):
        assert [one["id"] for one in cohorts.list_cohorts(site)] == [kept["id"]]
    stored.delete_abandoned(site.database, now() - timedelta(hours=1))
    assert pieces(site) > before
    stored.delete_abandoned(site.database, now() + timedelta(seconds=1))
    assert pieces(site) == before > 0
