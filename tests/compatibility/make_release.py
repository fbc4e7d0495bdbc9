"""Writes this release's fixture: `.venv/bin/python -m tests.compatibility.make_release`.

Run it once for each release, and never again for one that has shipped. All its patients are
synthetic, and its keys open nothing but this database.
"""

import json
import lzma
import math
import tempfile
from importlib.metadata import version
from pathlib import Path

from hemacast.app.demo.patients import admit_patients
from hemacast.models.tasks import all_tasks
from hemacast.models.tasks.synthetic import synthetic_cohort
from hemacast.services.backup import back_up
from hemacast.settings import Settings
from hemacast.store import cohorts
from tests.compatibility.answers import RELEASES, answers_of
from tests.support.in_process import App

PATIENTS = 200
OPTIONS = {"population": "synthetic patients made for a test", "folds": 3}
OUTCOMES = {"escc-grade": {"grade": "poor"}, "pancreatic-cancer": {"cancer": True}}
OUTCOMES["anemia-type"] = {"anemia_type": "iron_deficiency"}


def train_every_method(app, task):
    cohort = cohorts.PackedCohort.of(synthetic_cohort(task, PATIENTS, seed=0))
    with app.database.write() as connection:
        name = "Synthetic cohort"
        cohort_id = cohorts.add_cohort(connection, task.name, name, cohort, {}, "test", "synthetic")
    for method in task.methods:
        wanted = {"cohort_id": cohort_id, "method": method.name, "options": OPTIONS}
        job = app.run(app.admin.post("/v1/jobs", json=wanted).raise_for_status().json()["id"])
        assert job["state"] == "succeeded", job["error"]


def panels_for(task):
    """The example, and the example with some values of three other synthetic patients."""
    columns = synthetic_cohort(task, PATIENTS, seed=1).columns
    varied = [name for name, value in task.example.items() if not isinstance(value, str | bool)]
    others = (
        {name: round(float(columns[name][row]), 2) for name in varied if name in columns}
        for row in range(PATIENTS)
    )
    whole = [other for other in others if not any(map(math.isnan, other.values()))]
    return [{"patient_id": "A-1042", **task.example, **other} for other in [{}, *whole[:3]]]


def record(app, task):
    panels = panels_for(task)
    versions = app.admin.get(f"/v1/models/{task.name}/versions").json()
    expected = [
        {
            "version": one["version"],
            "method": one["method"],
            "answers": answers_of(app.admin, task.name, one["version"], panels),
        }
        for one in versions
    ]
    path = (
        "/v1/predictions/"
        + app.client.post(f"/v1/predict/{task.name}", json=panels[0]).json()["id"]
    )
    outcome = OUTCOMES.get(task.name, {"follow_up": 7, "died": True})
    stored = app.client.post(f"{path}/outcome", json=outcome).raise_for_status().json()
    return {"panels": panels, "versions": expected, "stored": stored}


def record_feed(app):
    """What the demo's messages left, by the route that reads it."""
    admit_patients(app.site)
    routes = ["/v1/feed/held"]
    for number in range(1, 9):
        found = app.admin.post("/v1/patients/search", json={"patient_id": f"DEMO-{number}"}).json()
        routes += [f"/v1/patients/{one['id']}" for one in found["patients"]]
    return {route: app.admin.get(route).raise_for_status().json() for route in routes}


def main():
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=folder, database_url=None, broker_url=None, demo=True)
        app = App(settings)
        feed = record_feed(app)
        for task in all_tasks().values():
            train_every_method(app, task)
        tasks = {task.name: record(app, task) for task in all_tasks().values()}
        app.admin.post("/v1/keys/clinician/revoke").raise_for_status()
        back_up(settings.resolved_database_url(), Path(folder, "backup"), "test")
        database = lzma.compress(Path(folder, "backup").read_bytes())
    name = version("hemacast")
    (RELEASES / f"{name}.db.xz").write_bytes(database)
    expected = {"test_keys": app.keys, "tasks": tasks, "feed": feed}
    (RELEASES / f"{name}.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
