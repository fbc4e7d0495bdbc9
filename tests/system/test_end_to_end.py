import re

from hemacast.models.tasks import all_tasks
from tests.support.servers import wait_for
from tests.support.sites import finished, submit
from tests.support.synthetic import SURVIVAL, cohort_csv


def test_upload_train_activate_and_predict_on_postgresql_and_redis(deployed_site, reference):
    http = deployed_site.http(deployed_site.serve())
    deployed_site.worker()
    cohort = (reference / "cohorts/survival-nhanes-cancer.csv").read_bytes()
    job = finished(http, submit(http, SURVIVAL, cohort))
    assert job["headline"]["auc"] >= 0.77
    http.post(f"/v1/models/{SURVIVAL}/versions/{job['version']}/activate").raise_for_status()
    answer = http.post(f"/v1/predict/{SURVIVAL}", json=all_tasks()[SURVIVAL].example).json()
    assert answer["result"] == ("high" if answer["probability"] > answer["threshold"] else "low")
    assert answer["cluster"] in range(1, 6)
    assert answer["factors"]


def test_cancelling_frees_the_worker_and_makes_no_version(embedded_site):
    http = embedded_site.http(embedded_site.serve())
    task = "breast-surgery-survival"
    endless = submit(http, task, cohort_csv(task), options={"particles": 40, "iterations": 500})
    wait_for(lambda: http.get(f"/v1/jobs/{endless}").json()["progress"] > 0)
    assert http.post(f"/v1/jobs/{endless}/cancel").json()["state"] == "cancelled"
    assert finished(http, submit(http, task, cohort_csv(task), method="logistic"))["version"] == 1


def test_only_the_first_start_prints_an_admin_key(embedded_site):
    first = embedded_site.serve()
    (key,) = re.findall(r"hc_\S+", first.output())
    first.interrupt()
    second = embedded_site.serve()
    assert "hc_" not in second.output()
    assert embedded_site.http(second, key).get("/v1/jobs").json() == []
