"""Assessing batches so that neither a prediction nor a small batch waits behind a large one.

Small and large batches have a lane each. A lane works on one batch at a time, which bounds the
memory, and stores it in slices, between which others can write.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial

from hemacast.errors import Conflict, Refusal
from hemacast.services.batch_slices import Batch, Plan, Slice, slices, slices_from_children
from hemacast.services.group_commit import GroupCommit
from hemacast.services.model_cache import ModelCache
from hemacast.services.recording import AssessmentRequest, Replies, record
from hemacast.settings import Settings
from hemacast.store import outages, receipts
from hemacast.store.database import Database
from hemacast.store.ids import new_id

SLICE_PANELS = 128  # A prediction may wait for one slice to be stored.
_SMALL_BYTES = 256 * 1024
_WAITING_BYTES = 256 * 2**20
_LEAST_BYTES = 64 * 1024  # what a waiting request costs, whatever its body

_Slicer = Callable[[Plan], Generator[Slice]]


class Batches:
    def __init__(self, settings: Settings, database: Database, models: ModelCache) -> None:
        self._database, self._models = database, models
        slicers = partial(slices, database, models), partial(slices_from_children, settings)
        self._small, self._large = (
            GroupCommit(partial(self._assess_each, slicer), 1, _WAITING_BYTES, timeout_seconds=None)
            for slicer in slicers
        )

    async def assess(self, batch: Batch) -> Replies:
        """A reply for each panel. Just the answers among them are on record.

        The whole is refused only if its first slice is.
        """
        lane = self._small if len(batch.body) <= _SMALL_BYTES else self._large
        return await lane.submit(batch, batch.caller.id, max(len(batch.body), _LEAST_BYTES))

    def _assess_each(self, slicer: _Slicer, group: Sequence[Batch]) -> list[Replies]:
        return [self._assess(slicer, batch) for batch in group]

    def _assess(self, slicer: _Slicer, batch: Batch) -> Replies:
        plan = Plan(batch, SLICE_PANELS if self._can_be_sliced(batch) else None, new_id())
        with closing(slicer(plan)) as assessed:
            first = next(assessed)
            replies, total = self._store(batch, 0, first), first.batch_panels
            while len(replies) < total:
                try:
                    replies += self._store(batch, len(replies), next(assessed))
                except Refusal as refusal:
                    replies += [refusal] * min(SLICE_PANELS, total - len(replies))
                    untried = total - len(replies)
                    replies += [outages.nothing_done("it failed in this batch")] * untried
        return replies

    def _store(self, batch: Batch, start: int, part: Slice) -> Replies:
        """Each slice has its own receipt, so that a batch sent again goes on where it stopped."""
        receipt = batch.receipt
        if receipt and start:
            receipt = receipt._replace(id=f"{receipt.id}+{start}")
        request = AssessmentRequest(batch.task.name, (), batch.caller, "batch", receipt=receipt)
        with self._database.read() as connection:
            (result,) = record(connection, [request], [part.result])
        if isinstance(result, Refusal):
            raise result
        return result

    def _can_be_sliced(self, batch: Batch) -> bool:
        """Not if it is to be refused whole, or if release 0.1.0 kept one receipt for all of it."""
        with self._database.read() as connection:
            try:
                self._models.active(connection, batch.task.name)
            except Conflict:
                return False
            stored = batch.receipt and receipts.find_receipt(connection, batch.receipt.id)
        return not stored or len(stored["entries"]) <= SLICE_PANELS
