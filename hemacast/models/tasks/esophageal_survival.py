"""Five-year survival with esophageal cancer, from blood values before treatment."""

from hemacast.labs.catalogue import CHOICES, ESOPHAGEAL_BLOOD_VALUES
from hemacast.labs.panel import Panel
from hemacast.labs.rules.limits import Limits
from hemacast.labs.rules.scores import published_scores
from hemacast.models.learning.methods.logistic import LOGISTIC
from hemacast.models.learning.methods.som_amssa_kelm import SOM_AMSSA_KELM
from hemacast.models.tasks.declaration import Case, Diagnosis, Rule, Task
from hemacast.models.tasks.findings import (
    BloodScore,
    Finding,
    RuleFindings,
)
from hemacast.models.tasks.options import SurvivalOptions
from hemacast.models.tasks.outcomes import Survival
from hemacast.models.tasks.wording import SURVIVAL_RESULTS, survival_finding

ESOPHAGEAL_CANCER = Diagnosis(
    "esophageal cancer", ("C15",), ("363402007", "372138000", "276804009", "276803003")
)
EXAMPLE_BLOOD = {
    "wbc": 6.8,
    "neutrophils": 4.4,
    "lymphocytes": 1.7,
    "monocytes": 0.5,
    "eosinophils": 0.15,
    "basophils": 0.03,
    "rbc": 4.4,
    "hemoglobin": 13.4,
    "platelets": 240,
    "total_protein": 70,
    "albumin": 41,
    "globulin": 29,
    "pt": 11.5,
    "inr": 1.0,
    "aptt": 31,
    "tt": 16.5,
    "fibrinogen": 3.4,
}
_STAGE = CHOICES["tnm_stage"]
_ABOUT_SCORES = "Published scores, which are not part of the estimate"


def _find(panel: Panel, _limits: Limits) -> RuleFindings:
    found = published_scores(panel.values)
    if panel.comparators:  # A bound gives a score that it settles: a CRP of <5 is mGPS 0.
        first, *others = (published_scores(end.values) for end in panel.interval_ends())
        found = [one for one in first if all(one in other for other in others)]
    scores: list[BloodScore] = []
    words = []
    for (name, label, _, _, is_worse), exact in found:
        value = round(exact, 2)
        scores.append({"name": name, "label": label, "value": value, "higher_is_worse": is_worse})
        words.append(f"{label} {value:g}")
    details = f"{_ABOUT_SCORES}: {'; '.join(words)}." if scores else ""
    return RuleFindings(scores=scores, details=details)


def _interpret(case: Case) -> Finding:
    finding, model = survival_finding(case), case.model
    stage, uses_stage = case.values.get("tnm_stage"), "tnm_stage" in model.inputs
    remarks = [finding.detail]
    if not uses_stage:
        remarks.append("The estimate takes no account of the stage.")
    if model.evidence == "public-cohort":
        remarks.append("Blood values count only once this site trains its own model.")
    is_learned = uses_stage and stage in model.levels_seen["tnm_stage"]
    if stage is not None and stage >= _STAGE.levels["III"] and not is_learned:
        level = _STAGE.level(stage)
        finding.danger = f"stage {level} is a known high risk that this model never learned"
    finding.detail = " ".join(filter(None, remarks))
    return finding


TASK = Task(
    name="esophageal-survival",
    title="Esophageal cancer survival",
    description="Risk of death within five years, from blood values before treatment.",
    inputs=(*ESOPHAGEAL_BLOOD_VALUES, "age", "sex", "tnm_stage"),
    outcome=Survival(),
    results=SURVIVAL_RESULTS,
    methods=(SOM_AMSSA_KELM, LOGISTIC),
    options=SurvivalOptions,
    interpret=_interpret,
    find=_find,
    context=("crp",),
    reports=("scores",),
    example={"age": 64, "sex": "male", "tnm_stage": "II", **EXAMPLE_BLOOD},
    synthetic={
        "survived": {"age": 60, "albumin": 42.5, "lymphocytes": 1.9},
        "died": {"age": 66, "albumin": 39.5, "neutrophils": 5, "fibrinogen": 3.8, "tnm_stage": 2.7},
    },
    rule=Rule("TNM stage III or IV", "died", ("tnm_stage",), lambda stage: stage, 2),
    diagnosis=ESOPHAGEAL_CANCER,
)
