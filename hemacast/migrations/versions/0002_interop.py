"""The tables behind FHIR, HL7 v2 and CDS Hooks."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _of_a_prediction(table: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_prediction_id")
    return sa.ForeignKeyConstraint(
        ["prediction_id"], ["predictions.id"], name=name, ondelete="CASCADE"
    )


def upgrade() -> None:
    op.create_table(
        "code_maps",
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("codes", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("sender", name=op.f("pk_code_maps")),
    )
    op.create_table(
        "lab_orders",
        sa.Column("prediction_id", sa.Text(), nullable=False),
        sa.Column("order_key", sa.Text(), nullable=False),
        sa.Column("results", sa.LargeBinary(), nullable=False),
        _of_a_prediction("lab_orders"),
        sa.PrimaryKeyConstraint("prediction_id", "order_key", name=op.f("pk_lab_orders")),
    )
    op.create_index(op.f("ix_lab_orders_order_key"), "lab_orders", ["order_key"])
    op.create_table(
        "card_feedback",
        sa.Column("prediction_id", sa.Text(), nullable=False),
        sa.Column("occurred_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("comment", sa.Text(), nullable=True),
        _of_a_prediction("card_feedback"),
        sa.PrimaryKeyConstraint(
            "prediction_id", "occurred_at", "outcome", name=op.f("pk_card_feedback")
        ),
    )
    op.create_table(
        "used_tokens",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_used_tokens")),
    )
    op.create_index(op.f("ix_used_tokens_expires_at"), "used_tokens", ["expires_at"])
