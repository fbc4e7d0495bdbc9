"""What a definition may say, what it means, and what may change later."""

import csv
import io
import re
import tomllib

import numpy as np
import pytest

from hemacast.app.console.mapping_form import options_from
from hemacast.intake.tables import TableFile, TableOptions
from hemacast.intake.tables.draft import draft_task
from hemacast.models.tasks import all_tasks
from hemacast.models.tasks.site.declare import declared_by
from tests.app.console.visitor import Visitor, text_of
from tests.intake.tables.sheets import changed, cohort_of, refusal
from tests.support.commands import hemacast
from tests.support.messages import warnings
from tests.support.site_tasks import GASTRIC, NO_OUTCOME, PANEL, WELL, define, predict, table, train

NAME = GASTRIC["name"]


def with_inputs(**inputs):
    return {"inputs": GASTRIC["inputs"] | inputs}


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"name": "anemia-type"}, "name"),
        ({"name": "a/b"}, "name"),
        ({"title": "two\rlines"}, "title"),
        ({"horizon": 3}, "horizon"),
        ({"outcome": "binary"}, "horizon_months"),
        ({"based_on": "anemia-type"}, "outcome"),
        ({"based_on": "nothing"}, "based_on"),
        ({"reassuring": ["high"]}, "reassuring"),
        ({"ordinary": ["wbc"]}, "ordinary"),
        ({"inputs": {}}, "inputs"),
        (with_inputs(albumen={}), "inputs.albumen"),
        (with_inputs(albumin={"unit": "g/dL"}), "inputs.albumin"),
        (with_inputs(x={"min": 2, "max": 1}), "inputs.x"),
        (with_inputs(x={"levels": ["a", "A"]}), "inputs.x.levels"),
        (with_inputs(x={"levels": ["1", "1.0"]}), "inputs.x.levels"),
        (with_inputs(x={"unit": "mU/L", "other_units": {"MU/L": 1e9}}), "inputs.x"),
        (with_inputs(hb={"unit": "g/dL"}), "inputs.hb"),
        (with_inputs(x={"max": 1, "loinc": ["718-7"]}), "inputs.x.loinc"),
        *(
            (with_inputs(**{name: {"max": 1}}), f"inputs.{name}")
            for name in ("patient_id", "died", "died_within_2_years", "csrf", "bands", "site")
        ),
    ],
)
def test_a_bad_definition_is_refused_by_its_field(shared_app, change, field):
    reply = define(shared_app, GASTRIC | change)
    assert reply.status_code == 422
    assert field in [error["field"] for error in reply.json()["errors"]]


@pytest.mark.parametrize("body", [b"name = ", b"\xff", b"a = " + b"[" * 5000, b"[]"])
def test_malformed_text_is_refused(shared_app, body):
    assert shared_app.admin.post("/v1/tasks", content=body).status_code in (400, 422)


def test_a_version_keeps_its_definition(fresh_app):
    app = fresh_app
    define(app, GASTRIC | with_inputs(cea={"unit": "mg/L"}))
    assert define(app, GASTRIC).status_code == 200  # Anything may change until there is data.
    train(app, NAME)
    before = predict(app, NAME, WELL).json()
    later = GASTRIC | {"title": "Later", "horizon_months": 12, "reassuring": []}
    later["inputs"] = {"age": {}, "cea": {"unit": "ug/L", "max": 9000}}
    assert define(app, later).status_code == 200
    assert predict(app, NAME, WELL).json() | {"id": before["id"]} == before
    for change in (
        with_inputs(cea={"unit": "mg/L"}),
        with_inputs(lauren={"levels": ["diffuse", "intestinal"]}),
        {"outcome": "binary", "horizon_months": None},
    ):
        assert define(app, GASTRIC | change).status_code == 409
    assert app.admin.delete(f"/v1/tasks/{NAME}").status_code == 409
    train(app, NAME)
    after = predict(app, NAME, {"age": 45, "cea": 1}).json()
    assert (after["horizon_months"], after["site_task"]["tone"]) == (12, "alarming")
    admin = Visitor(app, "admin")
    for path in (
        f"/assessments/{before['id']}",
        f"/assessments/{before['id']}/again",
        f"/monitoring/{NAME}?version=1",
    ):
        assert admin.get(path).status_code == 200


def test_an_unused_task_can_be_removed(fresh_app):
    define(fresh_app, GASTRIC)
    assert fresh_app.admin.delete(f"/v1/tasks/{NAME}").status_code == 204
    assert fresh_app.admin.delete("/v1/tasks/anemia-type").status_code == 422
    assert len(fresh_app.client.get("/v1/tasks").json()) == len(all_tasks())


