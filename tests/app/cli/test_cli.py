import csv
import gc
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from hemacast.app.cli import main
from hemacast.models.tasks import all_tasks
from tests.support.synthetic import SURVIVAL, cohort_csv


@pytest.fixture
def hemacast(fresh_app):
    env = {"HEMACAST_DATA_DIR": str(fresh_app.site.settings.data_dir)}
    runner = CliRunner(env=env | {"HEMACAST_DATABASE_URL": None}, catch_exceptions=False)
    yield lambda *arguments: runner.invoke(main, list(map(str, arguments)))
    gc.enable()


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "table.csv").write_bytes(content)
        return tmp_path / "table.csv"

    return write


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_train_then_predict_agrees_with_the_api(hemacast, file, fresh_app):
    options = ["--method", "logistic", "--set", "population=Ward 3", "--activate", "--json"]
    trained = json.loads(hemacast("train", SURVIVAL, file(cohort_csv(SURVIVAL)), *options).stdout)
    assert (trained["version"], trained["active"]) == (1, True)
    assert "active" in hemacast("versions", SURVIVAL).stdout

    example = all_tasks()[SURVIVAL].example
    lines = [example, example.values(), (example | {"albumin": 4.2}).values(), example.values()]
    table = "\n".join(",".join(map(str, line)) for line in lines)
    good, bad, last = rows(hemacast("predict", SURVIVAL, file(table.encode())))
    answer = fresh_app.client.post(f"/v1/predict/{SURVIVAL}", json=example).json()
    assert "Ward 3" in answer["summary"]
    assert list(good) == [
        *("row", "result", "probability", "likelihood_ratio", "error"),
        *("patient_id", "critical", "warnings", "summary", "limits_version"),
    ]
    assert good["limits_version"] == bad["limits_version"] == str(answer["limits_version"])
    assert float(good["probability"]) == pytest.approx(answer["probability"], abs=1e-9)
    assert (bad["result"], last["row"]) == ("", "3")
    assert "albumin" in bad["error"]


def test_predict_gives_a_column_for_each_anemia_type(hemacast, file):
    scored = rows(hemacast("predict", "anemia-type", file(cohort_csv("anemia-type", 60))))
    assert len(scored) == 60
    for row in scored:
        shares = [float(cell) for name, cell in row.items() if name.startswith("p_") and cell]
        if "trait does not cause" in row["summary"]:
            assert (row["result"], shares) == ("undetermined", [])
        else:
            assert sum(shares) == pytest.approx(1)
    assert sum(bool(row["p_thalassemia"]) for row in scored) > 50


def test_a_refused_activation_fails_and_names_force(hemacast, file):
    noise = file(cohort_csv(SURVIVAL, shuffled=True))
    trained = hemacast("train", SURVIVAL, noise, "--method", "logistic", "--activate")
    for result in (trained, hemacast("activate", SURVIVAL, 1)):
        assert result.exit_code == 1
        assert "--force" in result.stderr
    assert hemacast("activate", SURVIVAL, 1, "--force", "--reason", "A pilot").exit_code == 0


def test_a_refused_cohort_is_not_kept(hemacast, file, fresh_app):
    result = hemacast("train", SURVIVAL, file(cohort_csv(SURVIVAL, rows=30)))
    assert (result.exit_code, fresh_app.admin.get("/v1/cohorts").json()) == (1, [])


def test_a_starter_can_be_evaluated(hemacast, file):
    task = "pancreatic-cancer"
    figures = json.loads(hemacast("evaluate", task, file(cohort_csv(task)), "--json").stdout)
    assert figures["headline"]["auc"] > 0.8
    assert "table.csv" in hemacast("card", task).stdout


def test_creating_a_key_prints_only_the_key(hemacast, fresh_app):
    key = hemacast("keys", "create", "lab", "--role", "client").stdout
    reply = fresh_app.anonymous.get("/v1/tasks", headers={"Authorization": f"Bearer {key[:-1]}"})
    assert reply.is_success
    hemacast("keys", "revoke", "lab")
    assert "revoked  lab" in hemacast("keys", "list").stdout


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("hemacast.app.cli", {"numpy", "sqlalchemy", "pydantic", "fastapi"}),
        ("hemacast.app.web", {"numba", "scipy", "sklearn", "matplotlib"}),
    ],
)
def test_help_and_serving_stay_light(module, heavy):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert heavy.isdisjoint(loaded)


def test_a_command_in_the_wrong_data_folder_says_so(tmp_path):
    env = {"HEMACAST_DATA_DIR": str(tmp_path / "mistyped"), "HEMACAST_DATABASE_URL": None}

    def run(command):
        return CliRunner(env=env).invoke(main, command, input="A-1042\n")

    for command in ("suspend anemia-type --reason drift", "erase patient --yes", "audit"):
        refused = run(command)
        assert refused.exit_code == 1
        assert f"in {tmp_path / 'mistyped'} is empty" in refused.stderr
    created = run("keys create laboratory --role client")
    assert created.stdout.startswith("hc_")
    assert "Setting up a new database" in created.stderr
    assert not run("keys create pharmacy --role client").stderr
    gc.enable()
