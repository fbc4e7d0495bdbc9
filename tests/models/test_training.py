from dataclasses import replace

import numpy as np
import pytest

from hemacast.models.artifact import dump_model
from hemacast.models.errors import InvalidInput
from hemacast.models.methods.base import Target
from hemacast.models.preprocessing import fit_calibration
from hemacast.models.recipe import Recipe
from hemacast.models.synthetic import synthetic_cohort
from hemacast.models.tasks import task_named
from hemacast.models.training import train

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
