"""What hospitals call each column, and the columns that a table has beside the analytes."""

from hemacast.models.labs.analyte import Analyte, Choice
from hemacast.models.labs.catalogue import ANALYTES, NO, YES
from hemacast.models.outcomes import FOLLOW_UP, Labelled
from hemacast.models.tasks.declaration import Task

_VITAL_STATUS = {
    "no": f"{NO}|alive|living|survived|survivor|survival|censored",
    "yes": rf"{YES.removesuffix('|present')}|dead|died|deceased|death|expired",
}
DIED = Choice("died", "Died", {"no": 0, "yes": 1}, _VITAL_STATUS)
DIED_IN_5_YEARS = Choice("died_within_5_years", "Died in five years", DIED.levels, _VITAL_STATUS)
DATES = ("start_date", "end_date", "death_date", "birth_date", "sample_date")
PATIENT_ID = "patient_id"
UNIT_COLUMN = "unit"

# Spaces, punctuation, accents and letter case do not count. Catalogue names need no entry.
SYNONYMS = {
    "wbc": "white blood cells, white blood cell, white cells, white cell, wcc, leukocytes, "
    "leukocyte, leucocytes, leucocyte, leukozyten, leucocitos, leuko, leu, tlc",
    "neutrophils": "neutrophil, neut, neuts, neu, ne, neutro, anc, neutrophile, neutrofilos",
    "lymphocytes": "lymphocyte, lymph, lymphs, lym, ly, lympho, alc, lymphozyten, linfocitos",
    "monocytes": "monocyte, mono, monos, mon, mo, amc, monozyten, monocitos",
    "eosinophils": "eosinophil, eos, eo, eosino, eosin, aec, eosinophile, eosinofilos",
    "basophils": "basophil, baso, basos, bas, ba, basophile, basofilos",
    "rbc": "red blood cells, red blood cell, red cells, red cell, rcc, erythrocytes, erythrocyte, "
    "erythrozyten, eritrocitos, ery",
    "hemoglobin": "hb, hgb, hemoglobine, hemoglobina, hamoglobin",
    "hematocrit": "hct, ht, hkt, pcv, packed cell volume, hematocrite, hematocrito, hamatokrit",
    "mcv": "mean corpuscular volume, vcm, vgm",
    "mch": "mean corpuscular hemoglobin, hcm, tcmh",
    "mchc": "mean corpuscular hemoglobin concentration, chcm, ccmh",
    "rdw": "rdw cv, red cell distribution width, red blood cell distribution width, "
    "erythrocyte distribution width",
    "platelets": "platelet, plt, plts, thrombocytes, thrombocyte, thrombozyten, plaquettes, "
    "plaquetas",
    "total_protein": "tp, protein total, t protein, tprot, gesamteiweiss",
    "albumin": "alb, albumine, albumina",
    "globulin": "globulins, glob, glb, glo",
    "pt": "protime",
    "inr": "pt inr, international normalized ratio, international normalised ratio",
    "aptt": "ptt, partial thromboplastin time",
    "fibrinogen": "fib, fbg, fibrinogene, fibrinogeno",
    "ca19_9": "carbohydrate antigen 19 9, cancer antigen 19 9, cancer ag 19 9",
    "age": "patient age, age at diagnosis, age at surgery, age at operation, age at heart attack, "
    "alter, edad",
    "sex": "gender, patient sex, patient gender, sex at birth, geschlecht, sexe, sexo",
    "tnm_stage": "stage, tnm, tnm staging, ajcc stage, uicc stage, ptnm, ptnm stage, ctnm stage, "
    "clinical stage, pathological stage, pathologic stage, overall stage, tumor stage",
    "tumor_site": "tumor location",
    "positive_nodes": "positive lymph nodes, nodes positive, lymph nodes positive, pos nodes, "
    "number of positive nodes, number of positive lymph nodes, number of positive axillary nodes",
    "fractional_shortening": "fs",
    "lvdd": "lvedd, lvidd",
    "wall_motion_score": "wms",
    "wall_motion_index": "wmsi, wmi, wall motion score index",
    "pregnancy_trimester": "trimester",
    "pretest_probability": "prior probability",
    "patient_id": "mrn, medical record number, patient number, patient no, pat id, pt id, "
    "subject id, participant id, hospital number, nhs number, pid",
    "follow_up": "follow up time, follow up duration, fu, fu time, futime, survival time, os time, "
    "overall survival time, time to event",
    "died": "death, dead, deceased, death event, mortality, is dead",
    "died_within_5_years": "died within five years, death within 5 years, died in 5 years, "
    "5 year mortality, five year mortality, 5 year death",
    "start_date": "diagnosis date, date of diagnosis, dx date, surgery date, date of surgery, "
    "operation date, date of operation, index date, entry date, enrollment date, enrolment date, "
    "date of enrollment, follow up start, date diagnosed",
    "end_date": "last follow up, last follow up date, date of last follow up, follow up date, "
    "last contact, last contact date, date of last contact, last seen, date last seen, "
    "last seen date, last visit, exit date, censor date, follow up end, death or last contact, "
    "date of death or last follow up, date of death or last contact",
    "death_date": "date of death, dod",
    "birth_date": "date of birth, dob, birthday, born",
    "sample_date": "collection date, date collected, specimen date, test date, date of test, "
    "date of sample, sampling date",
    "grade": "differentiation, histological grade, histologic grade, tumor differentiation, "
    "degree of differentiation, grading",
    "anemia_type": "type of anemia, anemia class",
}
# These may mean something else, so any plainer header wins over them.
VAGUE_SYNONYMS = {
    "patient_id": "id, patient, subject, case id, record id, study id",
    "died": "status, vital status, survival status, os status, os event, outcome, event, alive, "
    "still alive, survived, survival, os, overall survival, censor, censored",
    "died_within_5_years": "5 year survival, five year survival, survived 5 years, 5 year status",
    "follow_up": "time, survival, os, overall survival",
    "sample_date": "date",
    "tumor_site": "location",
    "tumor_length": "length",
    "tumor_width": "width",
    "tumor_thickness": "thickness",
    "total_protein": "protein",
}
FILLER = (
    "serum plasma count counts level levels value result baseline preop preoperative pretreatment "
    "abs absolute total whole auto automated calculated lab loinc blood of"
)
# The same name in one of these units is another measurement.
LOOK_ALIKE_UNITS = {"pt": "%", "rdw": "fl", "albumin": "%", "globulin": "%"}


def kinds_for(task: Task) -> dict[str, Analyte]:
    """How to read each column that is neither a date nor an id."""
    if isinstance(task.outcome, Labelled):
        return {**ANALYTES, task.outcome.label.name: task.outcome.label}
    return ANALYTES | {kind.name: kind for kind in (FOLLOW_UP, DIED, DIED_IN_5_YEARS)}


def outcome_names(task: Task) -> list[str]:
    return [name for name in kinds_for(task) if name not in ANALYTES]


def mappable_names(task: Task) -> list[str]:
    own = [*task.inputs, *task.context, *outcome_names(task), PATIENT_ID, *DATES]
    return list(dict.fromkeys([*own, *ANALYTES]))
