"""Keep what follows a release: rollbacks, suspensions, verdicts and recalibrations."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("versions", sa.Column("parent", sa.Integer()))
    op.add_column("versions", sa.Column("recalibrated_on", sa.Text()))
    op.add_column("active_versions", sa.Column("previous", sa.Integer()))
    op.create_index(
        op.f("ix_validations_task_version_id"), "validations", ["task", "version", "id"]
    )
    op.create_table(
        "suspensions",
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("previous", sa.Integer()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("task", name=op.f("pk_suspensions")),
        sa.ForeignKeyConstraint(
            ["task", "version"],
            ["versions.task", "versions.version"],
            name=op.f("fk_suspensions_task"),
        ),
    )
    op.create_table(
        "verdicts",
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reasons", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("task", name=op.f("pk_verdicts")),
    )
    op.create_table(
        "cohort_members",
        sa.Column("record_id", sa.Text(), nullable=False),
        sa.Column("cohort_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("record_id", "cohort_id", name=op.f("pk_cohort_members")),
    )
    op.create_index(op.f("ix_cohort_members_cohort_id"), "cohort_members", ["cohort_id"])
    _recall_previous_versions()


def _recall_previous_versions() -> None:
    """The audit trail says which version each activation replaced."""
    events = sa.table(
        "audit_events", *map(sa.column, ("id", "action")), sa.column("details", sa.JSON)
    )
    active = sa.table("active_versions", *map(sa.column, ("task", "version", "previous")))
    connection = op.get_bind()
    query = sa.select(events.c.details).where(events.c.action == "version.activate")
    for one in connection.scalars(query.order_by(events.c.id)).all():
        if one.get("previous") not in (None, one["version"]):
            its_row = (active.c.task == one["task"]) & (active.c.version == one["version"])
            connection.execute(active.update().where(its_row).values(previous=one["previous"]))
