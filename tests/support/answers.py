"""A model's answer, with no service around it."""

from hemacast.models.assessment import assess
from hemacast.models.labs.panel import read_panel
from hemacast.models.release import Release


def answer_of(model, **panel):
    release = Release(model, 1, 0.8, (0.7, 0.9), "nested cross-validation")
    return assess(release, [read_panel(panel)])[0]
