"""Each large operation, at its limit. A method prepares one, and gives what is to be timed."""

import itertools
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from io import BytesIO

import httpx
import orjson

from benchmarks import inputs
from benchmarks.sites import PREDICT, checked, panels, signed_in
from hemacast.app.http.limits import BATCH_BODY, BATCH_PANELS, MESSAGE_BODY
from hemacast.intake.hl7v2.reader import MAX_ORDERS
from hemacast.intake.results.reported import MAX_RESULTS
from hemacast.intake.tables.limits import MAX_FILE_BYTES, MAX_ROWS
from hemacast.labs.catalogue import QUANTITIES
from tests.support import messages
from tests.support.feed import frame, frames_from
from tests.support.sites import Site, upload
from tests.support.synthetic import SURVIVAL

Work = Callable[[], object]

STORED = 120_000
_LEAST_SECONDS = 3
_TRAINING_SECONDS = 10


def _together(*works: Work) -> None:
    with ThreadPoolExecutor(len(works)) as senders:
        list(senders.map(lambda work: work(), works))


def _repeated(work: Work, senders: int = 2) -> Work:
    def send() -> None:
        end = time.monotonic() + _LEAST_SECONDS
        while time.monotonic() < end:
            work()

    return lambda: _together(*[send] * senders)


def _fullest(document: Callable[[list[dict]], dict]) -> bytes:
    """With as many blood counts as a message has room for."""
    one, two = (len(orjson.dumps(document(inputs.observations(n)))) for n in (1, 2))
    return orjson.dumps(document(inputs.observations(1 + (MESSAGE_BODY - one) // (two - one))))


def _fullest_oru() -> bytes:
    others = MAX_RESULTS // MAX_ORDERS - len(messages.CBC) - 2
    room = MESSAGE_BODY - len(inputs.oru(MAX_ORDERS, others)) - 10_000
    return inputs.oru(MAX_ORDERS, others, room // (MAX_ORDERS * others)).encode()


class Operations:
    def __init__(self, site: Site, http: httpx.Client, mllp_port: int) -> None:
        self._site, self._http, self._mllp_port = site, http, mllp_port
        self._patients, self._has_outcomes = 0, False

    def _post(self, path: str, content: bytes | None = None, **more) -> httpx.Response:
        # Given bytes, httpx would copy what is left of them after each send.
        return self._http.post(
            path, content=content and BytesIO(content), **more
        ).raise_for_status()

    @cached_property
    def _panels(self) -> list[dict]:
        return panels(BATCH_PANELS)

    def _new_patients(self) -> list[dict]:
        first, self._patients = self._patients, self._patients + BATCH_PANELS
        return [one | {"patient_id": f"P-{n}"} for n, one in enumerate(self._panels, first)]

    def _batches(self, bodies: list[bytes]) -> Work:
        path = f"{PREDICT}/batch"
        return lambda: _together(*(lambda b=b: self._post(path, content=b) for b in bodies))

    def _fill(self) -> None:
        while self._patients < STORED:
            self._post(f"{PREDICT}/batch", content=orjson.dumps(self._new_patients()))

    def _upload(self, table: bytes) -> dict:
        return upload(self._http, SURVIVAL, BytesIO(table)).raise_for_status().json()

    def _largest_cohort(self) -> str:
        stored = (one for one in self._http.get("/v1/cohorts").json() if one["rows"] == MAX_ROWS)
        return (next(stored, None) or self._upload(inputs.cohort_table(MAX_ROWS)))["id"]

    def nothing(self) -> Work:
        """Nothing"""
        return lambda: time.sleep(_LEAST_SECONDS)

    def batches(self) -> Work:
        """Six batches of 10,000 panels and 16 MiB"""

        def with_units(panel: dict) -> dict:
            stated = panel.keys() & QUANTITIES.keys()
            return panel | {n: {"value": panel[n], "unit": QUANTITIES[n].unit} for n in stated}

        bodies = (orjson.dumps([*map(with_units, self._new_patients())]) for _ in range(6))
        return self._batches([body.ljust(BATCH_BODY) for body in bodies])

    def mixed(self) -> Work:
        """An upload of 400,000 rows with six batches of 10,000"""
        table = inputs.cohort_table(400_000)
        batches = self._batches([orjson.dumps(self._new_patients()) for _ in range(6)])
        return lambda: _together(batches, lambda: self._upload(table))

    def upload(self) -> Work:
        """An upload of 500,000 rows and 600 MB"""
        room = MAX_FILE_BYTES - len(inputs.cohort_table(MAX_ROWS)) - 100
        table = inputs.cohort_table(MAX_ROWS, room // MAX_ROWS)
        return lambda: self._upload(table)

    def spreadsheet(self) -> Work:
        """Scoring a spreadsheet of 500,000 rows in the console"""
        files = {"file": ("patients.csv", BytesIO(inputs.cohort_table(MAX_ROWS)))}
        form = signed_in(self._site, self._http) | {"step": "score"}

        def score() -> None:
            reply = self._post(f"/score/{SURVIVAL}", data=form, files=files)
            assert int(reply.headers["x-rows-answered"]) > 0.99 * MAX_ROWS

        return score

    def fhir(self) -> Work:
        """FHIR bundles of 10 MiB"""
        bundle = _fullest(lambda results: messages.bundle(messages.PATIENT, *results))
        path = "/fhir/$predict?task=anemia-type"
        return _repeated(lambda: self._post(path, content=bundle, headers=messages.FHIR))

    def cds(self) -> Work:
        """CDS Hooks calls of 10 MiB"""
        call = _fullest(messages.hook_call)
        return _repeated(lambda: self._post("/cds-services/anemia-type", content=call))

    def _hl7(self, send: Callable[[bytes], str]) -> Work:
        waiting = itertools.cycle([_fullest_oru() for _ in range(8)])

        def send_next() -> None:
            reply = send(next(waiting))
            assert "MSA|AA" in reply, reply[:1000]

        return _repeated(send_next)

    def hl7(self) -> Work:
        """HL7 messages of 10 MiB, 500 orders and 50,000 segments, for a task"""
        path = "/hl7v2?task=anemia-type"
        return self._hl7(lambda body: self._post(path, content=body, headers=messages.ER7).text)

    def feed(self) -> Work:
        """The same to the feed, over HTTP"""
        return self._hl7(lambda body: self._post("/hl7v2", content=body, headers=messages.ER7).text)

    def mllp(self) -> Work:
        """The same over MLLP"""

        def send(body: bytes) -> str:
            with socket.create_connection(("127.0.0.1", self._mllp_port)) as connection:
                connection.sendall(frame(body.decode()))
                return next(frames_from(connection))

        return self._hl7(send)

    def outcomes(self) -> Work:
        """A file of 500,000 outcomes, of which 120,000 are for patients on record"""
        self._fill()
        self._has_outcomes = True
        files = {"file": ("outcomes.csv", inputs.outcome_table(MAX_ROWS))}
        return lambda: self._post(f"/v1/outcomes/{SURVIVAL}", files=files)

    def monitoring(self) -> Work:
        """Monitoring them"""
        self._fill()
        return _repeated(lambda: self._http.get(f"/v1/monitoring/{SURVIVAL}").raise_for_status())

    def cohort(self) -> Work:
        """Making a cohort of them"""
        if not self._has_outcomes:
            self.outcomes()()
        return lambda: self._post(f"/v1/monitoring/{SURVIVAL}/cohort", json={"fair_sample": True})

    def export(self) -> Work:
        """Exporting their audit trail"""
        self._fill()

        def export() -> None:
            with self._http.stream("GET", "/v1/audit/export") as reply:
                sum(map(len, reply.raise_for_status().iter_raw()))

        return export

    def backup(self) -> Work:
        """A backup of it all"""
        self._fill()
        return lambda: checked(self._site, "backup", self._site.folder / "backup")

    def training(self) -> Work:
        """Training on 500,000 rows: its first ten seconds"""
        cohort = self._largest_cohort()

        def train() -> None:
            job = f"/v1/jobs/{self._post('/v1/jobs', json={'cohort_id': cohort}).json()['id']}"
            time.sleep(_TRAINING_SECONDS)
            assert self._http.get(job).json()["state"] == "running"
            self._post(f"{job}/cancel")  # Its present fit goes on, so this row comes late.

        return train

    def erasure(self) -> Work:
        """Erasing a patient with 10,000 predictions, and the cohort of 500,000 rows"""
        self._fill()
        cohort, patient = self._largest_cohort(), {"patient_id": "OFTEN"}
        self._post(
            f"{PREDICT}/batch", content=orjson.dumps([self._panels[0] | patient] * BATCH_PANELS)
        )

        def erase() -> None:
            self._post("/v1/erasures", json=patient)
            self._http.delete(f"/v1/cohorts/{cohort}").raise_for_status()

        return erase


NAMES = [name for name in vars(Operations) if not name.startswith("_")]
