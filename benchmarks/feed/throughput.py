"""The feed over MLLP, stored and assessed, beside a receiver that only parses and commits.

Every server is held to one core and the client to another. They take turns with the same messages,
and each one's median round is reported.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import psutil
import sqlalchemy as sa

from benchmarks.feed.messages import CONNECTIONS, blood_count, new_name, send_all
from benchmarks.load import on_core
from benchmarks.report import headline, print_table
from benchmarks.sites import throwaway_site
from hemacast.store.tables import predictions
from tests.support.servers import free_port, is_listening, wait_for
from tests.support.sites import HEMACAST, Site

_ROUNDS = 3
_OURS = "Hemacast"
_PEERS = {
    "`hl7`, a commit for each message": "each",
    "`hl7`, shared commits": "shared",
    "`hl7`, shared commits in a thread": "threaded",
}


class Work(NamedTuple):
    name: str
    connections: int
    count: int  # in a round
    differential: bool = False
    returning: bool = False  # the same patients in every round, a day later


_WORKS = (
    Work("9 values", CONNECTIONS, 1200),
    Work("19 values", CONNECTIONS, 500, differential=True),
    Work("9 values, after earlier counts", CONNECTIONS, 500, returning=True),
    Work("9 values", 1, 250),
)


class Server(NamedTuple):
    port: int
    process: psutil.Process


class Round(NamedTuple):
    per_second: float
    cpu_ms: float  # of the server, for each message
    client_busy: float  # the share of its core that the client used


def _start_servers(site: Site) -> dict[str, Server]:
    port = free_port()
    ours = site.serve("--mllp-port", port, program=[*on_core(0), *HEMACAST])
    servers = {_OURS: Server(port, psutil.Process(ours.popen.pid))}
    for name, commits in _PEERS.items():
        port, program = free_port(), [*on_core(0), sys.executable, "-m", "benchmarks.feed.peer_hl7"]
        peer = site.start(port, site.folder / f"{commits}.db", commits, program=program)
        wait_for(lambda port=port: is_listening(port), what=name)
        servers[name] = Server(port, psutil.Process(peer.popen.pid))
    wait_for(lambda: "worker_ready" in ours.output(), what="the idle worker")
    return servers


@contextmanager
def _on_last_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _round(server: Server, messages: list[str], connections: int) -> Round:
    theirs, own = sum(server.process.cpu_times()[:2]), time.process_time()
    rate = send_all(server.port, messages, connections)
    theirs, own = sum(server.process.cpu_times()[:2]) - theirs, time.process_time() - own
    return Round(rate, 1000 * theirs / len(messages), own * rate / len(messages))


def _contest(site: Site, servers: dict[str, Server], work: Work) -> dict[str, Round]:
    rounds: dict[str, list[Round]] = {name: [] for name in servers}
    warm_up = work.count if work.returning else work.count // 10
    counts, before = (warm_up, *[work.count] * _ROUNDS), _assessed(site)
    patients = [new_name() if work.returning else "" for _ in range(work.count)]
    for day, count in enumerate(counts):
        messages = [blood_count(one, "", day, work.differential) for one in patients[:count]]
        for name, server in servers.items():
            rounds[name].append(_round(server, messages, work.connections))
    if _assessed(site) - before != sum(counts):
        raise SystemExit("Not every blood count was assessed.")
    return {name: sorted(taken[1:])[_ROUNDS // 2] for name, taken in rounds.items()}


def _assessed(site: Site) -> int:
    with site.database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(predictions))


def compare() -> None:
    with throwaway_site() as site:
        servers = _start_servers(site)
        with _on_last_core():
            contests = {work: _contest(site, servers, work) for work in _WORKS}
    rows = []
    for work, medians in contests.items():
        best, ours = max(medians[name].per_second for name in _PEERS), medians[_OURS].per_second
        for name, (rate, cpu, client) in medians.items():
            figures = f"{rate:,.0f}", f"{cpu:.2f}", f"{client:.0%}", f"{rate / best:.2f}x"
            rows.append([work.name, work.connections, name, *figures])
        if work is _WORKS[0]:
            title = "The feed over 16 connections, stored and assessed, against `hl7` only storing"
            headline(title, f"{ours:,.0f} a second", f"{best:,.0f} a second", ours / best)
    figures = ["A second", "CPU ms each", "Client busy", "Against the best peer"]
    print_table("The feed, on one core", ["Blood count", "Connections", "Receiver", *figures], rows)
