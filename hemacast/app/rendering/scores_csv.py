"""A table's answers as CSV, one row for each of its data rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hemacast.app.rendering.spreadsheet import as_text
from hemacast.errors import CRITICAL_CODES, FINDING_CODES, InvalidInput
from hemacast.labs.panel import RefusedPanel
from hemacast.models.inference.answer import Answer
from hemacast.models.inference.version import ModelVersion
from hemacast.services.table_scoring import AssessedTable

_NEGATIVE_NUMBER = re.compile(r"-[0-9.,]*")
_NOT_ASSESSED = "Cannot assess. That does not mean all is well."


class Scores(NamedTuple):
    pieces: list[bytes]  # of the file, in UTF-8
    answered: int
    refused: int
    critical_rows: list[int]


def scores_csv(assessed: AssessedTable) -> Scores:
    """If the table comes with its source, each row begins with its own cells."""
    writer = _Writer(assessed)
    pieces = [text.encode() for text in writer]
    return Scores(pieces, writer.answered, writer.refused, writer.critical_rows)


class _Writer:
    """The file's text, in pieces. The counts are complete once all of them have been read."""

    def __init__(self, assessed: AssessedTable) -> None:
        self._source = assessed.source
        self._blocks, self._limits_version = assessed.blocks, assessed.limits_version
        self._numbers = iter(assessed.report.row_numbers)
        self._classes = (
            _listed_classes(assessed.version) if isinstance(assessed.version, ModelVersion) else []
        )
        self.answered = self.refused = 0
        self.critical_rows: list[int] = []

    def __iter__(self) -> Iterator[str]:
        shares = [f"p_{name}" for name in self._classes]
        figures = ["result", "probability", "likelihood_ratio", *shares]
        own = map(as_text, self._source.headers) if self._source else ()
        words = ["error", "patient_id", "critical", "warnings", "summary"]
        yield _csv([[*own, "row", *figures, *words, "limits_version"]])
        for block in self._blocks:
            yield _csv(map(self._row, block))

    def _row(self, answer: Answer | InvalidInput) -> list[object]:
        figures: list[object]
        if isinstance(answer, Answer):
            self.answered += 1
            estimate, patient_id, summary = answer.estimate, answer.patient_id, answer.summary
            shares = map((estimate.probabilities or {}).get, self._classes)
            figures = [answer.result, estimate.probability, estimate.likelihood_ratio, *shares]
            error, warnings = "", [(one["code"], one["message"]) for one in answer.warnings]
        else:
            self.refused += 1
            patient_id = answer.panel.patient_id if isinstance(answer, RefusedPanel) else None
            figures, error = [None] * (3 + len(self._classes)), str(answer)
            warnings = [(c.code, c.message) for c in answer.causes if c.code in FINDING_CODES]
            summary = " ".join([*(message for _, message in warnings), _NOT_ASSESSED])
        number = next(self._numbers)
        critical = " ".join(message for code, message in warnings if code in CRITICAL_CODES)
        if critical:
            self.critical_rows.append(number)
        codes = ";".join(dict.fromkeys(code for code, _ in warnings))
        own = map(_as_given, self._source.rows[number - 1]) if self._source else ()
        return [
            *own,
            number,
            *figures,
            *map(as_text, (error, patient_id or "", critical, codes, summary)),
            self._limits_version,
        ]


def _as_given(cell: str) -> str:
    is_plain = cell[:1].isalnum() or _NEGATIVE_NUMBER.fullmatch(cell)  # The first test is quick.
    return cell if is_plain else as_text(cell)


def _listed_classes(version: ModelVersion) -> list[str]:
    """The classes that get a column: one that a rule may give, and those of the model."""
    results = version.task.results
    classes = ["none"] if "none" in results else []
    classes += [name for name in results if name in version.model.classes and name not in classes]
    return classes if len(classes) > 2 else []


def _csv(rows: Iterable[list[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
