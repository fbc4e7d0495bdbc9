"""Every example of the manual, run as written against the server that its reader has by then."""

import json
import os
import re
import shutil
import subprocess

import httpx
import psutil
import pytest
import yaml

from hemacast.models.starters import shipped_starters
from hemacast.models.tasks import all_tasks
from hemacast.models.tasks.synthetic import synthetic_cohort
from hemacast.models.training.cross_validation import train
from hemacast.models.training.recipe import Recipe
from tests.docs.files import further_rows, whole_files
from tests.docs.reader import BIN, PAGES, Shell, check_output, examples
from tests.support import provider
from tests.support.clone import ROOT, clone
from tests.support.servers import free_port, wait_for

# The pages whose examples use the server from the first, in the order in which they are read.
LIVE = (
    *("go-live", "integration", "feed", "ehr", "anemia"),
    *("training", "cohorts", "monitoring", "site-tasks", "operations"),
)
AT_A_PROMPT = "A-1042\ny\n"  # only `hemacast erase patient` asks
START_DEMO, ASK_DEMO, INSTALL = examples("README.md")


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "work").mkdir()
    shell = Shell(tmp_path, tmp_path / "work")
    yield shell
    shell.close()


def test_no_page_has_examples_that_are_left_out():
    with_examples = {page for page in PAGES if examples(page)}
    assert with_examples == {"README.md", *(f"docs/{page}.md" for page in (*LIVE, "architecture"))}


def test_the_demo_answers_the_readme_and_ctrl_c_leaves_nothing_running(shell):
    shell.folder = ROOT
    is_installed = f"--old-file=install BIN={BIN}"
    server = shell.serve(f"{START_DEMO.text.strip()} {is_installed} ARGS='--port 8000'")
    printed = wait_for(lambda: re.search(r"export KEY=.*\ncurl .*", server.output()), 240)[0]
    assert json.loads(shell.run(printed))["result"] == "iron_deficiency"
    check_output(ASK_DEMO, shell.run(ASK_DEMO.text))

    wait_for(lambda: "Training is finished." in server.output(), 240)
    url, key = shell.with_free_ports("http://127.0.0.1:8000"), shell.env["KEY"]
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}) as http:
        for task in all_tasks().values():
            model = http.post(f"/v1/predict/{task.name}", json=task.example).json()["model"]
            is_starter = task.name in shipped_starters()
            assert model["evidence"] == ("public-cohort" if is_starter else "synthetic")
            assert is_starter or model["method"] == task.methods[0].name
        for patient in re.findall(r"DEMO-\d", PAGES["docs/demo.md"]):
            assert http.post("/v1/patients/search", json={"patient_id": patient}).json()["patients"]
    assert [one.name for one in (shell.home / ".local/share/hemacast").iterdir()] == ["demo"]

    family = server.family()
    server.interrupt()
    assert len(family) >= 4
    assert [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
    assert not re.search(r"^(\{|Warning|Error|Traceback)", server.output(), re.MULTILINE)
    assert len(server.output().splitlines()) < 20


def files_under(package):
    files = [one for one in package.rglob("*") if one.is_file() and "__pycache__" not in one.parts]
    return {file.relative_to(package): file.read_bytes() for file in files}


def test_each_way_of_installing_gives_the_whole_package(shell):
    """Without the dependencies, which tests/packaging adds to run what was installed."""
    clone(shell.folder)
    shell.env |= {"PIP_FORCE_REINSTALL": "1", "PYTHONPATH": ""}
    shell.run('pip() { command pip "$@" --no-deps; }; export -f pip')
    environment, *ways = INSTALL.text.splitlines()
    shell.run(environment)
    command = shell.home / "hemacast-env/bin/hemacast"
    assert len(ways) == 3
    for way in ways:
        shell.run(way)
        (package,) = shell.home.glob("hemacast-env/lib/*/site-packages/hemacast")
        assert files_under(package) == files_under(shell.folder / "hemacast")
        shutil.rmtree(package)
        command.unlink()


def test_a_site_goes_live_and_does_all_that_the_manual_shows(shell):
    for name, content in whole_files().items():
        (shell.folder / name).write_bytes(content)
    for example in (one for page in LIVE for one in examples(f"docs/{page}.md")):
        if example.language in ("csv", "toml"):
            (shell.folder / example.name).write_text(example.text + further_rows(example.name))
        elif "hemacast serve" in example.text:
            server = shell.serve(f"{example.text.strip()} --port 8000")
            assert shell.with_free_ports(example.shown.text) in server.output()
        elif example.language != "nginx" and "docker compose" not in example.text:
            assert example.language == "sh"
            output = shell.run(example.text, AT_A_PROMPT)
            check_output(example, output)
    statuses = [event["status"] for event in server.events("request")]
    assert [status for status in statuses if status != 200] == [422]  # the refusal that is shown
    assert "</html>" in (shell.folder / "card.html").read_text()
    assert "predict" in (shell.folder / "audit.csv").read_text()


def test_the_compose_examples_fit_the_compose_file(shell):
    """Docker is not run. tests/packaging runs the services' own commands."""
    shell.run('docker() { echo "$@"; }; export -f docker')
    found = [e for page in PAGES for e in examples(page) if "docker compose" in e.text]
    called = "".join(shell.run(example.text) for example in found)
    compose = (ROOT / "docker-compose.yml").read_text()
    services = yaml.safe_load(compose)["services"]
    written = re.findall(r"(\w+)=\w{48}\n", (shell.folder / ".env").read_text())
    assert set(written) == set(re.findall(r"\$\{(\w+):\?", compose))
    reader, key_file = re.search(r"compose exec (\w+) sh -c cat (\S+)", called).groups()
    assert key_file == services["migrate"]["command"][-1]
    assert services[reader]["volumes"] == services["migrate"]["volumes"]
    assert re.search(r"compose run .* (\w+) hemacast backup", called)[1] in services


def test_nginx_accepts_the_proxys_configuration(tmp_path):
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("nginx is not installed")
    (example,) = [one for one in examples("docs/go-live.md") if one.language == "nginx"]
    (tmp_path / "nginx.conf").write_text(provider.nginx_configuration(free_port(), example.text))
    command = [nginx, "-t", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr


def test_the_built_in_task_can_be_trained():
    (example,), declared = examples("docs/architecture.md"), {}
    exec(example.text, declared)
    task = declared["TASK"]
    run = train(Recipe.of(task, None, {"folds": 3}), synthetic_cohort(task, 150, seed=0))
    assert run.model.inputs == task.inputs
