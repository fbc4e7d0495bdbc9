"""Patients' pages, search and erasure under traffic, on a database of many predictions."""

import itertools
import random
import statistics
import threading
import time

from benchmarks.feed.messages import blood_count, send_all
from benchmarks.report import print_table
from benchmarks.sites import throwaway_site
from hemacast.intake.results.identity import Identifier, Identity
from hemacast.services.register import file_all
from hemacast.store import predictions
from hemacast.store.ids import new_id
from hemacast.store.packing import pack_answer
from tests.support.feed import chart
from tests.support.messages import CBC, ER7
from tests.support.panels import predict
from tests.support.servers import free_port
from tests.support.sites import Site

_PREDICTIONS_EACH = 4
_NUMBERS = itertools.count()


def store_copies(site: Site, prediction_id: str, count: int) -> None:
    """Of one prediction, for patients who have a few each."""
    for _ in range(count // 10_000):
        with site.database.write() as connection:
            (first,) = predictions.find_predictions(connection, [prediction_id]).values()
            first = first._replace(packed=pack_answer(first.answer))
            names = [f"MARKER-{next(_NUMBERS)}-" for _ in range(10_000 // _PREDICTIONS_EACH)]
            records = file_all(connection, [Identity((Identifier(name),)) for name in names])
            copies = [(first._replace(id=new_id()), one) for one in records * _PREDICTIONS_EACH]
            predictions.add_predictions(connection, copies)


def _median_ms(action, times: int = 21) -> str:
    took = []
    for n in range(times):
        started = time.perf_counter()
        action(n).raise_for_status()
        took.append(1000 * (time.perf_counter() - started))
    return f"{statistics.median(took):.1f}"


def erasure(site: Site, server) -> None:
    """Four clients predict without pause while ten patients are erased."""
    replies, stopping = [], threading.Event()

    def traffic() -> None:
        with site.http(server) as http:
            while not stopping.is_set():
                reply = predict(http, f"T-{random.randrange(5000)}")
                replies.append((reply.is_success, reply.elapsed.total_seconds()))

    http, clients = site.http(server), [threading.Thread(target=traffic) for _ in range(4)]
    names = [f"ERASED-{next(_NUMBERS)}-" for _ in range(10)]
    for name in names:
        for day in range(5):
            http.post("/hl7v2", content=blood_count(name, name, day), headers=ER7)
    for client in clients:
        client.start()
    erased = [
        http.post("/v1/erasures", json={"patient_id": n}) for n in names if not time.sleep(0.5)
    ]
    stopping.set()
    for client in clients:
        client.join()
    found = False
    for path in (site.folder / "data").iterdir():
        with path.open("rb") as file:
            found |= any(b"ERASED-" in part for part in iter(lambda f=file: f.read(2**24), b""))
    figures = {
        "Erasures that overwrote the key": sum(one.json()["overwritten"] for one in erased),
        "Slowest erasure, ms": round(1000 * max(one.elapsed.total_seconds() for one in erased)),
        "Predictions meanwhile": len(replies),
        "Refused": sum(not is_success for is_success, _ in replies),
        "Slowest prediction, ms": round(1000 * max(seconds for _, seconds in replies)),
        "An erased id is in a file": found,
    }
    print_table(
        "Erasure with 200,000 predictions",
        ["", "Figure"],
        [[k, str(v)] for k, v in figures.items()],
    )


def lookups(site: Site, server, port: int) -> None:
    http = site.http(server)
    send_all(port, [blood_count("OFTEN", f"D-{day}", day) for day in range(20)], 1)
    send_all(port, [blood_count(f"R-{n}", "REUSED") for n in range(2000)])
    for n in range(300):
        http.post("/hl7v2?task=anemia-type", content=blood_count(f"S-{n}", "REUSED"), headers=ER7)
    id = chart(http, "OFTEN")["id"]
    token = http.get("/sign-in").text.partition('name="csrf" value="')[2].partition('"')[0]
    http.post("/sign-in", data={"csrf": token, "key": site.admin_key})

    def order(route: str, number: str | None):
        def post(_: int):
            name = f"O-{next(_NUMBERS)}"
            return http.post(route, content=blood_count(name, number or name), headers=ER7)

        return post

    actions = {
        "A search": lambda n: http.post("/v1/patients/search", json={"patient_id": f"R-{n}"}),
        f"A patient with 20 counts of {len(CBC)} values": lambda _: http.get(f"/v1/patients/{id}"),
        "Their page": lambda _: http.get(f"/patients/{id}"),
        "The worklist": lambda _: http.get("/"),
        "The feed, a new order number": order("/hl7v2", None),
        "The feed, one used 2,000 times": order("/hl7v2", "REUSED"),
        "With a task, a new order number": order("/hl7v2?task=anemia-type", None),
        "With a task, one used 300 times": order("/hl7v2?task=anemia-type", "REUSED"),
    }
    rows = [[name, _median_ms(action)] for name, action in actions.items()]
    print_table("With 500,000 predictions, for 125,000 patients", ["Request", "Median ms"], rows)


def at_scale() -> None:
    with throwaway_site() as site:
        port = free_port()
        server = site.serve("--mllp-port", port)
        first = predict(site.http(server), "FIRST").json()["id"]
        store_copies(site, first, 200_000)
        erasure(site, server)
        store_copies(site, first, 300_000)
        lookups(site, server, port)
