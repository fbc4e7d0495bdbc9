"""The ways in that hospitals already speak: FHIR R4, HL7 v2 and CDS Hooks."""

from fastapi import APIRouter

from hemacast.app.interop import code_maps, panels
from hemacast.app.interop.cds import feedback
from hemacast.app.interop.cds import routes as cds
from hemacast.app.interop.fhir import routes as fhir
from hemacast.app.interop.hl7v2 import routes as hl7v2

ROUTERS: tuple[APIRouter, ...] = (
    panels.router,
    code_maps.router,
    fhir.router,
    fhir.open_router,
    hl7v2.router,
    cds.router,
    feedback.router,
    feedback.clinician_router,
)
