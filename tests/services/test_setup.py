import lzma

from hemacast.labs.panel import read_panel
from hemacast.models.inference.assess import assess
from hemacast.models.starters import shipped_starters
from hemacast.models.tasks.anemia_type import TASK as ANEMIA
from hemacast.services.setup import open_site
from hemacast.services.versions import activate, answering_version
from hemacast.settings import Settings
from hemacast.store import activation, versions
from tests.compatibility.answers import RELEASES
from tests.support.commands import hemacast


def opened(folder):
    """Each task's version numbers, and the active ones."""
    site = open_site(Settings(data_dir=folder, database_url=f"sqlite:///{folder}/site.db"))
    with site.database.read() as connection:
        listed = {task: versions.list_versions(connection, task) for task in shipped_starters()}
        active = activation.active_by_task(connection)
    site.database.close()
    return {task: [one["version"] for one in made] for task, made in listed.items()}, active


def test_a_new_installation_gets_each_starter_once(tmp_path):
    numbers = {"anemia-type": 1, "esophageal-survival": 0, "pancreatic-cancer": 1}
    expected = {task: [number] for task, number in numbers.items()}, numbers
    assert opened(tmp_path) == opened(tmp_path) == expected


def test_an_upgrade_offers_new_starters_as_version_0_and_activates_none(tmp_path):
    (tmp_path / "site.db").write_bytes(lzma.decompress((RELEASES / "0.1.0.db.xz").read_bytes()))
    numbers, active = opened(tmp_path)
    assert numbers["esophageal-survival"][:2] == numbers["pancreatic-cancer"][:2] == [0, 1]
    assert 0 not in active.values()
    assert opened(tmp_path) == (numbers, active)


def test_the_old_anemia_starter_answers_until_an_admin_activates_the_new(tmp_path):
    (tmp_path / "site.db").write_bytes(lzma.decompress((RELEASES / "0.1.0.db.xz").read_bytes()))
    site = open_site(Settings(data_dir=tmp_path, database_url=f"sqlite:///{tmp_path}/site.db"))
    carrier = {"sex": "female", "age": 30, "hemoglobin": 11.3, "rbc": 5.3, "mcv": 67, "rdw": 14.5}

    def result_under(number):
        activate(site, ANEMIA, number, "admin", False, None)
        return assess(answering_version(site, ANEMIA), [read_panel(carrier)])[0].result

    numbers, active = opened(tmp_path)
    assert 0 in numbers[ANEMIA.name]
    assert active[ANEMIA.name] != 0
    assert [result_under(1), result_under(0)] == ["iron_deficiency", "thalassemia"]
    site.close()


def test_check_fails_on_a_folder_that_holds_no_installation(tmp_path, monkeypatch):
    monkeypatch.setenv("HEMACAST_DATA_DIR", str(tmp_path / "mistyped"))
    for _ in range(2):
        checked = hemacast(None, "check")
        assert (checked.exit_code, "HEMACAST_DATA_DIR" in checked.stderr) == (1, True)
    assert [hemacast(None, one).exit_code for one in ("migrate", "check")] == [0, 0]
