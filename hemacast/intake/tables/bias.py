"""Signs that a cohort, though read rightly, would teach a model something false."""

import math
from collections.abc import Collection, Iterator
from itertools import combinations

import numpy as np

from hemacast.arrays import Bools, Floats
from hemacast.errors import Cause
from hemacast.intake.tables.advice import (
    column_control,
    setting,
    vouching,
)
from hemacast.intake.tables.column import listed_rows
from hemacast.intake.tables.survival_columns import sampled_late
from hemacast.intake.tables.table import Table
from hemacast.labs.analyte import Choice
from hemacast.labs.cohort import Cohort, horizon_of
from hemacast.models.tasks.declaration import Task
from hemacast.models.tasks.outcomes import Labelled

_FEW = 2
_MAX_LATE_SHARE = 0.05
_MAX_LOSS_GAP = 0.1  # between the shares of the dead and of the living who have no follow-up
_PLAIN_LOSS_GAP = 0.5  # too wide for chance in any cohort that is large enough to train on
_MIN_PER_GROUP = 20
_MAX_UNKNOWN_SHARE = 0.1
_MAX_UNKNOWN_BIAS = 0.05  # in the share who died
_LEAST_SURVIVORS = 0.05  # of a table of outcomes that leaves patients with results out
_MAX_ROWS = 20_000  # more would change no verdict
_HORIZONS = (6, 12, 60)
_NAMED_AUC, _REFUSED_AUC = 0.93, 0.98
_TRACKS_FOLLOW_UP = 0.95
_CHANCE = 1e-9


def set_aside_late_blood(table: Table) -> None:
    """Blood taken after follow-up began knows some of the outcome. A few such rows are left out."""
    late = sampled_late(table.columns, table.context.options.days_after)
    if late is None or isinstance(table.context.task.outcome, Labelled):
        return
    rows = np.flatnonzero(late & table.grid.readable)
    if len(rows) <= max(_FEW, _MAX_LATE_SHARE * table.columns["sample_date"].present.sum()):
        table.grid.faults |= dict.fromkeys(rows.tolist(), "blood taken after the baseline")
        return
    message = (
        f"The blood of {len(rows):,} of {len(late):,} rows was taken after the baseline at which "
        f"follow-up starts ({listed_rows(table.grid.row_numbers[rows].tolist())}), so it would "
        "show the outcome and not foretell it. Export the results from before the baseline. If "
        f"treatment had not begun, allow up to 90 days with "
        f"{setting('--days-after', 'Days after')}."
    )
    table.file_causes.append(Cause("sampled_after_baseline", message, "days_after"))


def only_deaths(cohort: Cohort, strangers: int, trusted: Collection[str]) -> list[Cause]:
    """Refuse a register of deaths. `strangers` have results, and are not in it."""
    died = cohort.column("died")
    deaths, survivors = int((died == 1).sum()), int((died == 0).sum())
    drops_many = strangers > max(_FEW, _LEAST_SURVIVORS * deaths)
    least = _LEAST_SURVIVORS * (deaths + survivors) if drops_many else 1
    if deaths < _MIN_PER_GROUP or survivors >= least or "died" in trusted:
        return []
    dropped = f", and {strangers:,} patients with results are not in it" if strangers else ""
    message = (
        f"{deaths:,} of the {deaths + survivors:,} patients in the table of outcomes "
        f"died{dropped}. Leaving out the survivors would make the risk too high. Add each of them, "
        f"with their last contact. If none is left out, say so with {vouching('died')}."
    )
    return [Cause("only_deaths", message, "died")]


