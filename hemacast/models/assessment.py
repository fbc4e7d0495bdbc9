"""From panels to answers: who may be assessed, what overrules the model, and the wording."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hemacast.models.clinical.critical import critical_findings
from hemacast.models.errors import Cause, InvalidInput
from hemacast.models.labs.panel import Notice, Panel
from hemacast.models.model import Model
from hemacast.models.scoring import Score, factors, score
from hemacast.models.tasks import task_named
from hemacast.models.tasks.declaration import ADULT_AGE, MAX_MISSING_SHARE, Case, Finding, Task

Answer = dict[str, Any]

_REASSURING = ("low", "none", "not_suspected")
_OVERRULED = "The result is undetermined: no reassurance can be given beside that finding."
_SYNTHETIC = "This model learned from synthetic data: do not use it for patients."
_UNFAMILIAR: Notice = {
    "code": "unlike_training_data",
    "message": "This panel is unlike those that the model learned from; trust the answer less.",
}


@dataclass(frozen=True)
class Release:
    """A model as a numbered version, with what its answers must say about it."""

    model: Model
    version: int
    auc: float
    auc_interval: tuple[float, float]
    validation: str  # where the AUC comes from
    failed_checks: tuple[str, ...] = ()  # of the release gate, if activation was forced

    @cached_property
    def task(self) -> Task:
        return task_named(self.model.task)

    @cached_property
    def indispensable(self) -> tuple[str, ...]:
        return self.task.indispensable(self.model.inputs)

    @cached_property
    def description(self) -> dict[str, Any]:
        """The `model` of an answer."""
        return {
            "version": self.version,
            "method": self.model.method,
            "evidence": self.model.evidence,
            "auc": round(self.auc, 3),
            "auc_interval": [round(end, 3) for end in self.auc_interval],
            "validation": self.validation,
        }

    @cached_property
    def warnings(self) -> list[Notice]:
        warnings: list[Notice] = []
        if self.model.evidence == "synthetic":
            warnings.append({"code": "synthetic_model", "message": _SYNTHETIC})
        if self.failed_checks:
            message = "This version failed its release checks, and its activation was forced."
            warnings.append(
                {"code": "forced_activation", "message": " ".join([message, *self.failed_checks])}
            )
        return warnings

    @cached_property
    def provenance(self) -> str:
        population = self.model.options["population"] or "population not stated"
        caveats = [warning["message"] for warning in self.warnings]
        return " ".join([f"The model learned from: {population.rstrip('.')}.", *caveats])


def assess(
    release: Release, panels: Sequence[Panel | InvalidInput], explain: bool = True
) -> list[Answer | InvalidInput]:
    """An answer or a refusal for each panel, in order; a refusal that comes in stays one."""
    model = release.model
    admitted = [_admit(release, panel) for panel in panels]
    rows = [
        [end.values.get(name, math.nan) for name in model.inputs]
        for ends in admitted
        if isinstance(ends, list)
        for end in ends
    ]
    scores = iter(score(model, rows, explain))
    answers: list[Answer | InvalidInput] = []
    for panel, ends in zip(panels, admitted, strict=True):
        if not isinstance(ends, list):
            answers.append(ends)
            continue
        assert isinstance(panel, Panel)
        at_ends = [_answer(release, panel, end, next(scores)) for end in ends]
        answers.append(_across_interval(panel, at_ends) if panel.comparators else at_ends[0])
    return answers


def _admit(release: Release, panel: Panel | InvalidInput) -> list[Panel] | InvalidInput:
    """The panels to score: this one, or the ends of its comparators' intervals."""
    if isinstance(panel, InvalidInput):
        return panel
    model, values = release.model, panel.values
    ends = panel.interval_ends() if panel.comparators else [panel]
    causes = [
        Cause("missing_input", f"{name} is required and is never imputed.", name)
        for name in release.indispensable
        if name not in values
    ]
    missing = [name for name in model.inputs if name not in values]
    if len(missing) > MAX_MISSING_SHARE * len(model.inputs) and len(missing) > len(causes):
        message = (
            f"{len(missing)} of the model's {len(model.inputs)} inputs are missing "
            f"({', '.join(missing)}), and at most a quarter may be."
        )
        causes.append(Cause("too_many_missing", message))
    youngest = max(model.youngest_age, release.task.youngest_age)
    if any(end.values.get("age", ADULT_AGE) < youngest for end in ends):
        who = "adults" if youngest == ADULT_AGE else f"patients of {youngest:g} and over"
        message = f"The model learned from {who}, and cannot assess a younger child."
        causes.append(Cause("too_young", message, "age"))
    return InvalidInput.of(causes) if causes else ends


