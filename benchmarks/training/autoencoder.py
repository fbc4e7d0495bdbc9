"""The autoencoder search on 70% of the Haberman cohort, with a sixth of its default budget."""

from dataclasses import asdict

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.cohorts import public_cohort
from hemacast.models.learning.estimators import autoencoder_training as schedule
from hemacast.models.learning.estimators.swarm_autoencoder import SwarmAutoencoder
from hemacast.models.learning.folds import assign_folds, splits
from hemacast.models.learning.methods.pso_autoencoder import INNER_FOLDS, AutoencoderOptions
from hemacast.models.tasks.breast_surgery_survival import TASK
from hemacast.models.training.preprocessing import fit_scaling
from hemacast.models.training.recipe import Recipe

TITLE = "The autoencoder search"
PEER = "the same networks in PyTorch, with fused Adam"
ENVIRONMENT = "torch"
COHORTS = {306: 1}

_OPTIONS = AutoencoderOptions(particles=5, iterations=1)


def prepare(rows, seed):
    cohort = public_cohort(TASK.name, "breast-haberman.csv")
    target = Recipe.of(TASK, None, {}).target(cohort, TASK.outcome.classes)
    seen = assign_folds(target, cohort.patients, 10, seed) < 7
    values = cohort.matrix(TASK.inputs)
    z = fit_scaling(values[seen], TASK.inputs, ())(values)
    data = {
        "z": z[seen],
        "labels": target.labels[seen],
        "folds": assign_folds(target.take(seen), cohort.patients[seen], INNER_FOLDS, 0),
        "test_z": z[~seen],
        "test_labels": target.labels[~seen],
        "steps": [schedule.PRETRAINING_STEPS, schedule.HEAD_STEPS, schedule.TUNING_STEPS],
        "learning_rate": schedule.LEARNING_RATE,
    }
    # An architecture's cost varies thirtyfold, so the peer is given those that our swarm visits.
    visited = [asdict(architecture) for architecture in train(data, 0).trained_[:-1]]
    return data | {name: np.array([each[name] for each in visited]) for name in visited[0]}


def train(data, seed):
    """Always the one search that the peer replays."""
    search = SwarmAutoencoder(**_OPTIONS.model_dump(), cv=splits(data["folds"]))
    return search.fit(data["z"], data["labels"])


def quality(fitted, data):
    return roc_auc_score(data["test_labels"], fitted.decision_function(data["test_z"]))