def test_an_ordinary_finding_is_reported_and_does_not_withhold(shared_app):
    binary = {"name": "relapse", "outcome": "binary", "target": "relapse", "ordinary": ["high wbc"]}
    define(shared_app, NO_OUTCOME | binary).raise_for_status()
    train(shared_app, "relapse", exclude="wbc")
    usual, other = (predict(shared_app, "relapse", WELL | {"wbc": n}).json() for n in (80, 0.5))
    assert (usual["result"], other["result"]) == ("low", "undetermined")
    assert "critical_value" in warnings(usual)
    assert "risk of relapse" in usual["headline"]
    train(shared_app, "relapse", threshold=0.999)
    assert predict(shared_app, "relapse", WELL | {"wbc": 80}).json()["result"] == "undetermined"


def test_a_survival_task_words_its_own_event_and_a_relapse_is_never_called_death(shared_app):
    app, timed = shared_app, GASTRIC | {"name": "relapse-free", "event": "relapse"}
    assert define(app, timed | {"public_prior": True}).json()["code"] == "bad_definition"
    define(app, timed).raise_for_status()
    train(app, "relapse-free", "som-amssa-kelm")
    answer = predict(app, "relapse-free", WELL | {"patient_id": "R-1"}).json()
    assert answer["outcome"] == "relapse within 24 months"
    outcome = {"follow_up": 9, "died": True}
    app.client.post(f"/v1/predictions/{answer['id']}/outcome", json=outcome).raise_for_status()
    shown = text_of(Visitor(app, "admin").get(f"/assessments/{answer['id']}").raise_for_status())
    assert "Recorded: relapse at 9 months" in shown
    assert not re.search("death|died|alive", shown, re.IGNORECASE)

    columns, flags = changed("died", "rfs_event"), {"columns": {"rfs_event": "died"}}
    flags["labels"] = {"0": "no", "1": "yes"}
    assert refusal(columns, **flags).code == "other_event"
    assert cohort_of(columns, trusted=["died"], **flags)
    assert cohort_of(columns, task=declared_by(timed), **flags)


def test_classes_are_the_sites_own_words(shared_app):
    classes = {"outcome": "classes", "classes": ["none", "local", "far"], "reassuring": ["none"]}
    define(shared_app, NO_OUTCOME | classes | {"name": "spread", "target": "spread"})
    train(shared_app, "spread")
    well, ill = (predict(shared_app, "spread", panel).json() for panel in (WELL, PANEL))
    assert (well["result"], ill["result"]) == ("none", "far")
    assert well["probability"] == well["probabilities"]["none"]
    withheld = predict(shared_app, "spread", WELL | {"platelets": 8}).json()
    assert (withheld["result"], withheld["outcome"]) == ("undetermined", "the likeliest class")
    address = f"/v1/predictions/{well['id']}/outcome"
    assert shared_app.client.post(address, json={"spread": "local"}).is_success
    for path in (f"/assessments/{well['id']}", "/assessments", "/monitoring/spread"):
        assert "No anemia" not in text_of(Visitor(shared_app, "admin").get(path).raise_for_status())


def test_based_on_keeps_the_rules_and_adds_inputs(shared_app):
    based = {
        "name": "plus",
        "title": "Plus",
        "based_on": "esophageal-survival",
        "horizon_months": 24,
    }
    define(shared_app, based | {"inputs": {"cea": GASTRIC["inputs"]["cea"]}}).raise_for_status()
    train(shared_app, "plus")
    answer = predict(
        shared_app, "plus", {"age": 45, "wbc": 7, "cea": 0.5, "tnm_stage": "IV"}
    ).json()
    assert answer["result"] == "undetermined"
    assert "stage IV is a known high risk" in answer["headline"]
    assert "scores" in answer


