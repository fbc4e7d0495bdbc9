"""Large work waits in a bounded line, and is done outside the serving process."""

import pytest

from hemacast.models.training.recipe import Recipe
from hemacast.services import jobs
from hemacast.services.turns import Turns
from tests.support.panels import predict
from tests.support.sites import upload
from tests.support.synthetic import SURVIVAL, cohort_csv

FULL = Turns(1, places=0)


def test_a_full_line_of_large_uploads_holds_up_nothing_else(shared_app, monkeypatch):
    monkeypatch.setattr(shared_app.site, "large_uploads", FULL)
    small = cohort_csv(SURVIVAL)
    refused = upload(shared_app.admin, SURVIVAL, small + b"\n" * 2**20)
    assert (refused.status_code, refused.json()["code"]) == (503, "overloaded")
    assert upload(shared_app.admin, SURVIVAL, small).is_success
    assert predict(shared_app.client, "P-1").is_success


def test_monitoring_waits_in_a_bounded_line(shared_app, monkeypatch):
    monkeypatch.setattr(shared_app.site, "reports", FULL)
    assert shared_app.admin.get(f"/v1/monitoring/{SURVIVAL}").json()["code"] == "overloaded"


@pytest.mark.parametrize(("options", "status"), [({}, 202), ({"folds": 99}, 422)])
def test_a_large_cohort_is_checked_in_another_process(shared_app, monkeypatch, options, status):
    cohort = upload(shared_app.admin, SURVIVAL, cohort_csv(SURVIVAL)).json()
    monkeypatch.setattr(jobs, "_LARGE_ROWS", cohort["rows"] - 1)
    monkeypatch.delattr(Recipe, "of")
    job = {"cohort_id": cohort["id"], "options": options}
    assert shared_app.admin.post("/v1/jobs", json=job).status_code == status
