"""The schema. A change here needs a migration; a test compares the two."""

from datetime import UTC, datetime
from functools import partial

import sqlalchemy as sa


class UtcTime(sa.TypeDecorator[datetime]):
    """Aware on the way out from both databases; SQLite stores no zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def now() -> datetime:
    return datetime.now(UTC)


metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)
_required = partial(sa.Column, nullable=False)
_id = partial(sa.Column, "id", sa.Text, primary_key=True)
_created_at = partial(sa.Column, "created_at", UtcTime, nullable=False, default=now)

keys = sa.Table(
    "keys",
    metadata,
    _id(),
    _required("name", sa.Text),
    _required("role", sa.Text),
    _required("secret_hash", sa.Text, unique=True),
    _created_at(),
    sa.Column("revoked_at", UtcTime),
)

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("secret_hash", sa.Text, primary_key=True),
    _required("key_id", sa.Text, sa.ForeignKey("keys.id")),
    _required("purpose", sa.Text),  # a console cookie, or a link that is exchanged for one
    _required("expires_at", UtcTime),
)

cohorts = sa.Table(
    "cohorts",
    metadata,
    _id(),
    _required("task", sa.Text),
    _required("name", sa.Text),
    _required("evidence", sa.Text),
    _required("rows", sa.Integer),
    _required("fingerprint", sa.Text),
    _created_at(),
    _required("created_by", sa.Text),
    _required("report", sa.JSON),
    _required("data", sa.LargeBinary),
)

jobs = sa.Table(
    "jobs",
    metadata,
    _id(),
    _required("kind", sa.Text),
    _required("task", sa.Text),
    sa.Column("cohort_id", sa.Text, sa.ForeignKey("cohorts.id", ondelete="SET NULL")),
    sa.Column("method", sa.Text),
    _required("options", sa.JSON),
    sa.Column("version", sa.Integer),  # the one that it made, or that it evaluates
    _required("state", sa.Text, index=True),
    _required("progress", sa.Float, default=0),
    _required("attempts", sa.Integer, default=0),
    sa.Column("claim", sa.Text),
    sa.Column("error", sa.Text),
    sa.Column("headline", sa.JSON(none_as_null=True)),
    _created_at(),
    _required("created_by", sa.Text),
    sa.Column("sent_at", UtcTime),
    sa.Column("heartbeat_at", UtcTime),
    sa.Column("finished_at", UtcTime),
)

versions = sa.Table(
    "versions",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    _required("method", sa.Text),
    _required("evidence", sa.Text),
    _required("inputs", sa.JSON),
    _required("options", sa.JSON),
    _required("headline", sa.JSON),
    _required("validation", sa.Text),
    _required("failed_checks", sa.JSON),
    _required("holds_rows", sa.Boolean),
    _required("cohort_name", sa.Text),
    _required("cohort_fingerprint", sa.Text),
    _created_at(),
    sa.Column("erased_at", UtcTime),
    _required("card", sa.JSON),
    sa.Column("artifact", sa.LargeBinary),  # null once erased
)


def _of_a_version() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["task", "version"], ["versions.task", "versions.version"])


active_versions = sa.Table(
    "active_versions",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    _required("version", sa.Integer),
    sa.Column("forced_reason", sa.Text),
    _of_a_version(),
)

validations = sa.Table(
    "validations",
    metadata,
    _id(),
    _required("task", sa.Text),
    _required("version", sa.Integer),
    _required("cohort_name", sa.Text),
    _created_at(),
    _required("figures", sa.JSON),
    _of_a_version(),
)

predictions = sa.Table(
    "predictions",
    metadata,
    _id(),
    _required("task", sa.Text),
    _required("version", sa.Integer),
    _required("caller_id", sa.Text),
    _required("caller", sa.Text),
    _required("channel", sa.Text),
    # Not indexed: that would double the pages of each commit, for the sake of a rare erasure.
    sa.Column("patient_id", sa.Text),
    _required("result", sa.Text),
    sa.Column("probability", sa.Float),
    sa.Column("superseded_by", sa.Text),
    _created_at(),
    _required("answer", sa.LargeBinary),  # the JSON that was sent, inputs included
    sa.Index(None, "task", "version", "id"),
)


def _of_a_prediction() -> sa.Column[str]:
    erased_with_it = sa.ForeignKey("predictions.id", ondelete="CASCADE")
    return sa.Column("prediction_id", sa.Text, erased_with_it, primary_key=True)


outcomes = sa.Table(
    "outcomes",
    metadata,
    _of_a_prediction(),
    _required("task", sa.Text),
    _required("version", sa.Integer),
    _required("observed", sa.JSON),
    _created_at(),
    _required("created_by", sa.Text),
    sa.Index(None, "task", "version", "prediction_id"),
)

# Daily counts of results and refusals, so that monitoring never scans the predictions.
tallies = sa.Table(
    "tallies",
    metadata,
    sa.Column("task", sa.Text, primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("code", sa.Text, primary_key=True),
    _required("total", sa.BigInteger),
)

# What a request that may be sent again was answered with: ids and refusals, never values.
receipts = sa.Table(
    "receipts",
    metadata,
    _id(),
    _required("request_hash", sa.Text),
    _required("entries", sa.JSON),
    _created_at(),
)

audit_events = sa.Table(
    "audit_events",
    metadata,
    _id(),
    _created_at(),
    _required("actor", sa.Text),
    _required("action", sa.Text),
    _required("details", sa.JSON),
)

code_maps = sa.Table(
    "code_maps",
    metadata,
    sa.Column("sender", sa.Text, primary_key=True),
    _required("codes", sa.JSON),
)

# The results of each order behind a prediction, so that a correction may carry only some.
lab_orders = sa.Table(
    "lab_orders",
    metadata,
    _of_a_prediction(),
    sa.Column("order_key", sa.Text, primary_key=True, index=True),
    _required("results", sa.LargeBinary),
)

card_feedback = sa.Table(
    "card_feedback",
    metadata,
    _of_a_prediction(),
    sa.Column("occurred_at", UtcTime, primary_key=True),
    sa.Column("outcome", sa.Text, primary_key=True),
    sa.Column("reason", sa.Text),
    sa.Column("comment", sa.Text),
)

used_tokens = sa.Table(
    "used_tokens",
    metadata,
    _id(),
    _required("expires_at", UtcTime, index=True),
)
