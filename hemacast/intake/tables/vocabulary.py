"""What hospitals call each column, and the columns that a table has beside the analytes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from hemacast.intake.results.recognition import PREGNANT
from hemacast.labs.analyte import Analyte, Choice
from hemacast.labs.catalogue import NO, YES
from hemacast.labs.cohort import died_within, horizon_of
from hemacast.labs.synonyms import FIELD_SYNONYMS
from hemacast.models.tasks.declaration import Task
from hemacast.models.tasks.outcomes import FOLLOW_UP, Labelled

_VITAL_STATUS = {
    "no": f"{NO}|(0: ?)?(alive|living)|survived|survivor|survival|censored",
    "yes": rf"{YES.removesuffix('|present')}|(1: ?)?(dead|deceased)|died|death|expired",
}
DIED = Choice("died", "Died", {"no": 0, "yes": 1}, _VITAL_STATUS)
DIED_WITHIN = {
    name: replace(DIED, name=name, label=name) for name in map(died_within, range(1, 241))
}
_USUAL_HORIZONS = (60, 1, 3, 6, 12, 24, 36, 120)
TIME_TO_DEATH = replace(FOLLOW_UP, name="time_to_death", label="Time to death")
TIME_TO_LAST_CONTACT = replace(FOLLOW_UP, name="time_to_last_contact", label="Time to last contact")
DURATIONS = (FOLLOW_UP.name, TIME_TO_DEATH.name, TIME_TO_LAST_CONTACT.name)
DATES = ("start_date", "end_date", "death_date", "birth_date", "sample_date")
PATIENT_ID = "patient_id"
SITE = "site"
UNIT_COLUMN = "unit"

# Spaces, punctuation, accents and letter case do not count. Catalogue names need no entry.
SYNONYMS = {
    **FIELD_SYNONYMS,
    "follow_up": "follow up time, follow up duration, fu, fu time, futime, survival time, os time, "
    "overall survival time, time to event, follow up period, length of follow up, "
    "duration of follow up",
    "died": "death, dead, deceased, death event, mortality, is dead",
    "time_to_death": "to death, time until death, until death",
    "time_to_last_contact": "to last contact, to last follow up, time to last follow up, "
    "to last visit, to last known alive, time to censoring, to censoring",
    "site": "centre, center, hospital, institution, study site, study centre, study center",
    "start_date": "diagnosis date, date of diagnosis, dx date, surgery date, date of surgery, "
    "operation date, date of operation, index date, entry date, enrollment date, enrolment date, "
    "date of enrollment, follow up start, date diagnosed, op date, mi date, date of mi, "
    "baseline date, date of baseline",
    "end_date": "last follow up, last follow up date, date of last follow up, follow up date, "
    "last contact, last contact date, date of last contact, last seen, date last seen, "
    "last seen date, last visit, exit date, censor date, follow up end, death or last contact, "
    "date of death or last follow up, date of death or last contact, last fu, last fu date, "
    "date of last fu, date of last visit, last visit date",
    "death_date": "date of death, dod",
    "birth_date": "date of birth, dob, birthday, born",
    "sample_date": "collection date, date collected, specimen date, test date, date of test, "
    "date of sample, sampling date, date of collection, collected, collected on, collected at, "
    "collection date time, draw date",
    "grade": "differentiation, histological grade, histologic grade, tumor differentiation, "
    "degree of differentiation, grading, histological grading, histology grade, "
    "pathological grade, pathologic grade, differentiation grade",
    "anemia_type": "type of anemia, anemia class",
}
# These may mean something else, so any plainer header wins over them.
VAGUE_SYNONYMS = {
    "patient_id": "id, patient, subject, case id, record id, study id",
    "died": "status, vital status, survival status, os status, os event, outcome, event, alive, "
    "still alive, survived, survival, os, overall survival, censor, censored, "
    "status at last follow up, last status",
    "tnm_stage": "clinical stage, ctnm stage, cstage, ajcc clinical tumor stage, "
    "ajcc clinical stage",
    "start_date": "baseline, admission date, date of admission",
    "follow_up": "time, survival, os, overall survival",
    "sample_date": "date, collection time",
    "tumor_site": "location",
    "tumor_length": "length",
    "tumor_width": "width",
    "tumor_thickness": "thickness",
    "total_protein": "protein",
}
# A three-part differential counts granulocytes, which are nearly all neutrophils and never fewer.
STAND_INS = {"neutrophils": "granulocytes, granulocyte, gran, gra, grans, granulozyten"}
FILLER = (
    "serum plasma count counts level levels value result baseline preop preoperative pretreatment "
    "abs absolute total whole auto automated calc calculated lab loinc blood of"
)


@lru_cache(maxsize=256)
def kinds_for(task: Task) -> Mapping[str, Analyte]:
    """How to read each column that is neither a date nor an id."""
    return {**task.analytes, **{kind.name: kind for kind in (*_outcomes(task), PREGNANT)}}


def _outcomes(task: Task) -> tuple[Analyte, ...]:
    if isinstance(task.outcome, Labelled):
        return (task.outcome.label,)
    return FOLLOW_UP, DIED, TIME_TO_DEATH, TIME_TO_LAST_CONTACT, *DIED_WITHIN.values()


def outcome_names(task: Task) -> list[str]:
    return [kind.name for kind in _outcomes(task)]


def outcome_choice(task: Task) -> Choice:
    """The levels of the task's coded outcome columns."""
    return task.outcome.label if isinstance(task.outcome, Labelled) else DIED


def is_coded_outcome(task: Task, name: str) -> bool:
    return name == outcome_choice(task).name or name in DIED_WITHIN


def own_spelling(name: str) -> str:
    """The one name of a column that has several: `died_within_12_months` is of 1 year."""
    months = horizon_of(name)
    return died_within(months) if months else name


def mappable_names(task: Task) -> list[str]:
    """What a column can hold, the task's own first, with the usual horizons only."""
    own = [*task.inputs, *task.context, *outcome_names(task), PATIENT_ID, *DATES, SITE]
    names = dict.fromkeys([*own, *kinds_for(task)])
    return [name for name in names if horizon_of(name) in (None, *_USUAL_HORIZONS)]
