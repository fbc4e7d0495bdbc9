"""What the routes that do large work share: waiting for a turn, and an upload's bytes."""

import io
from collections.abc import AsyncIterator, Iterator
from typing import Any, cast

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from hemacast.app.http import limits
from hemacast.app.http.access import caller_of
from hemacast.app.http.state import site_of
from hemacast.intake.tables import TableFile

_SMALL_BYTES = 2**20


async def _upload_turn(request: Request) -> AsyncIterator[None]:
    """It is taken once the files have come, so that a slow connection holds nobody up."""
    site, sent = site_of(request), (await request.form()).multi_items()
    size = sum(value.size or 0 for _, value in sent if isinstance(value, UploadFile))
    turns = site.small_uploads if size <= _SMALL_BYTES else site.large_uploads
    async with turns.turn(caller_of(request).id):
        yield


async def _cohort_turn(request: Request) -> AsyncIterator[None]:
    async with site_of(request).large_uploads.turn(caller_of(request).id):
        yield


async def _report_turn(request: Request) -> AsyncIterator[None]:
    async with site_of(request).reports.turn(caller_of(request).id):
        yield


MAKES_COHORT = Depends(_cohort_turn, scope="function")
READS_MANY = Depends(_report_turn, scope="function")  # predictions, or a cohort's rows
# The options of a route that takes files.
TAKES_FILES: dict[str, Any] = {
    "max_body_size": limits.UPLOAD_BODY,
    "dependencies": [Depends(_upload_turn, scope="function")],
}


async def in_turns(request: Request, chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Each chunk takes a turn of its own, so that a slow download holds nobody up."""
    while True:
        async with site_of(request).reports.turn(caller_of(request).id):
            chunk = await run_in_threadpool(next, chunks, None)
        if chunk is None:
            return
        yield chunk


def table_in(upload: UploadFile) -> TableFile:
    """Shares the upload's memory, where `read` would copy it and stop the process meanwhile."""
    # A spooled file's `_file` is documented, and an upload is never rolled over to a disk.
    in_memory: io.BytesIO = cast(Any, upload.file)._file
    return TableFile(upload.filename or "upload", in_memory.getvalue())
