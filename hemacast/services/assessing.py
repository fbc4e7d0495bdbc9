"""Assessing patients. Every way in calls one of these functions."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from hemacast.callers import Caller
from hemacast.errors import Cause, Refusal
from hemacast.intake.results.recognition import CodeMaps, Result
from hemacast.intake.results.reconcile import EARLIER_CRITICAL, Reconciled, reconcile
from hemacast.intake.results.reported import Report
from hemacast.labs.rules.limits import Limits
from hemacast.models.inference.answer import Answer
from hemacast.models.inference.version import ModelVersion
from hemacast.models.tasks.declaration import Task
from hemacast.services import code_maps, versions
from hemacast.services.recording import AlsoStore, AssessmentRequest, Receipt, Recorded
from hemacast.services.site import Site
from hemacast.services.site_limits import limits_in_force


async def assess_one(site: Site, request: AssessmentRequest) -> Recorded:
    """The answer to a request of one panel, once it is on record. Raises its refusal."""
    result = await site.assessments.submit(request, request.caller.id)
    reply = result if isinstance(result, Refusal) else result[0]
    if isinstance(reply, Refusal):
        raise reply
    return reply


class ReportReader(NamedTuple):
    """Makes one task's panel from a laboratory's report, by this site's codes and model."""

    task: Task
    maps: CodeMaps
    version: ModelVersion | None
    limits: Limits

    def read(self, report: Report, recognised: Sequence[Result] = ()) -> Reconciled:
        used = self.version.model.inputs if self.version else self.task.inputs
        needed, dated_by = _names_read(self.task, used)
        return reconcile(
            report,
            self.maps,
            needed,
            dated_by,
            self.limits,
            recognised,
            self.task.own,
        )


@lru_cache(256)
def _names_read(task: Task, used: tuple[str, ...]) -> tuple[frozenset[str], frozenset[str]]:
    # An input that the model leaves out still matters: it may hold a critical value.
    return frozenset({*task.inputs, *task.context}), frozenset({*used, *task.required})


def report_reader(site: Site, task: Task) -> ReportReader:
    version = versions.answering_version(site, task)
    task = version.task if version else task
    return ReportReader(task, code_maps.all_maps(site), version, limits_in_force(site))


async def assess_report(
    site: Site,
    task: Task,
    reconciled: Reconciled,
    caller: Caller,
    channel: str,
    receipt: Receipt | None = None,
    also_store: AlsoStore | None = None,
) -> Answer:
    """The answer to a laboratory's report, in whichever standard it came.

    Opening a chart again gives the prediction that stands, unless anything in it would differ.
    """
    panels = [reconciled.panel_or_refusal()]
    request = AssessmentRequest(task.name, panels, caller, channel, True, receipt, also_store)
    request.identity, request.may_reuse = reconciled.identity, channel == "cds-hooks"
    request.collected = reconciled.collected and reconciled.collected.start
    try:
        return (await assess_one(site, request)).answer
    except Refusal as refusal:
        raise with_critical_values(refusal, reconciled) from None


def with_critical_values(refusal: Refusal, reconciled: Reconciled) -> Refusal:
    """A critical value is reported, and first, even when nothing else can be."""
    earlier = [one for one in reconciled.panel.warnings if one["code"] == EARLIER_CRITICAL]
    critical = [Cause(one["code"], one["message"]) for one in (*reconciled.critical, *earlier)]
    return type(refusal).of([*critical, *refusal.causes])
