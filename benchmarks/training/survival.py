"""One fit of the default survival method, on a synthetic cohort."""

import numpy as np
from sklearn.metrics import roc_auc_score

from hemacast.models.learning.censoring import target_at
from hemacast.models.learning.estimators.periods import Periods
from hemacast.models.learning.methods.base import TrainingSet
from hemacast.models.learning.priors import Prior
from hemacast.models.tasks.esophageal_survival import TASK
from hemacast.models.tasks.synthetic import synthetic_cohort
from hemacast.models.training.preprocessing import fit_scaling
from hemacast.models.training.public_priors import public_prior
from hemacast.models.training.recipe import Recipe

TITLE = "The default survival fit"
PEER = "MiniSom with LogisticRegression and RidgeCV"
ENVIRONMENT = "classic"
COHORTS = {100: 5, 340: 10, 3400: 3}

_RECIPE = Recipe.of(TASK, None, {})


def _rows(cohort):
    return cohort.matrix(TASK.inputs), _RECIPE.target(cohort, TASK.outcome.classes)


def prepare(rows, seed):
    values, target = _rows(synthetic_cohort(TASK, rows, seed))
    unseen_values, unseen = _rows(synthetic_cohort(TASK, 4000, 1000 + seed))
    scaling = fit_scaling(values, TASK.inputs, TASK.also_logged)
    columns = tuple(TASK.inputs[position] for position in scaling.source)
    prior = public_prior(columns, scaling.spread, ())
    return {
        "z": scaling(values),
        **Periods.of(target)._asdict(),
        **{f"prior_{name}": part for name, part in prior._asdict().items()},
        "unseen_z": scaling(unseen_values),
        "unseen_labels": unseen.labels,
        "unseen_weights": unseen.weights,
        "follow_up": target.follow_up.months,
        "died": target.follow_up.died,
        "columns": columns,
    }


def train(data, seed):
    target = target_at(_RECIPE.task_options.horizon, data["follow_up"], data["died"])
    prior = Prior(*(data[f"prior_{name}"] for name in Prior._fields))
    z, columns = data["z"], tuple(data["columns"])
    patients = TrainingSet(z, columns, target, np.arange(len(z)), seed, prior=prior)
    return _RECIPE.method.fit(patients, _RECIPE.method_options).predictor


def quality(predictor, data):
    scores = predictor.scores(data["unseen_z"])
    return roc_auc_score(data["unseen_labels"], scores, sample_weight=data["unseen_weights"])
