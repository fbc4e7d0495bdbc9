"""Cohorts that would teach a lie."""

import datetime

import numpy as np
import pytest

from tests.intake.tables.sheets import (
    BREAST,
    PANCREATIC,
    TIDY,
    as_rows,
    changed,
    cohort_of,
    fingerprint,
    imported,
    refusal,
    synthetic_columns,
)

COLUMNS = synthetic_columns(rows=200)
MONTHS, DIED = COLUMNS["follow_up (months)"], COLUMNS["died"]
INPUTS = {name: COLUMNS[name] for name in ("age", "albumin")}
WHOLE = fingerprint(INPUTS | {"follow_up (months)": MONTHS, "died": DIED})


def only(outcome, scale=1):
    return [n * scale if died == outcome else "" for n, died in zip(MONTHS, DIED, strict=True)]


@pytest.mark.parametrize(
    "times",
    [only(1), only(0), [n * died for n, died in zip(MONTHS, DIED, strict=True)]],
    ids=["survivors", "deaths", "zero"],
)
def test_follow_up_that_one_side_lacks_is_refused(times):
    table = INPUTS | {"follow_up (months)": times, "died": DIED}
    assert refusal(table).code == "one_sided_follow_up"


def test_follow_up_that_is_missing_on_both_sides_is_not():
    times = ["" if row % 4 == 0 else months for row, months in enumerate(MONTHS)]
    _, report = imported(INPUTS | {"follow_up (months)": times, "died": DIED})
    assert "50 not known" in report.outcome


@pytest.mark.parametrize(
    ("death", "contact", "scale"),
    [
        ("months_to_death", "months_to_last_contact", 1),
        ("death_days_to", "days_to_last_followup", 30.4375),
        ("Time to death (months)", "Time to last follow-up (months)", 1),
    ],
)
def test_two_columns_of_times_make_one_follow_up(death, contact, scale):
    table = INPUTS | {death: only(1, scale), contact: only(0, scale)}
    assert fingerprint(table) == fingerprint(table | {"died": DIED}) == WHOLE
    assert fingerprint(table, columns={death: "follow_up", contact: "follow_up"}) == WHOLE
    error = refusal(table | {"died": DIED}, columns={death: "follow_up"})
    assert error.code == "one_sided_follow_up"


def dated(days_to_sample, start="start_date"):
    starts = [datetime.date(2005, 1, 1) + datetime.timedelta(row) for row in range(200)]

    def after(days):
        return [day + datetime.timedelta(int(n)) for day, n in zip(starts, days, strict=True)]

    table = {"sample_date": after(days_to_sample), "end_date": after(np.array(MONTHS) * 30.4375)}
    begun = {start: starts} if start else {"follow_up (months)": MONTHS}
    return INPUTS | table | begun | {"died": DIED}


@pytest.mark.parametrize("start", ["start_date", None])
def test_blood_taken_after_the_baseline_is_refused(start):
    assert len(cohort_of(dated([-3] * 200, start))) == 200
    late = dated(np.array(MONTHS) * 30 - 5, start)
    assert refusal(late).code == refusal(late, days_after=90).code == "sampled_after_baseline"


def test_a_few_late_samples_are_left_out_and_a_short_delay_can_be_allowed():
    cohort, report = imported(dated([10] * 3 + [0] * 197))
    assert (len(cohort), report.files[0].set_aside[0].rows) == (197, [2, 3, 4])
    assert len(cohort_of(dated([10] * 200), days_after=14)) == 200


@pytest.mark.parametrize(
    "albumin",
    [
        [25 if died else 45 for died in DIED],
        [40 if died else "" for died in DIED],
        [20 + months / 4 for months in MONTHS],
    ],
    ids=["value", "gap", "time"],
)
def test_an_input_that_gives_the_outcome_away_is_named(albumin):
    error = refusal(COLUMNS | {"albumin": albumin})
    assert (error.code, error.causes[0].field) == ("gives_outcome_away", "albumin")
    _, report = imported(COLUMNS | {"albumin": albumin}, trusted=["albumin"])
    assert report.notes[0].startswith("albumin may give the outcome away")


