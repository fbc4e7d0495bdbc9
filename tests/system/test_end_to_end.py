import json
import re
import subprocess

import psutil

from hemacast.models.starters import shipped_starters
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


def test_the_demo_answers_every_task_and_ctrl_c_leaves_nothing_running(embedded_site):
    server = embedded_site.serve("--demo")
    curl = wait_for(lambda: re.search(r"export KEY=.*\ncurl .*", server.output()), 240)[0]
    assert json.loads(subprocess.check_output(curl, shell=True))["result"] == "iron_deficiency"
    http = embedded_site.http(server, re.search(r"hc_[\w-]+", curl)[0])
    for task in all_tasks().values():
        answer = http.post(f"/v1/predict/{task.name}", json=task.example).json()
        if task.name in shipped_starters():
            assert answer["model"]["evidence"] == "public-cohort"
        else:
            assert answer["model"]["evidence"] == "synthetic"
            assert answer["model"]["method"] == task.methods[0].name
    assert not (embedded_site.folder / "data/hemacast.db").exists()

    family = server.family()
    assert server.interrupt() == 0
    assert not re.search(r"^(\{|Warning|Error)", server.output(), re.MULTILINE)
    assert len(server.output().splitlines()) < 20
    assert len(family) >= 3
    assert [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
