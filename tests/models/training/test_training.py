from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from hemacast.errors import InvalidInput
from hemacast.labs.catalogue import ESOPHAGEAL_BLOOD_VALUES
from hemacast.labs.panel import read_panel
from hemacast.models.inference.artifact import dump_model
from hemacast.models.inference.assess import assess
from hemacast.models.inference.version import ModelVersion
from hemacast.models.learning.calibration import fit_calibration
from hemacast.models.learning.targets import Target
from hemacast.models.tasks import task_named
from hemacast.models.tasks.synthetic import synthetic_cohort
from hemacast.models.training.cross_validation import train
from hemacast.models.training.recipe import Recipe

TASK = task_named("esophageal-survival")
COHORT = synthetic_cohort(TASK, 200, 0)


def changed(**columns):
    return replace(COHORT, columns=COHORT.columns | columns)


def test_the_same_cohort_and_seed_give_the_same_model_on_any_number_of_threads():
    recipe = Recipe.of(TASK, None, {"folds": 3})
    one, two = (train(recipe, COHORT, threads=threads) for threads in (1, 2))
    assert dump_model(one.model) == dump_model(two.model)
    assert (one.probabilities == two.probabilities).all()


def test_nothing_about_a_fold_reaches_the_model_that_scores_it():
    recipe = Recipe.of(TASK, None, {"folds": 3})
    study = train(recipe, COHORT)
    held_out = study.folds == 0
    again = train(recipe, changed(albumin=np.where(held_out, 20, COHORT.columns["albumin"])))
    assert dump_model(again.fold_models[0]) == dump_model(study.fold_models[0])
    assert dump_model(again.fold_models[1]) != dump_model(study.fold_models[1])


def test_one_patients_rows_share_a_fold():
    cohort = replace(COHORT, patients=np.arange(200) // 2)
    folds = train(Recipe.of(TASK, "logistic", {}), cohort).folds
    assert (folds[::2] == folds[1::2]).all()


def test_a_model_uses_the_inputs_that_its_cohort_has():
    cohort = changed(pt=np.full(200, np.nan), sex=np.ones(200))
    inputs = Recipe.of(TASK, None, {"exclude": "age, tt"}).select(cohort).inputs
    assert set(TASK.inputs) - set(inputs) == {"pt", "sex", "age", "tt"}


@pytest.mark.parametrize(
    ("cohort", "message"),
    [
        (COHORT.take(np.arange(30)), "30 patients are usable and at least 50"),
        (changed(died=(np.arange(200) < 3) * 1.0), r"Only \d of 200 patients died"),
        (changed(follow_up=COHORT.columns["follow_up"].clip(0, 40)), "the longest is 40 months"),
    ],
)
def test_a_cohort_that_cannot_support_a_model_is_refused_with_the_numbers(cohort, message):
    with pytest.raises(InvalidInput, match=message):
        Recipe.of(TASK, None, {}).select(cohort)


def test_repeated_rows_do_not_make_up_for_too_few_deaths():
    died = np.arange(200) < 30
    cohort = changed(died=died * 1.0, follow_up=np.where(died, 10.0, 70.0))
    cohort = replace(cohort, patients=np.where(died, cohort.patients % 3, cohort.patients))
    with pytest.raises(InvalidInput, match="Only 3 of 173 patients died"):
        Recipe.of(TASK, None, {}).select(cohort)


def test_one_patients_rows_do_not_make_a_class():
    task = task_named("escc-grade")
    cohort, is_well = synthetic_cohort(task, 150, 0), np.arange(150) < 12
    cohort = replace(cohort, labels=np.where(is_well, "well", cohort.labels))
    recipe = Recipe.of(task, None, {})
    assert "well" in recipe.select(cohort).classes
    assert "well" not in recipe.select(replace(cohort, patients=cohort.patients * ~is_well)).classes


@pytest.mark.parametrize("measured_in_the_anemic", [True, False])
def test_inputs_are_chosen_on_the_rows_that_the_model_learns_from(measured_in_the_anemic):
    task = task_named("anemia-type")
    cohort, anemic = synthetic_cohort(task, 400, 0), np.arange(400) < 150
    columns = {
        "hemoglobin": np.where(anemic, cohort.columns["hemoglobin"], 14),
        "rdw": np.where(anemic == measured_in_the_anemic, cohort.columns["rdw"], np.nan),
    }
    selection = Recipe.of(task, None, {}).select(replace(cohort, columns=cohort.columns | columns))
    assert ("rdw" in selection.inputs) == measured_in_the_anemic


def test_a_test_that_only_the_controls_lack_earns_no_auc():
    task = task_named("pancreatic-cancer")
    cohort, rng = synthetic_cohort(task, 400, 2), np.random.default_rng(0)
    labels = rng.permutation(cohort.labels)
    untested = (labels == "no") & (rng.random(400) < 0.8)
    platelets = np.where(untested, np.nan, cohort.columns["platelets"])
    cohort = replace(cohort, labels=labels, columns=cohort.columns | {"platelets": platelets})
    study = train(Recipe.of(task, None, {"folds": 3, "kernel": "rbf"}), cohort)
    assert roc_auc_score(study.target.labels, study.probabilities[:, 1]) < 0.6


def test_a_model_of_children_refuses_an_adult():
    model = train(Recipe.of(TASK, "logistic", {}), changed(age=np.arange(200) % 14 + 3.0)).model
    release = ModelVersion(model, 1, 0.7, (0.6, 0.8), "test")
    panels = [read_panel(TASK.example | {"age": age}) for age in (1, 9, 50)]
    infant, child, adult = assess(release, panels)
    assert (infant.code, adult.code) == ("too_young", "too_old")
    assert child.estimate.probability > 0


def binary(events):
    return Target(np.column_stack([~events, events]), np.ones(len(events)), events * 1.0)


def test_calibration_recovers_the_true_probabilities():
    rng = np.random.default_rng(0)
    scores = rng.normal(3, 0.2, 20_000)
    truth = 1 / (1 + np.exp(-(scores - 3.1) * 6))
    calibration = fit_calibration(scores, binary(rng.random(len(scores)) < truth))
    assert np.abs(calibration(scores)[:, 1] - truth).max() < 0.02


def test_calibration_does_not_follow_scores_that_run_against_the_outcome():
    events = np.arange(200) < 60
    probabilities = fit_calibration(-1.0 * events, binary(events))(-1.0 * events)[:, 1]
    assert np.abs(probabilities - 0.3).max() < 0.01


@pytest.mark.parametrize(("side", "word"), [(0, "high"), (1, "low")])
def test_blood_that_is_missing_mainly_for_one_side_is_refused(side, word):
    cohort, recipe = synthetic_cohort(TASK, 600, 0), Recipe.of(TASK, None, {})
    rows = np.arange(600)

    def without(gaps, names=ESOPHAGEAL_BLOOD_VALUES):
        blanked = {name: np.where(gaps, np.nan, cohort.columns[name]) for name in names}
        return replace(cohort, columns=cohort.columns | blanked)

    one_sided = (cohort.columns["died"] == side) & (rows % 5 < 3)
    assert len(recipe.select(without(one_sided, ["albumin"])).cohort) == 600  # They are filled in.
    with pytest.raises(InvalidInput, match=f"too {word}") as raised:
        recipe.select(without(one_sided))
    assert raised.value.code == "one_sided_inputs"
    for step in (3, 4, 5):
        assert "albumin" in recipe.select(without(rows % step == side)).inputs
