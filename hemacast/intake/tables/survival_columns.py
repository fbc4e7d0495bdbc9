"""Follow-up and death, from whichever columns a table gives them in."""

import re
from collections.abc import Mapping

import numpy as np

from hemacast.arrays import Bools, Floats
from hemacast.intake.tables.advice import vouching
from hemacast.intake.tables.column import Column
from hemacast.intake.tables.headers import OF_DEATH, Rank
from hemacast.intake.tables.intervals import months_followed
from hemacast.intake.tables.vocabulary import DIED_WITHIN, TIME_TO_DEATH, TIME_TO_LAST_CONTACT
from hemacast.models.tasks.outcomes import FOLLOW_UP

_OTHER_EVENT = re.compile(
    r"relaps|recur|progress|metasta|readmi|(?<![a-z])([dpre]fs|[dp]fi)(?![a-z])", re.IGNORECASE
)
_A_MOMENT = 1e-6  # in months
_FEW, _STRAY_SHARE = 2, 0.02
_DAY = FOLLOW_UP.factor("days") or 1


def tell_times_apart(found: dict[str, list[Column]]) -> None:
    """Two columns mapped to follow_up, of which one speaks of death, are its two halves."""
    mapped = [one for one in found.get("follow_up", ()) if one.meaning.rank == Rank.MAPPED]
    deaths = [one for one in mapped if OF_DEATH.search(one.header)]
    if len(mapped) == 2 and len(deaths) == 1:
        for column in found.pop("follow_up"):
            if column in mapped:
                column.rename((TIME_TO_DEATH if column in deaths else TIME_TO_LAST_CONTACT).name)
                found[column.name] = [column]


def rival_horizons(found: Mapping[str, list[Column]]) -> list[Column]:
    """The yes-or-no outcomes, the one to read first: one that was mapped, or else five years."""

    def precedence(column: Column) -> tuple[bool, bool]:
        return column.meaning.rank != Rank.MAPPED, column.name != "died_within_5_years"

    return sorted((found[name][0] for name in found if name in DIED_WITHIN), key=precedence)


def check_is_death(column: Column) -> None:
    """Refuse, as a column of deaths, one whose header names another event."""
    if _OTHER_EVENT.search(column.header):
        raise column.refusal(
            "other_event",
            "names another event than death, and every answer would call it death. Define a task "
            f'of your own with its event, such as event = "relapse". If it is death, say so with '
            f"{vouching('died')}.",
        )


def survival_values(columns: Mapping[str, Column]) -> dict[str, Floats]:
    """follow_up and died, where the outcome's columns do not hold them as they are."""
    start, end, death = map(columns.get, ("start_date", "end_date", "death_date"))
    to_death, to_contact = columns.get(TIME_TO_DEATH.name), columns.get(TIME_TO_LAST_CONTACT.name)
    derived: dict[str, Floats] = {}
    living: Bools = np.zeros(1, dtype=bool)
    if start and end:
        derived["follow_up"] = months_followed(start, end, death)
    elif to_death and to_contact:
        death, living = to_death, _zeros_for_no_death(to_death, to_contact, columns.get("died"))
        is_dead = (to_death.present | to_death.rejected) & ~living
        derived["follow_up"] = np.where(is_dead, months_in(to_death), months_in(to_contact))
    elif only := to_death or to_contact:
        derived["follow_up"] = months_in(only)
    if death and (died := columns.get("died")):
        reason = f"says alive, though there is a {death.name}"
        died.reject(death.present & ~living & (died.values == 0), "contradiction", reason)
    elif death:
        derived["died"] = np.where(death.rejected, np.nan, death.present & ~living)
    return derived


def _zeros_for_no_death(to_death: Column, to_contact: Column, died: Column | None) -> Bools:
    """Some exports write 0 as a survivor's time to death. Their later contact shows it."""
    zeros = to_death.values == 0
    if died:
        zeros &= died.values != 1
    is_code = (zeros & (to_contact.values > 0)).sum() > max(_FEW, _STRAY_SHARE * len(zeros))
    return np.asarray(zeros & is_code)


def months_in(column: Column) -> Floats:
    """A column of durations, in which ">60" outlives a horizon of 60."""
    if column.comparators is None:
        return column.values
    side = (column.comparators == ">").astype(float) - (column.comparators == "<")
    return np.asarray(np.maximum(column.values + side * _A_MOMENT, 0))


def sampled_late(columns: Mapping[str, Column], days_after: int) -> Bools | None:
    """The rows whose blood was taken after follow-up began; None if the dates do not tell."""
    sample, start = columns.get("sample_date"), columns.get("start_date")
    baseline = start.values if start else _latest_start(columns)
    if sample is None or baseline is None:
        return None
    return np.asarray(sample.values > baseline + days_after)


def _latest_start(columns: Mapping[str, Column]) -> Floats | None:
    """The day that follow-up began, from its end and its length, allowing for their rounding."""
    ends = [columns[name].values for name in ("death_date", "end_date") if name in columns]
    if not ends or (follow_up := columns.get("follow_up")) is None:
        return None
    rounding = FOLLOW_UP.factor(follow_up.unit or FOLLOW_UP.unit) or 1
    end = np.where(np.isnan(ends[0]), ends[-1], ends[0])
    return np.asarray(end - (follow_up.values - rounding) / _DAY)