@pytest.mark.parametrize(
    "outcome",
    [
        {"outcome": "binary", "target": "relapse"},
        {"outcome": "classes", "target": "spread", "classes": ["none", "local", "other"]},
    ],
    ids=["binary", "classes"],
)
def test_outcomes_are_monitored_by_the_versions_definition(shared_app, outcome):
    app, name, target = shared_app, f"watched-{outcome['outcome']}", outcome["target"]
    define(app, NO_OUTCOME | outcome | {"name": name}).raise_for_status()
    content = table().replace(b",far", b",other")
    train(app, name, content=content)
    rows = list(csv.DictReader(io.StringIO(content.decode())))[:150]
    panels = [
        {"patient_id": f"{name}-{n}", "age": row["age"], "wbc": 7}
        | {"cea": row["CEA (ug/L)"], "lauren": row["Lauren"]}
        for n, row in enumerate(rows)
    ]
    assert app.client.post(f"/v1/predict/{name}/batch", json=panels).json()["answered"] == 150
    lines = [f"patient_id,{target}", *(f"{name}-{n},{row[target]}" for n, row in enumerate(rows))]
    files = {"file": ("outcomes.csv", "\n".join(lines))}
    app.admin.post(f"/v1/outcomes/{name}", files=files).raise_for_status()
    cohort = app.admin.post(f"/v1/monitoring/{name}/cohort").raise_for_status().json()
    define(app, NO_OUTCOME | outcome | {"name": name, "inputs": {"age": {}}}).raise_for_status()
    figures = app.admin.get(f"/v1/monitoring/{name}").json()
    assert figures["performance"]["calibration"]
    assert "cea" in [one["input"] for one in figures["drift"]]
    assert Visitor(app, "admin").get(f"/monitoring/{name}").status_code == 200
    queued = app.admin.post("/v1/jobs", json={"cohort_id": cohort["id"], "kind": "recalibrate"})
    job = app.run(queued.raise_for_status().json()["id"])
    assert job["state"] == "succeeded", job["error"]


def test_a_code_can_be_mapped_to_a_level_with_an_equals_sign():
    assert options_from({"code:1": "size:small=<=20"}).labels == {"size:small": "<=20"}


def test_a_level_that_looks_like_a_blank_is_that_level(fresh_app, tmp_path):
    marks = {"dipstick": ["-", "+", "++"], "margin": ["clear", "unknown"]}
    define(fresh_app, GASTRIC | with_inputs(**{k: {"levels": v} for k, v in marks.items()}))
    columns = {name: np.resize(levels, 300) for name, levels in marks.items()}
    train(fresh_app, NAME, content=table(extra=columns))
    panel = WELL | {"dipstick": "-", "margin": "unknown"}
    answer = predict(fresh_app, NAME, panel).json()
    assert "unlike_training_data" not in warnings(answer)
    (tmp_path / "one.csv").write_text(f"{','.join(panel)}\n{','.join(map(str, panel.values()))}\n")
    url = fresh_app.site.settings.resolved_database_url()
    scored = hemacast(url, "predict", NAME, tmp_path / "one.csv").output
    assert "1 answered" in scored
    assert "imputed_inputs" not in scored


def test_a_draft_keeps_a_minus_beside_a_plus_and_leaves_out_a_duration():
    extra = {"dipstick": np.resize(["-", "+", "++"], 300), "months": np.arange(300)}
    draft = draft_task(TableFile("a.csv", table(extra=extra)), TableOptions())
    inputs = tomllib.loads(draft.toml())["inputs"]
    assert set(inputs["dipstick"]["levels"]) == {"-", "+", "++"}
    assert "months" not in inputs


def test_a_draft_names_no_patient_and_can_be_added(shared_app):
    extra = {"Surname": [f"Name{n}" for n in range(300)], "Value": np.linspace(-3.21, 77.7, 300)}
    text = draft_task(TableFile("My cohort.csv", table(extra=extra)), TableOptions()).toml()
    draft = tomllib.loads(text)
    assert (draft["name"], draft["outcome"]) == ("my-cohort", "survival")
    assert list(draft["inputs"]) == ["age", "wbc", "cea", "lauren", "spread", "value_10"]
    assert draft["inputs"]["cea"]["unit"] == "ug/L"
    assert not any(cell in text for cell in ("Name1", "3.21", "77.7"))
    assert shared_app.admin.post("/v1/tasks", content=text).status_code == 201


def test_the_console_keeps_a_refused_draft_and_overwrites_no_task(fresh_app):
    admin = Visitor(fresh_app, "admin")
    page = admin.submit("/task-draft", files={"file": ("own.csv", table())})
    assert 'name="input:cea"' in page.text
    fields = {"name": "own", "title": "Own", "outcome": "survival", "horizon_months": "24"}
    fields["input:age"] = "age = {}"
    assert admin.submit("/tasks", fields).url.path == "/upload/own"
    again = admin.submit("/tasks", fields)
    assert again.status_code == 409
    assert "horizon_months = 24" in text_of(again)