def test_a_test_that_separates_a_diagnosis_is_only_named():
    table = {"ca19_9": [500 if died else 10 for died in DIED], "cancer": DIED}
    assert imported(table, task=PANCREATIC)[1].notes[-1].startswith("ca19_9 may give")


def test_a_level_in_which_everyone_died_is_named():
    stages = ["IV" if died and row % 2 else "II" for row, died in enumerate(DIED)]
    assert imported(COLUMNS | {"stage": stages})[1].notes[0].startswith("tnm_stage may give")
    assert imported(COLUMNS)[1].notes == []


@pytest.mark.parametrize(
    "labels",
    [{"Result5y:0": "yes"}, {"O": "yes"}, {"tnm_stage:9": "IV"}, {"sex:1": "male"}],
)
def test_a_code_line_that_matches_nothing_is_refused(labels):
    assert refusal(synthetic_columns(), labels=labels).code == "unused_label"


def test_a_codebook_may_list_a_code_that_no_one_has():
    cohort, report = imported(synthetic_columns(), labels={"0": "no", "1": "yes", "2": "yes"})
    assert cohort.fingerprint() == TIDY
    assert report.notes == ["--label number 3 matches no cell of died."]


@pytest.mark.parametrize(
    ("task", "inputs", "name"),
    [(BREAST, "positive_nodes", "died_within_5_years"), (PANCREATIC, "ca19_9", "cancer")],
)
def test_zero_and_one_under_an_unknown_header_need_their_meaning(task, inputs, name):
    table = {inputs: [3, 4], "Result5y": [0, 1]}
    flags = {"task": task, "columns": {"Result5y": name}}
    assert refusal(table, **flags).code == "unknown_labels"
    assert len(cohort_of(table, labels={"0": "yes", "1": "no"}, **flags)) == 2


def test_a_mapped_header_that_names_the_event_needs_no_codes():
    columns = changed("died", "all_cause_death")
    assert fingerprint(columns, columns={"all_cause_death": "died"}) == TIDY
    columns = changed("died", "no_death")
    assert refusal(columns, columns={"no_death": "died"}).code == "unknown_labels"


def test_the_report_says_what_will_be_learned():
    table = {"age": [50] * 4, "follow_up (months)": [10, 70, 80, 20], "died": [1, 1, 0, 0]}
    assert imported(table)[1].outcome == (
        "Within 5 years: 1 died, 2 alive, 1 followed for less. "
        "Over all follow-up: 2 died, 2 alive at last contact."
    )


def test_a_table_pasted_twice_counts_each_patient_once():
    header, *body = as_rows(INPUTS | {"follow_up (months)": MONTHS, "died": DIED})
    _, report = imported([header, *body, *body])
    assert (report.rows, report.patients) == (400, 200)
    assert report.notes[0].startswith("Rows that repeat an earlier row: 200.")


def test_a_zero_for_a_survivors_time_to_death_is_no_death():
    times = {
        "months_to_death": [n or 0 for n in only(1)],
        "months_to_last_contact": [n or 0 for n in only(0)],
    }
    assert fingerprint(INPUTS | times) == fingerprint(INPUTS | times | {"died": DIED}) == WHOLE


@pytest.mark.parametrize("where", ["follow_up>=24", "follow_up<50", "died=1"])
def test_rows_may_not_be_chosen_by_their_outcome(where):
    table = INPUTS | {"follow_up (months)": MONTHS, "died": DIED}
    assert refusal(table, where=[where]).code == "chosen_by_outcome"
    assert len(cohort_of(table, where=[f"follow_up>{min(MONTHS)}", "died=0|1"])) > 190


