"""Whether the service can do its work."""

import threading
import time
from weakref import WeakKeyDictionary

from hemacast import migrations
from hemacast.errors import NotFound, Unavailable
from hemacast.services import metrics
from hemacast.services.site import Site
from hemacast.store import activation, jobs, presence, probe, verdicts
from hemacast.store.schema import stored_revision

_PROBE_SECONDS = 0.1  # Anyone may ask, and each probe is a commit.

_probing = threading.Lock()
_probes: WeakKeyDictionary[Site, tuple[float, Unavailable | None]] = WeakKeyDictionary()


def check_ready(site: Site) -> None:
    """Refuses unless a prediction could be stored. Those who ask together share one probe."""
    asked_at = time.monotonic()
    with _probing:
        if site not in _probes or _probes[site][0] < asked_at - _PROBE_SECONDS:
            failure = _probe(site)
            _probes[site] = time.monotonic(), failure
        _, failure = _probes[site]
    if failure:
        raise Unavailable.of(failure.causes)


def _probe(site: Site) -> Unavailable | None:
    try:
        with site.database.write() as connection:
            probe.try_storing(connection)
    except Unavailable as failure:
        return failure
    return None


def check_connections(site: Site) -> None:
    """Refuses unless the database takes a write and the broker answers. It migrates nothing."""
    with site.database.read() as connection:
        revision = stored_revision(connection)
    if revision is None:
        message = (
            "This database is empty. Check HEMACAST_DATABASE_URL or HEMACAST_DATA_DIR, or run "
            "`hemacast migrate` if it is new."
        )
        raise NotFound("empty_database", message)
    if revision == migrations.latest_revision():
        check_ready(site)
    if not site.broker.is_reachable():
        raise Unavailable("broker_unreachable", "The broker is unreachable.")


def show_presence(site: Site) -> None:
    """From now on a restore can tell that this process is running, even while it is idle."""
    threading.Thread(target=presence.stay_connected, args=[site.database], daemon=True).start()


def prometheus_metrics(site: Site) -> bytes:
    stored: tuple[dict[str, int], dict[str, int], dict[str, int]] = {}, {}, {}
    try:
        with site.database.read() as connection:
            active, kept = (
                activation.active_by_task(connection),
                verdicts.on_active_versions(connection),
            )
            review = {task: int(kept.get(task, {}).get("status") == "review") for task in active}
            stored = jobs.count_by_state(connection), active, review
        check_ready(site)
    except Unavailable:
        return metrics.exposition(*stored, database_up=False)
    return metrics.exposition(*stored, database_up=True)
