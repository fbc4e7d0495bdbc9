"""What each task makes of its model's estimate."""

import re
from dataclasses import replace
from functools import cache

import pytest

from hemacast.models.tasks import task_named
from hemacast.models.tasks.synthetic import synthetic_cohort
from hemacast.models.training.cross_validation import fit_model
from hemacast.models.training.recipe import Recipe
from tests.support.answers import answer_of

BREAST, ESOPHAGEAL = "breast-surgery-survival", "esophageal-survival"
PANCREATIC, ANEMIA = "pancreatic-cancer", "anemia-type"


@cache
def model_of(name, **options):
    recipe = Recipe.of(task_named(name), "logistic", options)
    selection = recipe.select(synthetic_cohort(recipe.task, 300, 0))
    return fit_model(recipe, selection, lambda _: None)[0]


def ask(model, **changes):
    return answer_of(model, **task_named(model.task).example | changes)


@pytest.mark.parametrize(
    ("threshold", "nodes", "result"),
    [(0.999, 3, "low"), (0.999, 4, "undetermined"), (0.001, 4, "high")],
)
def test_four_positive_nodes_are_never_low_risk(threshold, nodes, result):
    answer = ask(model_of(BREAST, threshold=threshold), positive_nodes=nodes)
    assert answer["result"] == result
    assert ("four or more positive nodes" in answer["summary"]) == (result == "undetermined")


@pytest.mark.parametrize(
    ("far_out", "result"),
    [({"albumin": 16}, "undetermined"), ({"tt": 90}, "undetermined"), ({"age": 19}, "low")],
)
def test_a_model_that_saw_a_milder_value_does_not_reassure(far_out, result):
    answer = ask(model_of(ESOPHAGEAL, threshold=0.999), **far_out)
    assert (answer["result"], answer["probability"] is None) == (result, result != "low")
    assert "unlike_training_data" in [one["code"] for one in answer["warnings"]]
    assert ask(model_of(ESOPHAGEAL, threshold=0.001), **far_out)["result"] == "high"


def test_stage_iv_is_low_risk_only_to_a_model_that_learned_it():
    learned = model_of(ESOPHAGEAL, threshold=0.999)
    unseen = replace(learned, levels_seen={"tnm_stage": [1.0, 2.0, 3.0]})
    unused = model_of(ESOPHAGEAL, threshold=0.999, exclude="tnm_stage")
    results = [ask(model, tnm_stage="IV")["result"] for model in (learned, unseen, unused)]
    assert results == ["low", "undetermined", "undetermined"]
    assert "takes no account of the stage" in ask(unused, tnm_stage="II")["summary"]


@pytest.mark.parametrize("margin", [-1e-3, -1e-5, 1e-5, 1e-3])
@pytest.mark.parametrize(
    ("name", "panel", "figures"),
    [
        (BREAST, {"positive_nodes": 2}, r"is ([\d.]+)%, .* threshold of ([\d.]+)%"),
        (PANCREATIC, {"ca19_9": 17}, r"ratio is ([\d.]+) \(threshold ([\d.]+)\)"),
    ],
)
def test_the_rounded_figures_agree_with_the_result(name, panel, figures, margin):
    model = model_of(name, design="consecutive") if name == PANCREATIC else model_of(name)
    threshold = ask(model, **panel)["probability"] + margin
    options = model.options | {"threshold": threshold}
    summary = ask(replace(model, threshold=threshold, options=options), **panel)["summary"]
    shown, limit = map(float, re.search(figures, summary).groups())
    assert (limit - shown) * margin > 0


def test_cancer_that_stays_more_likely_than_not_is_not_dismissed():
    model = model_of(PANCREATIC)
    unlikely, likely = (ask(model, ca19_9=10, pretest_probability=p) for p in (0.1, 0.98))
    assert (unlikely["result"], likely["result"]) == ("not_suspected", "undetermined")
    assert "not suspected" not in likely["summary"]


def test_an_undetectable_marker_does_not_rule_cancer_out():
    answer = ask(model_of(PANCREATIC), ca19_9=0)
    assert (answer["result"], answer["likelihood_ratio"]) == ("undetermined", None)


@pytest.mark.parametrize(("age", "size"), [(2, "normocytic"), (8, "microcytic")])
def test_cell_size_is_judged_by_a_childs_age(age, size):
    model = replace(model_of(ANEMIA), youngest_age=1)
    blood = {"hemoglobin": 12, "rbc": 4.8, "mcv": 75, "mch": 25, "mchc": 33.3, "hematocrit": 36}
    assert ask(model, age=age, **blood)["morphology"] == size


def test_b12_and_folate_are_measured_together():
    blood = {"hemoglobin": 9, "rbc": 2.4, "mcv": 112, "mch": None, "mchc": None, "hematocrit": None}
    answer = ask(model_of(ANEMIA), **blood)
    assert answer["result"] == "b12_deficiency"
    assert "measure both" in answer["summary"]


def test_a_grade_that_the_model_never_saw_is_named_in_the_summary():
    assert "Not assessed: well." in ask(model_of("escc-grade"))["summary"]
