"""Which of a table's columns a task reads, and which it lacks."""

from collections.abc import Collection

from hemacast.errors import Cause
from hemacast.intake.results.recognition import PREGNANT
from hemacast.intake.tables.advice import (
    column_control,
)
from hemacast.intake.tables.vocabulary import DIED_WITHIN, PATIENT_ID
from hemacast.labs.analyte import Quantity
from hemacast.labs.catalogue import DIFFERENTIAL
from hemacast.labs.relations import DERIVATIONS
from hemacast.models.tasks.declaration import Task
from hemacast.models.tasks.outcomes import Labelled

# The sets of columns that give survival, the preferred first. A horizon alone comes last.
_SURVIVAL_COLUMNS = (
    {"follow_up", "died"},
    {"start_date", "end_date", "death_date", "died"},
    {"start_date", "end_date", "died"},
    {"start_date", "end_date", "death_date"},
    {"follow_up", "death_date"},
    {"time_to_death", "time_to_last_contact", "died"},
    {"time_to_death", "time_to_last_contact"},
    {"died_within_5_years"},
    {"time_to_death", "died"},
    {"time_to_last_contact", "died"},
)


def obtainable(names: Collection[str]) -> set[str]:
    """These values and those that follow from them."""
    known = set(names)
    for name, first, second, _ in DERIVATIONS:
        if first in known and second in known:
            known.add(name)
    return known


def kept_inputs(task: Task) -> set[str]:
    """The task's inputs and context, and what they can be derived from."""
    kept = {*task.inputs, *task.context}
    for name, first, second, _ in reversed(DERIVATIONS):
        if name in kept:
            kept |= {first, second}
    return kept | {"wbc"} if kept.intersection(DIFFERENTIAL) else kept


def trustable(task: Task) -> tuple[str, ...]:
    """What a person may vouch for, when it looks wrong."""
    return (*task.inputs, *(() if isinstance(task.outcome, Labelled) else ("follow_up", "died")))


def spare_names(task: Task) -> set[str]:
    """What is read when scoring, though the model has no use for it: it may be critical."""
    measured = {name for name, kind in task.analytes.items() if isinstance(kind, Quantity)}
    return {*measured, "sex"} - kept_inputs(task)


def names_to_read(task: Task, found: Collection[str], is_cohort: bool) -> set[str]:
    names = kept_inputs(task) | {PATIENT_ID}
    if "pregnancy_trimester" in names:
        names.add(PREGNANT.name)
    if "age" in task.inputs and "age" not in found and "birth_date" in found:
        names |= {"birth_date", "sample_date" if "sample_date" in found else "start_date"}
    if not is_cohort:
        return names
    if "sample_date" in found and not isinstance(task.outcome, Labelled):
        # To see that the blood came first.
        dates = {"start_date"}.intersection(found) or {"end_date", "death_date"}.intersection(found)
        names |= {"sample_date", *dates} if dates else set()
    return names | outcome_columns(task, found)


def outcome_columns(task: Task, found: Collection[str]) -> set[str]:
    """The columns that give the outcome, or none if they are not all there."""
    if isinstance(task.outcome, Labelled):
        return {task.outcome.label.name}.intersection(found)
    horizons = DIED_WITHIN.keys() & found
    return next((way for way in _SURVIVAL_COLUMNS if way.issubset(found)), horizons)


def lacking(task: Task, found: Collection[str], is_cohort: bool) -> list[Cause]:
    causes = []
    available = obtainable([*found, "age"] if "birth_date" in found else found)
    if is_cohort and not outcome_columns(task, found):
        causes.append(_no_outcome(task, found))
    if available.isdisjoint(task.inputs):
        causes.append(_no_column(f"any of {', '.join(task.inputs)}", task.inputs[0]))
    elif is_cohort:
        causes += [_no_column(name, name) for name in task.required if name not in available]
    has_moment = "sample_date" in found or "start_date" in found
    if "birth_date" in names_to_read(task, found, is_cohort) and not has_moment:
        causes.append(
            _no_column("age, nor the day on which to take it from birth_date", "sample_date")
        )
    return causes


def lacking_for_outcomes(task: Task, found: Collection[str]) -> list[Cause]:
    """A table of outcomes needs no input, and no start: its patients' baselines are on record."""
    causes = [] if PATIENT_ID in found else [_no_column(PATIENT_ID, PATIENT_ID)]
    if not outcome_columns(task, {*found, "start_date"}):
        causes.append(_no_outcome(task, found))
    return causes


def _no_outcome(task: Task, found: Collection[str]) -> Cause:
    if isinstance(task.outcome, Labelled):
        return _no_column(task.outcome.label.name, task.outcome.label.name)
    needed = (
        "the outcome, which is follow_up with died, or start_date and end_date with died "
        "or death_date, or time_to_death with time_to_last_contact, or a yes or no such as "
        "died_within_5_years"
    )
    return _no_column(needed, "died" if "follow_up" in found else "follow_up")


def _no_column(what: str, name: str) -> Cause:
    message = f"No column gives {what}. If the file has it, map it with {column_control(name)}."
    return Cause("missing_column", message, name)
