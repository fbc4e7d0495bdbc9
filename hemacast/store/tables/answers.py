"""Predictions, and what is kept with them."""

import sqlalchemy as sa

from hemacast.store.tables.columns import (
    UtcTime,
    created_at,
    id_column,
    metadata,
    of_a_record,
    partial_index,
    required,
)

UNSEEN = "urgency > 0 AND seen_at IS NULL AND superseded_by IS NULL"

predictions = sa.Table(
    "predictions",
    metadata,
    id_column(),
    required("task", sa.Text),
    required("version", sa.Integer),
    required("caller_id", sa.Text),
    required("caller", sa.Text),
    required("channel", sa.Text),
    of_a_record(),
    required("result", sa.Text),
    required("urgency", sa.Integer),
    sa.Column("superseded_by", sa.Text),
    created_at(),
    sa.Column("collected_at", UtcTime),
    sa.Column("inputs_digest", sa.Text),  # where unchanged inputs make no second prediction
    sa.Column("seen_at", UtcTime),
    sa.Column("seen_by", sa.Text),
    sa.Column("source", sa.LargeBinary),  # the order that the feed assessed
    required("answer", sa.LargeBinary),  # the JSON that was sent, packed
    sa.Index(None, "task", "version", "id"),
    partial_index("predictions", "record_id IS NOT NULL", "record_id", "id"),
    partial_index("predictions", UNSEEN, "urgency", "id", "task", "result"),
)


def _of_a_prediction() -> sa.Column[str]:
    erased_with_it = sa.ForeignKey("predictions.id", ondelete="CASCADE")
    return sa.Column("prediction_id", sa.Text, erased_with_it, primary_key=True)


# A patient's outcome for a task, kept with the prediction that its follow-up is counted from.
outcomes = sa.Table(
    "outcomes",
    metadata,
    _of_a_prediction(),
    of_a_record(index=True),
    required("task", sa.Text),
    required("version", sa.Integer),
    required("observed", sa.LargeBinary),
    created_at(),
    required("created_by", sa.Text),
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
    required("total", sa.BigInteger),
)

# What a request that may be sent again was answered with: each panel's prediction id, or null.
receipts = sa.Table(
    "receipts",
    metadata,
    id_column(),
    required("request_hash", sa.Text),
    required("entries", sa.JSON),
    created_at(),
)

code_maps = sa.Table(
    "code_maps",
    metadata,
    sa.Column("sender", sa.Text, primary_key=True),
    required("codes", sa.JSON),
)

# The results of each order behind a prediction, so that a correction may carry only some.
lab_orders = sa.Table(
    "lab_orders",
    metadata,
    _of_a_prediction(),
    sa.Column("order_key", sa.Text, primary_key=True),
    required("bucket", sa.Integer),  # of the patient's identifier
    sa.Column("collected_at", UtcTime),
    required("results", sa.LargeBinary),
    sa.Index(None, "order_key", "bucket", "collected_at"),
)

card_feedback = sa.Table(
    "card_feedback",
    metadata,
    _of_a_prediction(),
    sa.Column("occurred_at", UtcTime, primary_key=True),
    sa.Column("outcome", sa.Text, primary_key=True),
    sa.Column("reason", sa.Text),
    sa.Column("comment", sa.LargeBinary),
)
