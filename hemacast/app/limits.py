"""The largest requests that are read. docs/operations.md lists them."""

_MIB = 2**20

SMALL_BODY = 64 * 1024
MESSAGE_BODY = 10 * _MIB  # FHIR, HL7 v2 and CDS Hooks
BATCH_BODY = 16 * _MIB
BATCH_PANELS = 10_000
UPLOAD_BODY = 100 * _MIB
