"""The task that a definition declares."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import orjson
from pydantic import create_model

from hemacast.errors import Cause
from hemacast.labs.catalogue import ANALYTES, QUANTITIES
from hemacast.labs.panel import Panel
from hemacast.labs.rules.limits import Limits
from hemacast.models.learning.methods.abc_svm import ABC_SVM
from hemacast.models.learning.methods.logistic import LOGISTIC
from hemacast.models.learning.methods.pso_autoencoder import PSO_AUTOENCODER
from hemacast.models.learning.methods.pso_linear import PSO_LINEAR
from hemacast.models.learning.methods.ridge_cox import RIDGE_COX
from hemacast.models.learning.methods.som_amssa_kelm import SOM_AMSSA_KELM
from hemacast.models.learning.methods.twin_svm import TWIN_SVM
from hemacast.models.tasks import all_tasks
from hemacast.models.tasks.declaration import DEATH, Diagnosis, Task
from hemacast.models.tasks.findings import UNDETERMINED, RuleFindings, declare_results
from hemacast.models.tasks.options import Horizon, SurvivalOptions, TaskOptions, ThresholdOptions
from hemacast.models.tasks.outcomes import Labelled, Survival
from hemacast.models.tasks.site.definition import Definition, fault, refuse_any
from hemacast.models.tasks.site.findings import class_finding
from hemacast.models.tasks.site.inputs import analyte_of, choice_of, example_of
from hemacast.models.tasks.wording import SURVIVAL_RESULTS, risk_finding, survival_finding

DEFAULT_TARGET = "outcome"
_KEYS_OF = {
    "survival": ("horizon_months", "public_prior", "event"),
    "binary": ("target", "event"),
    "classes": ("target", "classes"),
}


def declared_by(stated: Mapping[str, Any]) -> Task:
    """The same object for the same definition, so what is derived from a task is derived once."""
    return declared_from(orjson.dumps(stated).decode())


@lru_cache(maxsize=512)
def declared_from(stated: str) -> Task:
    """From the JSON of a definition."""
    definition = Definition.of(orjson.loads(stated))
    refuse_any(_faults(definition))
    base = all_tasks()[definition.based_on] if definition.based_on else _blank(definition)
    inputs = definition.inputs
    own = {name: analyte_of(name, one) for name, one in inputs.items() if one.is_own}
    added = [name for name in inputs if name not in base.inputs]
    required = (*base.required, *(name for name, one in inputs.items() if one.required))
    task = replace(
        base,
        name=definition.name,
        title=definition.title,
        description=definition.description or "A task of this site's own.",
        inputs=(*base.inputs, *added),
        context=tuple(name for name in base.context if name not in added),
        required=tuple(dict.fromkeys(required)),
        example=_example(base, {name: own.get(name) or ANALYTES[name] for name in added}),
        find=partial(_without_own, base.find),
        own=own,
        ordinary=tuple(
            (name, side == "high") for side, name in map(str.split, definition.ordinary)
        ),
        definition=definition.stated(),
    )
    return _with_choices(task, definition)


def _example(base: Task, added: Mapping[str, Any]) -> dict[str, Any]:
    """The built-in tasks' values where they have one, since those agree with each other."""
    usual = {name: value for task in all_tasks().values() for name, value in task.example.items()}
    usual |= all_tasks()["esophageal-survival"].example
    return base.example | {
        name: usual[name] if name in usual and one is ANALYTES[name] else example_of(one)
        for name, one in added.items()
    }


