"""Which of a cohort's inputs and rows a model can learn from, or be judged on."""

from dataclasses import dataclass

import numpy as np

from hemacast.arrays import Bools, Floats
from hemacast.errors import InvalidInput
from hemacast.labs.cohort import Cohort
from hemacast.models.tasks.declaration import MAX_MISSING_SHARE, Task
from hemacast.models.tasks.options import TaskOptions
from hemacast.models.tasks.outcomes import Survival

MIN_PATIENTS = 50
_MIN_PRESENT_SHARE = 0.5
_MAX_SHIFT, _MAX_SHIFT_SHARE = 0.05, 1 / 3  # in the risk: in points, and as a part of it


@dataclass(frozen=True)
class Selection:
    """The part of a cohort that a model learns from or is judged on."""

    cohort: Cohort  # the rows that are used, with derived columns
    inputs: tuple[str, ...]
    classes: tuple[str, ...]
    left_out: dict[str, int]  # how many rows, by reason


def select_for_training(task: Task, cohort: Cohort, options: TaskOptions) -> Selection:
    """Choose the inputs, rows and classes to learn from, or refuse the cohort with the numbers."""
    cohort = cohort.with_derived()
    inputs = _choose_inputs(task, _learned_from(task, cohort, options.horizon), options)
    usable = select_rows(task, cohort, inputs, task.outcome.classes, options.horizon)
    classes = task.outcome.learnable(usable.cohort, options.horizon)
    selection = select_rows(task, cohort, inputs, classes, options.horizon)
    refuse_one_sided_gaps(task, cohort, inputs, options.horizon)
    return selection


def select_rows(
    task: Task,
    cohort: Cohort,
    inputs: tuple[str, ...],
    classes: tuple[str, ...],
    horizon: float | None,
    least: int = MIN_PATIENTS,
) -> Selection:
    """Keep the rows that a model with these inputs would answer, and whose outcome is known."""
    tests = _completeness(task, cohort, inputs)
    if task.scope:
        tests[task.scope.otherwise] = task.scope.includes(cohort)
    tests["outcome unknown or in a rare class"] = task.outcome.known(cohort, classes, horizon)

    kept = np.ones(len(cohort), dtype=bool)
    left_out = {}
    for reason, passes in tests.items():
        if count := int((kept & ~passes).sum()):
            left_out[reason] = count
        kept &= passes
    patients = len(np.unique(cohort.patients[kept]))
    if patients < least:
        reasons = "".join(f" Rows left out, {why}: {count}." for why, count in left_out.items())
        message = f"{patients} patients are usable and at least {least} are needed.{reasons}"
        raise InvalidInput("cohort_too_small", message)
    return Selection(cohort.take(kept), inputs, classes, left_out)


def _completeness(task: Task, cohort: Cohort, inputs: tuple[str, ...]) -> dict[str, Bools]:
    """The rows that escape each reason for having too few values."""
    tests: dict[str, Bools] = {
        f"no {name}": ~np.isnan(cohort.column(name)) for name in task.indispensable(inputs)
    }
    share = np.isnan(cohort.matrix(inputs)).mean(axis=1)
    return tests | {"more than a quarter of the inputs missing": share <= MAX_MISSING_SHARE}


def refuse_one_sided_gaps(
    task: Task, cohort: Cohort, inputs: tuple[str, ...], horizon: float | None
) -> None:
    """Refuse to leave out, for want of inputs, mainly the living or mainly the dead.

    A diagnosis is spared, since its tests are rightly ordered for those who may have it.
    """
    if not isinstance(task.outcome, Survival):
        return
    cohort = cohort.take(_with_outcome(task, cohort, horizon))
    event = task.outcome.target(cohort, task.outcome.classes, horizon).event
    kept = np.all(list(_completeness(task, cohort, inputs).values()), axis=0)
    if not _shifts_risk(event, kept):
        return
    name = inputs[np.isnan(cohort.matrix(inputs))[~kept].sum(axis=0).argmax()]
    whole, shifted = event.mean(), event[kept].mean()
    who, side = ("survivors", "high") if shifted > whole else ("those who died", "low")
    message = (
        f"Inputs such as {name} are missing mainly for {who}: the risk is {shifted:.0%} without "
        f"the {(~kept).sum():,} rows that lack too many, and {whole:.0%} with them. A model would "
        f"learn too {side} a risk. Add their results, or leave the inputs out with the option "
        "exclude. If it is only for patients who had the tests, import only those."
    )
    raise InvalidInput("one_sided_inputs", message, name)


def _shifts_risk(risks: Floats, has: Bools) -> bool:
    """Whether the risk among some rows is far from that of all, and by more than chance."""
    if has.all() or not has.any():
        return False
    shift = abs(risks[has].mean() - risks.mean())
    error = risks.std() * np.sqrt(1 / has.sum() - 1 / len(has))
    return bool(shift > max(3 * error, min(_MAX_SHIFT, _MAX_SHIFT_SHARE * risks.mean())))


def _learned_from(task: Task, cohort: Cohort, horizon: float | None) -> Cohort:
    """The rows in scope with an outcome. If they are too few, `select_rows` will say why."""
    rows = _with_outcome(task, cohort, horizon)
    return cohort.take(rows) if rows.sum() >= MIN_PATIENTS else cohort


def _with_outcome(task: Task, cohort: Cohort, horizon: float | None) -> Bools:
    rows = task.outcome.known(cohort, task.outcome.classes, horizon)
    return rows & task.scope.includes(cohort) if task.scope else rows


def _choose_inputs(task: Task, cohort: Cohort, options: TaskOptions) -> tuple[str, ...]:
    if not {*options.inputs, *options.exclude} <= set(task.inputs):
        message = f"The options inputs and exclude take only: {', '.join(task.inputs)}."
        raise InvalidInput("unknown_input", message, "inputs")
    wanted = [name for name in options.inputs or task.inputs if name not in options.left_out()]
    inputs = tuple(
        name for name in task.inputs if name in wanted and _is_usable(task, cohort, name)
    )
    lacking = [name for name in wanted if options.inputs and name not in inputs]
    lacking += [name for name in task.required if np.isnan(cohort.column(name)).all()]
    if lacking:
        message = f"The cohort has too few values of {', '.join(dict.fromkeys(lacking))}."
        raise InvalidInput("missing_inputs", message)
    if not inputs:
        message = f"The cohort has none of the inputs of {task.name}: {', '.join(wanted)}."
        raise InvalidInput("missing_inputs", message)
    return inputs


def _is_usable(task: Task, cohort: Cohort, name: str) -> bool:
    column = cohort.column(name)
    present = column[~np.isnan(column)]
    common = name in task.required or len(present) >= _MIN_PRESENT_SHARE * len(column)
    return common and name not in cohort.unshared and len(np.unique(present)) > 1