def _answer(release: Release, panel: Panel, scored: Panel, score: Score) -> Answer:
    model = release.model
    finding = release.task.interpret(Case(scored.values, score.probabilities, score.call, model))
    critical = critical_findings(scored.values)
    if critical and finding.result in _REASSURING:
        finding.result, finding.headline = "undetermined", _OVERRULED
    inputs = panel.describe()
    imputed = [name for name in model.inputs if name not in inputs]
    for name in imputed:
        inputs[name] = model.typical_inputs[model.inputs.index(name)]
    doubts = _doubts(model, scored, score, imputed) if finding.explained is not None else []
    sentences = [notice["message"] for notice in critical]
    sentences += finding.headline, finding.detail
    sentences += [notice["message"] for notice in doubts]
    answer = {
        "task": model.task,
        "result": finding.result,
        "summary": " ".join([*sentences, release.provenance]),
        "outcome": finding.outcome,
        "probability": finding.probability,
        **finding.extras,
        "factors": _factors(model, finding, score),
        "inputs": inputs,
        "warnings": [*critical, *finding.warnings, *doubts, *panel.warnings, *release.warnings],
        "model": release.description,
    }
    if score.cluster is not None:
        answer["cluster"] = score.cluster + 1
    return answer


def _factors(model: Model, finding: Finding, score: Score) -> list[dict[str, Any]]:
    if score.effects is None or finding.explained is None:
        return []
    return factors(model, score.effects[finding.explained])


def _doubts(model: Model, panel: Panel, score: Score, imputed: list[str]) -> list[Notice]:
    """Reasons to trust the model less for this patient."""
    doubts: list[Notice] = []
    unseen = [
        name
        for name, levels in model.levels_seen.items()
        if name in panel.values and panel.values[name] not in levels
    ]
    if score.clipped or unseen:
        names = ", ".join(dict.fromkeys(score.clipped + unseen))
        message = f"Outside what the model learned from: {names}. Its estimate may be far off."
        doubts.append({"code": "unlike_training_data", "message": message})
    elif score.unfamiliar:
        doubts.append(_UNFAMILIAR)
    if imputed:
        message = f"Missing, and filled with typical values: {', '.join(imputed)}."
        doubts.append({"code": "imputed_inputs", "message": message})
    return doubts


def _across_interval(panel: Panel, at_ends: list[Answer]) -> Answer | InvalidInput:
    """The answer at the stated bounds, provided that the whole interval agrees with it."""
    answer, names = at_ends[0], ", ".join(panel.comparators)
    if any(end["result"] != answer["result"] for end in at_ends):
        message = f"The result depends on where {names} lies beyond its bound. Send an exact value."
        return InvalidInput("ambiguous_comparator", message, next(iter(panel.comparators)))
    message = f"Only a bound is known for {names}: the figures are those at the bound."
    figure = "likelihood_ratio" if answer["probability"] is None else "probability"
    if figure in answer:
        low, high = min(end[figure] for end in at_ends), max(end[figure] for end in at_ends)
        message += f" Beyond it the {figure.replace('_', ' ')} runs from {low:.3g} to {high:.3g}."
    answer["summary"] += f" {message}"
    answer["warnings"].append({"code": "comparator_bound", "message": message})
    return answer
