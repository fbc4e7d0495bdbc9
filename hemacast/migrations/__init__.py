"""Alembic migrations. `store.setup.open_database` runs them."""

from pathlib import Path

REVISION_TABLE = "alembic_version"


def latest_revision() -> str:
    """A migration's file is named after its revision, which is a four-digit number."""
    return max(path.name[:4] for path in Path(__file__).with_name("versions").glob("[0-9]*.py"))