def one_sided_follow_up(cohort: Cohort) -> list[Cause]:
    """Refuse gaps in follow-up that fall on the dead or the living: such rows are left out."""
    if "follow_up" not in cohort.columns:
        return []
    follow_up, died = cohort.columns["follow_up"], cohort.column("died")
    lost = {"survivors": np.isnan(follow_up[died == 0]), "deaths": np.isnan(follow_up[died == 1])}
    if not all(map(len, lost.values())):
        return []
    if (is_zero := follow_up[died == 0] == 0).mean() > _PLAIN_LOSS_GAP:  # written for "no death"
        lost["survivors"] |= is_zero
    (_, fewer), (who, more) = sorted(lost.items(), key=lambda group: group[1].mean())
    gap, pooled = more.mean() - fewer.mean(), np.concatenate([more, fewer]).mean()
    error = math.sqrt(pooled * (1 - pooled) * (1 / len(more) + 1 / len(fewer)))
    if more.sum() <= _FEW or gap < min(max(_MAX_LOSS_GAP, 3 * error), _PLAIN_LOSS_GAP):
        return []
    message = (
        f"Follow-up is missing for {more.sum():,} of the {len(more):,} {who}, and for "
        f"{fewer.sum():,} of the {len(fewer):,} others. Leaving them out would make the risk too "
        f"{'high' if who == 'survivors' else 'low'}. If the times are in two columns, map "
        f"one with {column_control('time_to_death')} "
        f"and the other with {column_control('time_to_last_contact')}."
    )
    return [Cause("one_sided_follow_up", message, "follow_up")]


def one_sided_status(task: Task, cohort: Cohort) -> list[Cause]:
    """Refuse gaps in who died, if those rows' inputs and follow-up show them to be of one side."""
    name = next(filter(horizon_of, cohort.columns), "died")
    died = cohort.column(name)
    unknown = np.isnan(died)
    if (
        unknown.mean() <= _MAX_UNKNOWN_SHARE
        or min(unknown.sum(), (died == 0).sum(), (died == 1).sum()) < _MIN_PER_GROUP
    ):
        return []
    # A column that these rows lack would make them look average.
    columns = map(cohort.column, (*task.inputs, "follow_up"))
    shared = [one for one in columns if np.isnan(one[unknown]).mean() < 0.5]
    if not shared:
        return []
    values = np.nan_to_num(np.column_stack([one - np.nanmean(one) for one in shared]))
    values = np.c_[np.ones(len(died)), values]
    scores = values @ np.linalg.lstsq(values[~unknown], died[~unknown])[0]
    gap = scores[unknown].mean() - scores[~unknown].mean()
    error = math.sqrt(sum(scores[rows].var() / rows.sum() for rows in (unknown, ~unknown)))
    between = scores[died == 1].mean() - scores[died == 0].mean()
    # The gap, as a part of that between the dead and the living, is one in the share who died.
    if abs(gap) <= 3 * error or abs(gap) * unknown.mean() <= _MAX_UNKNOWN_BIAS * between:
        return []
    who, side = ("survivors", "high") if gap < 0 else ("those who died", "low")
    message = (
        f"{name} is missing for {unknown.sum():,} of {len(died):,} rows, and their values are like "
        f"those of {who}. Leaving them out would make the risk too {side}. Fill it in: a patient "
        "who was lost is alive at their last contact. If the gaps have nothing to do with the "
        f"""outcome, leave the rows out with {setting(f'--where "{name}!="', "Filters")}."""
    )
    return [Cause("one_sided_status", message, name)]


