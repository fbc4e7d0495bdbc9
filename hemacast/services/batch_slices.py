"""A batch's answers, made a slice at a time: in this process, or by children on every core."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import sqlalchemy as sa

from hemacast.callers import Caller
from hemacast.errors import InvalidInput, Refusal, Unavailable
from hemacast.labs.panel import RefusedPanel, panel_or_refusal
from hemacast.models.tasks.declaration import Task
from hemacast.services.isolation import ChildFailed, stream_isolated
from hemacast.services.model_cache import ModelCache
from hemacast.services.recording import AssessmentRequest, Receipt, Replies, assess_requests
from hemacast.settings import Settings
from hemacast.store.database import Database
from hemacast.store.ids import numbered_ids

_MOST_CHILDREN = 3  # More would only wait for the one process that stores.


class Batch(NamedTuple):
    task: Task
    caller: Caller
    body: bytes
    parse: Callable[[bytes], tuple[list[object], bool]]  # to its panels, and whether to explain
    receipt: Receipt | None


class Plan(NamedTuple):
    batch: Batch
    slice_panels: int | None  # None keeps it whole
    new_id: str  # from which its answers' ids rise, so that a later panel's answer is the newer


class Slice(NamedTuple):
    """Answers that are not yet on record. Only the first slice is ever refused whole."""

    result: Replies | Refusal
    batch_panels: int


def slices(
    database: Database, models: ModelCache, plan: Plan, share: slice = slice(None)
) -> Generator[Slice]:
    """In order. `share` picks some of them."""
    batch = plan.batch
    given, explain = batch.parse(batch.body)
    end = max(len(given), 1)
    size = plan.slice_panels or end
    for start in range(0, end, size)[share]:
        panels = [panel_or_refusal(one, batch.task.own) for one in given[start : start + size]]
        request = AssessmentRequest(batch.task.name, panels, batch.caller, "batch", explain)
        request.next_id = numbered_ids(plan.new_id, start).__next__
        with database.read() as connection:
            (result,) = assess_requests(connection, models, [request])
            if start and isinstance(result, Refusal):
                result = _one_by_one(connection, models, request)
        yield Slice(_without_panels(result) if isinstance(result, list) else result, len(given))


def _one_by_one(
    connection: sa.Connection, models: ModelCache, request: AssessmentRequest
) -> Replies:
    """After the model was withdrawn midway, each panel gets what the rules found in it."""
    alone = [replace(request, panels=[panel]) for panel in request.panels]
    results = assess_requests(connection, models, alone)
    return [one if isinstance(one, Refusal) else one[0] for one in results]


def _without_panels(replies: Replies) -> Replies:
    """A refused panel holds its task's inputs, which cannot pass between processes."""
    return [InvalidInput.of(r.causes) if isinstance(r, RefusedPanel) else r for r in replies]


def slices_from_children(settings: Settings, plan: Plan) -> Generator[Slice]:
    """The children take the slices in turn, and each is at most one slice ahead."""
    count = min(_cores(), _MOST_CHILDREN) if plan.slice_panels else 1
    shares = (slice(first, None, count) for first in range(count))
    module = plan.batch.parse.__module__
    try:
        with ExitStack() as stack:
            children = [
                stack.enter_context(stream_isolated(module, _in_child, settings, plan, share))
                for share in shares
            ]
            for child in cycle(children):
                yield next(child)
    except ChildFailed:
        message = "The process that assesses a batch has stopped, so nothing was done. Try again."
        raise Unavailable("batch_interrupted", message) from None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_child(settings: Settings, plan: Plan, share: slice) -> Iterator[Slice]:
    with closing(Database(settings.resolved_database_url())) as database:
        yield from slices(database, ModelCache(settings.demo), plan, share)