@pytest.mark.parametrize("side", [0, 1])
def test_a_status_that_one_side_lacks_is_refused_and_one_missing_at_random_is_not(side):
    columns = synthetic_columns(rows=600)
    # The dead are followed for less, as in life.
    died, months = columns["died"], columns["follow_up (months)"]
    columns["follow_up (months)"] = [n / (1 + one) for n, one in zip(months, died, strict=True)]
    gaps = columns | {"died": ["" if one == side and n % 4 else one for n, one in enumerate(died)]}
    error = refusal(gaps)
    assert error.code == "one_sided_status"
    assert ("too high" in str(error)) == (side == 0)
    assert len(cohort_of(gaps, where=["died!="])) < 600
    for step in (2, 3, 5):
        at_random = ["" if n % step == side else one for n, one in enumerate(died)]
        assert len(cohort_of(columns | {"died": at_random})) == 600


def test_a_header_that_denies_the_event_needs_its_codes_explained():
    table = INPUTS | {"follow_up (months)": MONTHS, "never_died": DIED}
    assert "--label" in str(refusal(table, columns={"never_died": "died"}))


@pytest.mark.parametrize(
    ("unit", "scale", "code"),
    [("days", 30.4375, 999), ("days", 30.4375, 9999), ("days", 30.4375, 5000), ("months", 1, 99)],
)
def test_a_code_for_a_survivors_time_to_death_is_refused_until_it_is_named(unit, scale, code):
    death = [n or code for n in only(1, scale)]
    table = INPUTS | {f"{unit}_to_death": death, f"{unit}_to_last_contact": only(0, scale)}
    error = refusal(table)
    assert (error.code, f"--missing {code}" in str(error)) == ("coded_time", True)
    assert code in MONTHS or fingerprint(table, missing=[str(code)]) == WHOLE


@pytest.mark.parametrize("side", [0, 1])
def test_a_code_for_an_unknown_follow_up_is_no_time(side):
    def coded(count):
        rows = np.flatnonzero(np.array(DIED) == side)[:count]
        months = [999 if row in rows else n for row, n in enumerate(MONTHS)]
        return INPUTS | {"follow_up (months)": months, "died": DIED}

    assert refusal(coded(12)).code == "coded_time"
    assert "not known" not in imported(coded(12), trusted=["follow_up"])[1].outcome
    assert "2 not known" in imported(coded(2))[1].outcome


def test_one_date_of_death_for_all_survivors_is_refused():
    table = dated([0] * 200)
    ends = zip(table["end_date"], table.pop("died"), strict=True)
    table["death_date"] = [end if died else datetime.date(2020, 12, 31) for end, died in ends]
    assert refusal(table).code == "coded_time"


def test_times_that_many_really_share_are_no_code():
    capped = {
        "follow_up (months)": np.minimum(MONTHS, 60),
        "died": [died * (n < 60) for n, died in zip(MONTHS, DIED, strict=True)],
    }
    quarterly = {"follow_up (months)": [n // 3 * 3 for n in MONTHS], "died": DIED}
    yearly = {"follow_up (years)": [n // 12 for n in MONTHS], "died": DIED}
    for outcome in (capped, quarterly, yearly):
        assert "not known" not in imported(INPUTS | outcome)[1].outcome


def test_a_table_of_only_the_dead_is_refused_unless_it_is_vouched_for():
    table = INPUTS | {"follow_up (months)": MONTHS, "died": [1] * 200}
    assert refusal(table).code == "only_deaths"
    assert len(cohort_of(table, trusted=["died"])) == 200


def test_a_join_may_not_drop_the_survivors():
    blood = {"MRN": range(200), "albumin": INPUTS["albumin"]}
    header, *rows = as_rows({"MRN": range(200), "follow_up (months)": MONTHS, "died": DIED})
    dead, alive = ([row for row in rows if row[2] == side] for side in (1, 0))
    for listed in (dead, dead + alive[:3]):
        error = refusal(blood, [header, *listed])
        assert error.code == "only_deaths"
        assert f"{200 - len(listed)} patients with results" in str(error)
    assert len(cohort_of(blood, [header, *rows[:80]])) == 80