def giveaways(
    task: Task, cohort: Cohort, trusted: Collection[str]
) -> tuple[list[Cause], list[str]]:
    """The inputs that all but give the outcome away, and notes on those that come near it."""
    if task.scope:
        cohort = cohort.take(task.scope.includes(cohort.with_derived()))
    cohort = cohort.take(np.arange(0, len(cohort), len(cohort) // _MAX_ROWS + 1))
    outcomes = list(_outcome_groups(task, cohort))
    # A diagnosis that has a clinical rule is made from these very values, which may separate it.
    is_diagnosis = task.rule is not None and isinstance(task.outcome, Labelled)
    causes, notes = [], []
    for name in task.inputs:
        kind = task.analytes[name]
        is_unordered = isinstance(kind, Choice) and not kind.ordered
        finding = _finding(cohort.column(name), is_unordered, outcomes, cohort.column("follow_up"))
        if finding is None:
            continue
        what, is_certain = finding
        if is_certain and name not in trusted and not is_diagnosis:
            message = (
                f"{name} gives the outcome away: {what}. Was it recorded after the baseline? Leave "
                f"it out with {column_control('ignore')}, or vouch for it with "
                f"{setting(f'--trust {name}', 'Known at the baseline')}."
            )
            causes.append(Cause("gives_outcome_away", message, name))
        elif is_certain or not is_diagnosis:
            notes.append(f"{name} may give the outcome away: {what}. Was it known at the baseline?")
    return causes, notes


def _outcome_groups(task: Task, cohort: Cohort) -> Iterator[list[Bools]]:
    """Ways of sorting the patients by outcome, into groups large enough to compare."""
    if isinstance(task.outcome, Labelled):
        ways = [[np.asarray(cohort.labels == name) for name in task.outcome.classes]]
    else:
        stated = [
            cohort.columns[name] for name in cohort.columns if name == "died" or horizon_of(name)
        ]
        follow_up, died = cohort.column("follow_up"), cohort.column("died")
        ways = [[values == 0, values == 1] for values in stated]
        ways += [[follow_up > months, (died == 1) & (follow_up <= months)] for months in _HORIZONS]
    for groups in ways:
        if len(large := [rows for rows in groups if rows.sum() >= _MIN_PER_GROUP]) > 1:
            yield large


def _finding(
    values: Floats, is_unordered: bool, outcomes: list[list[Bools]], follow_up: Floats
) -> tuple[str, bool] | None:
    """What is suspect about one input, and whether it is past doubt."""
    missing = np.isnan(values)
    if missing.all() or not outcomes:
        return None
    by_value = max(_separation(values, groups, is_unordered) for groups in outcomes)
    by_gap = max(_separation(missing.astype(float), groups, False) for groups in outcomes)
    both = ~missing & ~np.isnan(follow_up)
    if both.sum() >= 2 * _MIN_PER_GROUP and np.ptp(values[both]) and np.ptp(follow_up[both]):
        correlation = abs(np.corrcoef(_ranks(values[both]), _ranks(follow_up[both]))[0, 1])
        if correlation >= _TRACKS_FOLLOW_UP:
            return (
                f"it follows the length of follow-up, with a rank correlation of {correlation:.2f}",
                True,
            )
    if (auc := max(by_value, by_gap)) >= _NAMED_AUC:
        subject = "alone it" if by_value >= by_gap else "whether it is missing"
        return f"{subject} has an AUC of {auc:.2f}", auc >= _REFUSED_AUC
    if count := _without_exception(values, outcomes[0]):
        return f"all {count:,} patients with one of its values have the same outcome", False
    return None


def _separation(values: Floats, groups: list[Bools], is_unordered: bool) -> float:
    """The AUC, in either direction, of the two groups that the values tell apart least."""
    areas = []
    for first, second in combinations(groups, 2):
        rows = (first | second) & ~np.isnan(values)
        scores, is_second = values[rows], second[rows]
        count, others = int(is_second.sum()), int((~is_second).sum())
        if min(count, others) < _MIN_PER_GROUP:
            return 0.5
        if is_unordered:
            levels = np.unique(scores, return_inverse=True)[1]
            scores = (np.bincount(levels, is_second) / np.bincount(levels))[levels]
        area = (_ranks(scores)[is_second].sum() - count * (count + 1) / 2) / (count * others)
        areas.append(max(area, 1 - area))
    return float(min(areas))


def _without_exception(values: Floats, groups: list[Bools]) -> int:
    """The size of a level that holds only one outcome, if chance cannot explain that."""
    known = np.any(groups, axis=0) & ~np.isnan(values)
    levels, level_of = np.unique(values[known], return_inverse=True)
    sizes = np.bincount(level_of)
    for group in groups if 1 < len(levels) <= _MIN_PER_GROUP else ():
        is_pure = np.bincount(level_of, group[known]) == sizes
        largest = int(sizes[is_pure].max(initial=0))
        if float(group[known].mean()) ** largest < _CHANCE:
            return largest
    return 0


def _ranks(values: Floats) -> Floats:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - (counts - 1) / 2)[inverse], dtype=float)
