"""The shipped starters, on the public cohorts."""

from dataclasses import replace

import numpy as np
import pytest

from hemacast.models.evaluation.external import validate
from hemacast.models.inference.artifact import load_model
from hemacast.models.starters import read_starter, shipped_starters
from hemacast.models.starters.sources import public_source
from hemacast.models.tasks import task_named
from hemacast.models.tasks.esophageal_survival import TASK
from hemacast.models.training.cross_validation import train
from hemacast.models.training.recipe import Recipe
from scripts.cohorts import ESOPHAGEAL_FILES, read_files, table_file
from scripts.starters.__main__ import BUILDERS
from scripts.starters.esophageal import OPTIONS
from scripts.starters.sources import FILES
from tests.support.commands import hemacast


@pytest.mark.parametrize(("task", "build"), BUILDERS.items())
def test_rebuilding_gives_the_shipped_model(reference, task, build):
    shipped = load_model(read_starter(shipped_starters()[task]).artifact)
    rebuilt = load_model(build(reference / "cohorts").artifact)
    values = shipped.scaling.typical * np.linspace(0.7, 1.3, 7)[:, None]
    assert rebuilt.probabilities(values) == pytest.approx(shipped.probabilities(values), abs=1e-3)


@pytest.mark.parametrize("files", [ESOPHAGEAL_FILES, ESOPHAGEAL_FILES[::-1]])
def test_the_esophageal_starters_form_carries_from_one_cohort_to_the_other(reference, files):
    seen, unseen = (read_files(TASK, table_file(reference / "cohorts" / name)) for name in files)
    model = train(Recipe.of(TASK, None, OPTIONS), seen).model
    headline = validate(TASK, model, unseen)["headline"]
    print(f"{files[1]}: AUC {headline['auc']:.3f}, stage alone {headline['rule_auc']:.3f}")
    assert headline["auc_low"] > 0.55


@pytest.mark.parametrize(("task", "name", "file"), FILES)
def test_a_starters_cohort_is_known_again_in_part_and_no_other_is(reference, task, name, file):
    cohort = read_files(task_named(task), table_file(reference / "cohorts" / file))
    part = cohort.take(np.random.default_rng(0).permutation(len(cohort))[: len(cohort) // 5])
    assert public_source(task, cohort) == public_source(task, part) == name
    rng = np.random.default_rng(0)
    alike = {name: rng.permutation(values) for name, values in cohort.columns.items()}
    assert public_source(task, replace(cohort, columns=alike)) is None


def test_a_starters_own_cohort_neither_validates_nor_recalibrates_it_here(fresh_app, reference):
    app, url = fresh_app, fresh_app.site.settings.resolved_database_url()
    file = reference / "cohorts" / ESOPHAGEAL_FILES[0]
    assert "no validation at this site" in hemacast(url, "evaluate", TASK.name, file).output
    answer = app.client.post(f"/v1/predict/{TASK.name}", json=TASK.example).json()
    assert answer["model"]["validation"] == "nested cross-validation"
    assert "public cohort" in hemacast(url, "recalibrate", TASK.name, file).stderr
