"""Answering a large message in a child process, from its bytes to its reply.

In a thread, parsing one, collecting its objects and freeing them would each stop every other
request for a tenth of a second.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from hemacast.errors import Refusal
from hemacast.services import metrics
from hemacast.services.isolation import run_isolated
from hemacast.services.own_site import with_own_site
from hemacast.services.site import Site
from hemacast.store.tallies import Counts

_P = ParamSpec("_P")
_T = TypeVar("_T")

LARGE_BYTES = 512 * 1024


async def apart_if_large(
    site: Site,
    caller_id: str,
    message_bytes: int,
    answer: Callable[Concatenate[Site, _P], Awaitable[_T]],
    *arguments: _P.args,
    **keywords: _P.kwargs,
) -> _T:
    """`await answer(site, ...)`. Its arguments and its result must pickle. Keep them small."""
    if message_bytes <= LARGE_BYTES:
        return await answer(site, *arguments, **keywords)
    work = partial(with_own_site, site.settings, _answer_alone, answer, arguments, keywords)
    async with site.large_messages.turn(caller_id):
        result, counts = await asyncio.to_thread(lambda: run_isolated(answer.__module__, work))
    metrics.count_answers(counts)
    if isinstance(result, Refusal):
        raise result
    return cast(_T, result)


def _answer_alone(
    site: Site, answer: Callable[..., Any], arguments: Any, keywords: Any
) -> tuple[Any, Counts]:
    try:
        result = asyncio.run(answer(site, *arguments, **keywords))
    except Refusal as refusal:
        result = refusal
    return result, metrics.answers_counted()
