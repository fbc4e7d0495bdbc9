"""Every release opens the databases and backups of those before it, with the same answers."""

import json
import lzma
from importlib.metadata import version

import pytest
from fastapi.testclient import TestClient

from hemacast.app.web import create_app
from hemacast.models.tasks import all_tasks
from hemacast.services import backup
from hemacast.settings import Settings
from hemacast.store import cohorts
from tests.compatibility.answers import RELEASES, answers_of, flat


def expected_of(release):
    return json.loads((RELEASES / f"{release}.json").read_text())


def test_this_release_has_a_fixture_with_every_method():
    tasks = expected_of(version("hemacast"))["tasks"]
    stored = {(name, one["method"]) for name, task in tasks.items() for one in task["versions"]}
    trained = {(t.name, method.name) for t in all_tasks().values() for method in t.methods}
    assert stored == trained | {("anemia-type", "pooled-softmax")}  # which only a starter uses


@pytest.mark.parametrize("how", ["opened", "restored to PostgreSQL"])
@pytest.mark.parametrize("release", sorted(path.stem for path in RELEASES.glob("*.json")))
def test_an_earlier_database_gives_the_same_answers(release, how, request, tmp_path):
    file, expected = tmp_path / "release.db", expected_of(release)
    file.write_bytes(lzma.decompress((RELEASES / f"{release}.db.xz").read_bytes()))
    url = f"sqlite:///{file}"
    if how != "opened":
        url = request.getfixturevalue("postgres").new_database()
        backup.restore(url, file, "test")
    asgi = create_app(Settings(data_dir=tmp_path, database_url=url, demo=True))
    request.addfinalizer(asgi.state.site.database.close)
    client, revoked, admin = (
        TestClient(asgi, headers={"Authorization": f"Bearer {expected['test_keys'][role]}"})
        for role in ("client", "clinician", "admin")
    )

    assert revoked.get("/v1/tasks").status_code == 401
    for route, then in expected.get("feed", {}).items():  # The first release had none.
        assert flat(admin.get(route).json()).items() >= flat(then).items()
    for name, task in expected["tasks"].items():
        stored = client.get(f"/v1/predictions/{task['stored']['id']}").json()
        assert flat(stored).items() >= flat(task["stored"]).items()
        for one in task["versions"]:
            answers = answers_of(admin, name, one["version"], task["panels"])
            for now, then in zip(answers, one["answers"], strict=True):
                assert {path: now.get(path) for path in then} == pytest.approx(then, abs=1e-6)
            card = admin.get(f"/v1/models/{name}/versions/{one['version']}/card?format=html")
            assert card.is_success
    with asgi.state.site.database.read() as connection:
        listed = cohorts.list_cohorts(connection)
        found = [cohorts.load_cohort(connection, one["id"]).fingerprint() for one in listed]
    assert found == [one["fingerprint"] for one in listed]
    assert len(found) == len(expected["tasks"])