def _blank(definition: Definition) -> Task:
    """A task with the outcome and no input."""
    blank = partial(Task, "", "", "", (), example={}, synthetic={}, has_public_prior=False)
    if definition.outcome == "survival":
        timed = (SOM_AMSSA_KELM, RIDGE_COX, LOGISTIC, PSO_AUTOENCODER)
        event = definition.event or DEATH
        worded = partial(survival_finding, event=event)
        return blank(Survival(), SURVIVAL_RESULTS, timed, SurvivalOptions, worded, event=event)
    target, levels = definition.target or DEFAULT_TARGET, definition.classes or ["no", "yes"]
    outcome = Labelled(choice_of(target, target.replace("_", " ").capitalize(), levels), (*levels,))
    if definition.outcome == "binary":
        event = definition.event or target.replace("_", " ") * bool(definition.target)
        worded = partial(risk_finding, event or f'"{definition.title}"')
        two = (LOGISTIC, TWIN_SVM, ABC_SVM, PSO_AUTOENCODER)
        return blank(
            outcome, SURVIVAL_RESULTS, two, ThresholdOptions, worded, reports=("threshold",)
        )
    return blank(
        outcome,
        declare_results(reassuring=(), alarming=levels),
        (LOGISTIC, PSO_LINEAR, ABC_SVM),
        TaskOptions,
        partial(class_finding, (*levels,), (*(definition.reassuring or ()),)),
        reports=("probabilities", "not_assessed"),
    )


def _with_choices(task: Task, definition: Definition) -> Task:
    """What the definition changes in its base or its kind of outcome."""
    if months := definition.horizon_months:
        fields: dict[str, Any] = {"__base__": task.options, "horizon_months": (Horizon, months)}
        task = replace(task, options=create_model("Options", **fields))
    if definition.public_prior is not None:
        task = replace(task, has_public_prior=definition.public_prior)
    if disease := definition.diagnosis:
        prefixes = tuple(code.replace(".", "") for code in disease.icd10)
        task = replace(task, diagnosis=Diagnosis(disease.name, prefixes, (*disease.snomed,)))
    if (reassuring := definition.reassuring) is not None:
        results = [name for name in task.results if name != UNDETERMINED]
        may = [name for name in results if definition.classes or task.results[name] == "reassuring"]
        if not set(reassuring) <= set(may):
            refuse_any([fault("reassuring", f"takes only: {', '.join(may)}")])
        task = replace(task, results=declare_results(reassuring=reassuring, alarming=results))
    return task


def _without_own(
    find: Callable[[Panel, Limits], RuleFindings], panel: Panel, limits: Limits
) -> RuleFindings:
    """A rule must not take a site's `egfr`, in whatever unit, for the one that it works out."""
    return find(panel.without(panel.own or ()), limits)


def _faults(definition: Definition) -> Iterator[Cause]:
    yield from _outcome_faults(definition)
    for name, one in definition.inputs.items():
        if not one.is_own and name not in ANALYTES:
            yield fault(f"inputs.{name}", "is not a known input. Give its unit, or its levels")
    if not definition.inputs and not definition.based_on:
        yield fault("inputs", "at least one is needed")
    if UNDETERMINED in map(str.casefold, definition.classes or ()):
        yield fault("classes", f"{UNDETERMINED} is the result when there is no estimate")
    for finding in definition.ordinary:
        side, _, name = finding.partition(" ")
        if side not in ("low", "high") or name not in QUANTITIES or not QUANTITIES[name].reference:
            yield fault("ordinary", 'each is "low" or "high" and a known test, as in "high wbc"')


def _outcome_faults(definition: Definition) -> Iterator[Cause]:
    kind: str | None = definition.outcome
    allowed = _KEYS_OF.get(kind or "", ())
    if definition.based_on:
        if not (base := all_tasks().get(definition.based_on)):
            yield fault("based_on", f"must be one of: {', '.join(all_tasks())}")
            return
        kinds = ("binary", "classes")
        inherited = "survival" if isinstance(base.outcome, Survival) else None
        inherited = inherited or kinds[len(base.outcome.classes) > 2]
        if kind not in (None, inherited):
            yield fault("outcome", f"that of {base.name} is {inherited}")
        allowed = _KEYS_OF[inherited] if inherited == "survival" else ()
    elif kind is None:
        yield fault("outcome", 'is needed: "survival", "binary" or "classes"')
        return
    elif kind == "classes" and not definition.classes:
        yield fault("classes", "the list of classes is needed")
    is_of_death = definition.based_on or definition.public_prior
    if is_of_death and "event" in allowed and definition.event not in (None, DEATH):
        yield fault("event", "must be death, which is what based_on and public_prior know about")
    for key in dict.fromkeys(key for keys in _KEYS_OF.values() for key in keys):
        if key not in allowed and getattr(definition, key) is not None:
            yield fault(key, "does not go with this outcome")
