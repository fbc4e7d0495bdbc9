"""Large work is bounded, and callers take turns at it."""

import asyncio

import pytest

from hemacast.errors import Unavailable
from hemacast.services.turns import Turns


class Line:
    """Requests that keep their turns until `finish` is called."""

    def __init__(self, at_once, places):
        self._turns, self._may_end = Turns(at_once, places), asyncio.Event()
        self.started = ""

    async def _request(self, caller):
        async with self._turns.turn(caller):
            self.started += caller
            await self._may_end.wait()
            await asyncio.sleep(0)

    async def join(self, callers):
        requests = [asyncio.create_task(self._request(caller)) for caller in callers]
        await asyncio.sleep(0)
        return requests

    async def finish(self, requests):
        self._may_end.set()
        await asyncio.gather(*requests)


def test_callers_take_turns():
    async def run():
        line = Line(at_once=1, places=20)
        await line.finish(await line.join("aaaabbc"))
        assert line.started == "abcabaa"

    asyncio.run(run())


def test_one_caller_cannot_have_every_turn():
    async def run():
        line = Line(at_once=2, places=20)
        requests = await line.join("aaabc")
        assert line.started == "ab"
        await line.finish(requests)

    asyncio.run(run())


def test_a_caller_past_its_share_is_refused_and_others_still_get_a_place():
    async def run():
        line = Line(at_once=1, places=8)
        *admitted, refused = await line.join("aaaaa")
        with pytest.raises(Unavailable, match="Too much large work"):
            await refused
        await line.finish(admitted + await line.join("b"))
        assert line.started == "abaaa"

    asyncio.run(run())


def test_a_request_that_is_cancelled_gives_up_its_turn_and_its_place():
    async def run():
        line = Line(at_once=1, places=4)
        abandoned = await line.join("aa")
        for request in abandoned:
            request.cancel()
        await asyncio.wait(abandoned)
        await line.finish(await line.join("aa"))
        assert line.started == "aaa"

    asyncio.run(run())
