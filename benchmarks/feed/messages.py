"""Synthetic blood counts, laid out as a laboratory system sends them, and a client to send them."""

import asyncio
import itertools
import random
import time
from collections.abc import Iterable

import uvloop

from tests.support.feed import frame

CONNECTIONS = 16
_NUMBERS = itertools.count(1)
_DOCTOR = "4471^Marker^Doctor^^^^^^GEN^L^^^NPI"
# Each test's code and name, unit, reference range and decimals.
_COUNT = {
    "wbc": ("6690-2^Leukocytes^LN", "10*3/uL", 4.0, 11.0, 1),
    "rbc": ("789-8^Erythrocytes^LN", "10*6/uL", 4.0, 5.5, 2),
    "hemoglobin": ("718-7^Hemoglobin^LN", "g/dL", 12.0, 16.5, 1),
    "hematocrit": ("4544-3^Hematocrit^LN", "%", 36.0, 49.0, 1),
    "mcv": ("787-2^MCV^LN", "fL", 80.0, 100.0, 1),
    "mch": ("785-6^MCH^LN", "pg", 27.0, 33.0, 1),
    "mchc": ("786-4^MCHC^LN", "g/dL", 31.5, 36.0, 1),
    "rdw": ("788-0^RDW^LN", "%", 11.5, 14.5, 1),
    "platelets": ("777-3^Platelets^LN", "10*3/uL", 150, 400, 0),
}
_CELLS = {  # the codes of the percentage and of the count, and the usual percentages
    "Neutrophils": ("770-8", "751-8", 40, 70),
    "Lymphocytes": ("736-9", "731-0", 20, 45),
    "Monocytes": ("5905-5", "742-7", 2, 10),
    "Eosinophils": ("713-8", "711-2", 0, 6),
    "Basophils": ("706-2", "704-7", 0, 2),
}


def new_name() -> str:
    return f"N{next(_NUMBERS):08}"


def _values() -> dict[str, float]:
    """About a third are anemic, as in a hospital."""
    hemoglobin, mcv, mchc = random.gauss(13.2, 1.9), random.gauss(88, 7), random.gauss(33.3, 1)
    hematocrit = 100 * hemoglobin / mchc
    return {
        "wbc": random.lognormvariate(2, 0.3),
        "rbc": 10 * hematocrit / mcv,
        "hemoglobin": hemoglobin,
        "hematocrit": hematocrit,
        "mcv": mcv,
        "mch": mcv * mchc / 100,
        "mchc": mchc,
        "rdw": random.lognormvariate(2.63, 0.1),
        "platelets": random.lognormvariate(5.5, 0.3),
    }


def _differential(wbc: float) -> Iterable[tuple]:
    shares = [random.uniform(low, high) for *_, low, high in _CELLS.values()]
    for (name, (of_share, of_count, low, high)), share in zip(_CELLS.items(), shares, strict=True):
        part = share / sum(shares)
        yield 100 * part, f"{of_share}^{name}/100 leukocytes^LN", "%", low, high, 1
        yield wbc * part, f"{of_count}^{name}^LN", "10*3/uL", low / 20, high / 10, 2


def _stamp(seconds: float) -> str:
    return time.strftime("%Y%m%d%H%M%S+0000", time.gmtime(seconds))


def blood_count(patient: str = "", order: str = "", day: int = 0, differential=False) -> str:
    """By default of a new patient. No two specimens share their values or their times."""
    number, values = next(_NUMBERS), _values()
    patient, order = patient or new_name(), order or new_name()
    tests = [(values[name], *test) for name, test in _COUNT.items()]
    tests += _differential(values["wbc"]) if differential else ()
    drawn = 1_700_000_000 + 86_400 * day + 7 * number
    collected, analysed, sent = (_stamp(drawn + 60 * minutes) for minutes in (0, 35, 40))
    person = random.Random(patient)
    born = time.strftime("%Y%m%d", time.gmtime(person.uniform(-1e9, 1e9)))
    panel = "57021-8^CBC with differential^LN" if differential else "58410-2^CBC^LN"
    segments = [
        f"MSH|^~\\&|LIS|GEN|HEMACAST|GEN|{sent}||ORU^R01^ORU_R01|M{number}|P|2.5.1",
        f"PID|1||{patient}^^^GEN^MR||Marker^Name||{born}|{person.choice('FM')}",
        f"PV1|1|I|4W^412^1||||{_DOCTOR}",
        f"ORC|RE|P{order}^EHR|{order}^LIS||CM|||||||{_DOCTOR}",
        f"OBR|1|P{order}^EHR|{order}^LIS|{panel}|||{collected}|||||||||{_DOCTOR}||||||{sent}||HM|F",
    ]
    for n, (value, code, unit, low, high, decimals) in enumerate(tests, 1):
        flag = "L" if value < low else "H" if value > high else "N"
        result = f"{value:.{decimals}f}|{unit}^^UCUM|{low}-{high}|{flag}"
        segments.append(f"OBX|{n}|NM|{code}||{result}|||F|||{analysed}")
    return "\r".join([*segments, f"SPM|1|S{order}||BLD^Whole blood^HL70487{'|' * 13}{collected}"])


def send_all(port: int, messages: list[str], connections: int = CONNECTIONS) -> float:
    """Messages a second. Each connection waits for an acknowledgment before its next message."""
    waiting = iter(list(map(frame, messages)))

    async def converse() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for sent in waiting:
            writer.write(sent)
            if b"MSA|AA" not in await reader.readuntil(b"\x1c\r"):
                raise SystemExit("A message was not accepted.")
        writer.close()

    async def run() -> None:
        await asyncio.gather(*(converse() for _ in range(connections)))

    started = time.perf_counter()
    uvloop.run(run())
    return len(messages) / (time.perf_counter() - started)
