"""The tables behind FHIR, HL7 v2 and CDS Hooks."""

import sqlalchemy as sa

from hemacast.store.tables import UtcTime, metadata


def _of_a_prediction() -> sa.Column[str]:
    erased_with_it = sa.ForeignKey("predictions.id", ondelete="CASCADE")
    return sa.Column("prediction_id", sa.Text, erased_with_it, primary_key=True)


code_maps = sa.Table(
    "code_maps",
    metadata,
    sa.Column("sender", sa.Text, primary_key=True),
    sa.Column("codes", sa.JSON, nullable=False),
)

# The results of each order behind a prediction, so that a correction may carry only some.
lab_orders = sa.Table(
    "lab_orders",
    metadata,
    _of_a_prediction(),
    sa.Column("order_key", sa.Text, primary_key=True, index=True),
    sa.Column("results", sa.LargeBinary, nullable=False),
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
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("expires_at", UtcTime, nullable=False, index=True),
)
