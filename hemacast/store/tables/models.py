"""Cohorts, jobs and model versions."""

import sqlalchemy as sa

from hemacast.store.tables.columns import UtcTime, created_at, id_column, metadata, required

cohorts = sa.Table(
    "cohorts",
    metadata,
    id_column(),
    required("task", sa.Text),
    required("name", sa.Text),
    required("evidence", sa.Text),
    required("rows", sa.Integer),
    required("fingerprint", sa.Text),
    created_at(),
    required("created_by", sa.Text),
    required("report", sa.JSON),
    required("data", sa.LargeBinary),  # the last piece, which is usually the only one
)

# A large cohort's other pieces. They are written before the cohort, and deleted after it.
cohort_pieces = sa.Table(
    "cohort_pieces",
    metadata,
    sa.Column("cohort_id", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    required("data", sa.LargeBinary),
)

# How each layout of export was last read, to be offered for the next one.
mappings = sa.Table(
    "mappings",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("layout", sa.Text, primary_key=True),
    required("options", sa.JSON),
)

jobs = sa.Table(
    "jobs",
    metadata,
    id_column(),
    required("kind", sa.Text),
    required("task", sa.Text),
    sa.Column("cohort_id", sa.Text, sa.ForeignKey("cohorts.id", ondelete="SET NULL")),
    sa.Column("method", sa.Text),
    required("options", sa.JSON),
    sa.Column("version", sa.Integer),  # the one that it made, or that it evaluates
    required("state", sa.Text, index=True),
    required("progress", sa.Float, default=0),
    required("attempts", sa.Integer, default=0),
    sa.Column("claim", sa.Text),
    sa.Column("error", sa.Text),
    sa.Column("headline", sa.JSON(none_as_null=True)),
    created_at(),
    required("created_by", sa.Text),
    sa.Column("sent_at", UtcTime),
    sa.Column("heartbeat_at", UtcTime),
    sa.Column("finished_at", UtcTime),
)

versions = sa.Table(
    "versions",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    required("method", sa.Text),
    required("evidence", sa.Text),
    required("inputs", sa.JSON),
    required("options", sa.JSON),
    required("headline", sa.JSON),
    required("validation", sa.Text),
    required("failed_checks", sa.JSON),
    required("holds_rows", sa.Boolean),
    required("cohort_name", sa.Text),
    required("cohort_fingerprint", sa.Text),
    created_at(),
    sa.Column("erased_at", UtcTime),
    sa.Column("parent", sa.Integer),  # the version that it is a recalibration of
    sa.Column("recalibrated_on", sa.Text),  # the fingerprint of the cohort for that
    required("card", sa.JSON),
    sa.Column("artifact", sa.LargeBinary),  # null once erased
)


def _of_a_version() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["task", "version"], ["versions.task", "versions.version"])


active_versions = sa.Table(
    "active_versions",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    required("version", sa.Integer),
    sa.Column("forced_reason", sa.Text),
    sa.Column("previous", sa.Integer),  # the version that answered before it
    _of_a_version(),
)

# A task has a row here or in `active_versions`, never in both.
suspensions = sa.Table(
    "suspensions",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    required("version", sa.Integer),
    sa.Column("previous", sa.Integer),
    required("reason", sa.Text),
    _of_a_version(),
)

# Monitoring's latest verdict on each task, for the home page and the metrics.
verdicts = sa.Table(
    "verdicts",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    required("version", sa.Integer),
    required("status", sa.Text),
    required("reasons", sa.JSON),
)

# Who is in each cohort that was made from the record, so that an erasure can name it.
cohort_members = sa.Table(
    "cohort_members",
    metadata,
    sa.Column("record_id", sa.Text, primary_key=True),
    sa.Column("cohort_id", sa.Text, primary_key=True, index=True),  # written before the cohort
)

validations = sa.Table(
    "validations",
    metadata,
    id_column(),
    required("task", sa.Text),
    required("version", sa.Integer),
    required("cohort_name", sa.Text),
    created_at(),
    required("figures", sa.JSON),
    sa.Index(None, "task", "version", "id"),
    _of_a_version(),
)
