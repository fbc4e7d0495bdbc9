"""Starting on a database: upgrading it, and installing the starter models."""

from collections.abc import Callable

import sqlalchemy as sa

from hemacast.models.starters import read_starter, shipped_starters
from hemacast.services.site import Site
from hemacast.services.versions import activate_in
from hemacast.settings import Settings
from hemacast.store import audit, versions
from hemacast.store.audit import INSTALLER
from hemacast.store.schema import upgrading


def open_site(settings: Settings, if_empty: Callable[[], None] | None = None) -> Site:
    """`if_empty` is called before a new database is set up, and may refuse that."""
    with upgrading(settings.resolved_database_url(), if_empty) as connection:
        _install_starters(connection)
    return Site(settings)


def _install_starters(connection: sa.Connection) -> None:
    """In a new installation they answer. An upgrade only offers them, and changes no answer."""
    is_new = not versions.has_any(connection)
    for task, path in shipped_starters().items():
        starter = read_starter(path)
        if is_new:
            number = versions.add_starter(connection, task, starter, starter.version)
            activate_in(connection, task, number, INSTALLER)
        elif not versions.has_artifact(connection, task, starter.artifact):
            # As version 0, it leaves the site's next number to the site's next model.
            taken = [version["version"] for version in versions.list_versions(connection, task)]
            number = versions.add_starter(connection, task, starter, None if 0 in taken else 0)
            audit.record(connection, INSTALLER, "version.offer", task=task, version=number)
