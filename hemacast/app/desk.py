"""Gathers the orders that arrive together, so that they share one model pass and one commit."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from hemacast.app.answering import Answering, Order, Replies, Reply
from hemacast.models.errors import Refusal, Unavailable

_SMALL_ORDER = 32
_MAX_GROUP = 128
_MAX_WAITING = 5000
_PATIENCE_SECONDS = 12

_Waiting = tuple[Order, asyncio.Future[Replies | Refusal]]


class Desk:
    """No timer is involved: a group is whatever arrived while the last one was being stored."""

    def __init__(self, answering: Answering) -> None:
        self._answering = answering
        self._waiting: list[_Waiting] = []
        self._clerk: asyncio.Task[None] | None = None
        self._groups = ThreadPoolExecutor(1, "desk")
        # One batch at a time bounds the memory; single panels do not queue behind it.
        self.batches = ThreadPoolExecutor(1, "batch")

    async def answer(self, order: Order) -> Replies:
        """A reply for each panel, once stored. Raises if the whole order is refused."""
        loop = asyncio.get_running_loop()
        if len(order.panels) > _SMALL_ORDER:
            (result,) = await loop.run_in_executor(self.batches, self._answering.fill, [order])
        else:
            if len(self._waiting) >= _MAX_WAITING:
                raise Unavailable("overloaded", "Too many requests are waiting. Try again.")
            future = loop.create_future()
            self._waiting.append((order, future))
            self._clerk = self._clerk or loop.create_task(self._work())
            result = await future
        if isinstance(result, Refusal):
            raise result
        return result

    async def answer_one(self, order: Order) -> Reply:
        """For an order of one panel. Raises its refusal."""
        (reply,) = await self.answer(order)
        if isinstance(reply, Refusal):
            raise reply
        return reply

    async def _work(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting[:_MAX_GROUP], self._waiting[_MAX_GROUP:]
            try:
                results = await self._fill([order for order, _ in group])
            except Exception as error:
                for _, future in group:
                    if not future.done():
                        future.set_exception(error)
                continue
            for (_, future), result in zip(group, results, strict=True):
                if not future.done():
                    future.set_result(result)
        self._clerk = None

    async def _fill(self, orders: list[Order]) -> list[Replies | Refusal]:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await loop.run_in_executor(self._groups, self._answering.fill, orders)
        except TimeoutError:
            raise Unavailable("database_unavailable", "The database is not answering.") from None
