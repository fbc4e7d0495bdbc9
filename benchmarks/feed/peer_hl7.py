"""A receiver on the `hl7` package: it parses each message, commits its text, and acknowledges it.

python -m benchmarks.feed.peer_hl7 PORT DATABASE each|shared|threaded
"""

import asyncio
import gc
import sys
from contextlib import closing, suppress

import hl7
import hl7.mllp
import uvloop

from hemacast.store.sqlite import driver


class Receiver:
    def __init__(self, path: str, commits: str) -> None:
        self.database = driver.connect(path, check_same_thread=False)
        self.database.execute("PRAGMA journal_mode=WAL")
        self.database.execute("PRAGMA synchronous=EXTRA")
        self.database.execute("CREATE TABLE messages (control_id TEXT, patient TEXT, body BLOB)")
        self.commits = commits
        self.waiting: list[tuple[tuple, asyncio.Future]] = []
        self.committing: asyncio.Task | None = None

    def commit(self, rows: list[tuple]) -> None:
        with self.database:
            self.database.executemany("INSERT INTO messages VALUES (?, ?, ?)", rows)

    async def store(self, row: tuple) -> None:
        if self.commits == "each":
            return self.commit([row])
        self.waiting.append((row, committed := asyncio.Future()))
        self.committing = self.committing or asyncio.create_task(self.commit_waiting())
        return await committed

    async def commit_waiting(self) -> None:
        """In a thread, other messages are parsed while the disk is written."""
        while self.waiting:
            group, self.waiting = self.waiting, []
            rows = [row for row, _ in group]
            if self.commits == "threaded":
                await asyncio.get_running_loop().run_in_executor(None, self.commit, rows)
            else:
                self.commit(rows)
            for _, committed in group:
                committed.set_result(None)
        self.committing = None

    async def converse(self, reader, writer) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError):
            while True:
                body = await reader.readblock()
                message = hl7.parse(body.decode())
                await self.store((str(message[0][10]), str(message.segment("PID")[3]), body))
                writer.writemessage(message.create_ack())

    async def serve(self, port: int) -> None:
        server = await hl7.mllp.start_hl7_server(self.converse, "127.0.0.1", port, encoding="utf-8")
        await server.serve_forever()


if __name__ == "__main__":
    # A parsed message is hundreds of lists, which the collector need not look through so often.
    gc.freeze()
    gc.set_threshold(50_000)
    uvloop.run(Receiver(*sys.argv[2:]).serve(int(sys.argv[1])))
