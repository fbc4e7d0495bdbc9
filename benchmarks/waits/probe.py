"""A ward that asks at a steady pace, from a process of its own.

Each request goes out when it is due, whether or not the last has been answered. A client that
waited would send just one request into each stall, and so leave the stall out of its p99.
"""

import asyncio
import itertools
import multiprocessing
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import NamedTuple

import orjson

_LENGTH = re.compile(rb"content-length: (\d+)")


class Asking(NamedTuple):
    path: str
    bodies: list
    every_seconds: float


@contextmanager
def probing(port: int, key: str, *asked: Asking) -> Iterator[list[list[float]]]:
    """Once the block ends, the list holds the milliseconds of each kind of request."""
    context, waits = multiprocessing.get_context("fork"), []
    ours, theirs = context.Pipe()
    ward = context.Process(target=lambda: asyncio.run(_ask_all(port, key, asked, theirs)))
    ward.start()
    theirs.close()
    try:
        yield waits
        ours.send("stop")
        waits += ours.recv()
    finally:
        ward.kill()
        ward.join()


async def _ask_all(port: int, key: str, asked: tuple[Asking, ...], pipe: Connection) -> None:
    pipe.send(await asyncio.gather(*(_ask(port, key, one, pipe) for one in asked)))


async def _ask(port: int, key: str, asking: Asking, pipe: Connection) -> list[float]:
    """A refusal ends the benchmark."""
    idle, sent = [], []

    async def send(body: bytes) -> float:
        started = time.perf_counter()
        reader, writer = idle.pop() if idle else await asyncio.open_connection("127.0.0.1", port)
        request = (
            f"POST {asking.path} HTTP/1.1\r\nHost: ward\r\nAuthorization: Bearer {key}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        writer.write(request.encode() + body)
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        if length := _LENGTH.search(head):
            await reader.readexactly(int(length[1]))
        else:
            while size := int(await reader.readline(), 16):
                await reader.readexactly(size + 2)
            await reader.readline()
        idle.insert(0, (reader, writer))
        return 1000 * (time.perf_counter() - started)

    due = time.perf_counter()
    for body in itertools.cycle(map(orjson.dumps, asking.bodies)):
        sent.append(asyncio.create_task(send(body)))
        due += asking.every_seconds
        await asyncio.sleep(due - time.perf_counter())
        if pipe.poll():
            break
    return await asyncio.gather(*sent)
