"""No Docker engine is needed: Compose resolves the file, and its commands run as processes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hemacast.settings import Settings
from tests.support.panels import predict
from tests.support.servers import free_port, postgres_program, wait_for
from tests.support.sites import Process, finished, submit
from tests.support.synthetic import SURVIVAL, cohort_csv

COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"
PASSWORDS = {"POSTGRES_PASSWORD": "for-this-test", "REDIS_PASSWORD": "for-this-test-too"}


@pytest.fixture(scope="module")
def config():
    """Runs `docker compose config` with these variables and no others."""
    candidates = [["docker", "compose"], ["docker-compose"]]
    installed = [
        command
        for command in candidates
        if shutil.which(command[0])
        and b"Docker Compose version"
        in subprocess.run([*command, "version"], capture_output=True).stdout
    ]
    if not installed:
        pytest.skip("Docker Compose 2 or later is not installed")
    command = [*installed[0], "--env-file", os.devnull, "-f", COMPOSE_FILE, "config"]
    env = {"PATH": os.environ["PATH"], "HOME": str(Path.home())}
    return lambda variables: subprocess.run(
        [*command, "--format", "json"], env=env | variables, capture_output=True, text=True
    )


@pytest.mark.parametrize("missing", PASSWORDS)
def test_no_password_has_a_default(config, missing):
    refused = config(PASSWORDS | {missing: ""})
    assert refused.returncode != 0
    assert missing in refused.stderr


def test_only_the_api_is_published_and_only_on_this_machine(config):
    services = json.loads(config(PASSWORDS).stdout)["services"]
    published = {name: one["ports"] for name, one in services.items() if "ports" in one}
    assert [(name, port["host_ip"]) for name, (port,) in published.items()] == [
        ("api", "127.0.0.1")
    ]


def test_every_setting_passes_through_from_the_env_file(config):
    given = {f"HEMACAST_{name.upper()}": "given" for name in Settings.model_fields}
    passed = json.loads(config(PASSWORDS | given).stdout)["services"]["api"]["environment"]
    fixed = {name.removeprefix("HEMACAST_") for name in given if passed.get(name) != "given"}
    assert fixed == {"DATA_DIR", "DATABASE_URL", "BROKER_URL", "DEMO"}


def test_the_services_commands_make_a_working_site(config, postgres, embedded_site):
    site, api_port, redis_port = embedded_site, free_port(), free_port()
    on_this_machine = {
        "postgresql://hemacast@postgres:5432/hemacast": postgres.new_database(),
        "@redis:": "@127.0.0.1:",
        '"0.0.0.0"': '"127.0.0.1"',
        '"5432"': f'"{postgres.port}"',
        '"6379"': f'"{redis_port}"',
        ":6379/": f":{redis_port}/",
        '"8000"': f'"{api_port}"',
        ":8000/": f":{api_port}/",
        '"/data/': f'"{site.folder}/',
    }
    resolved = config(PASSWORDS).stdout
    for inside, outside in on_this_machine.items():
        assert inside in resolved
        resolved = resolved.replace(inside, outside)
    services = json.loads(resolved)["services"]
    folders = [Path(sys.executable).parent, Path(postgres_program("pg_isready")).parent]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])

    def environment(name):
        given = {key: value for key, value in services[name]["environment"].items() if value}
        return site.env | given | {"PATH": path}

    def start(name, *arguments):
        command = [*services[name]["command"], *arguments]
        site.processes.append(Process(command, environment(name), site.folder / f"{name}.log"))
        return site.processes[-1]

    def is_healthy(name):
        probe = services[name]["healthcheck"]["test"][1:]
        return subprocess.run(probe, env=environment(name), capture_output=True).returncode == 0

    assert is_healthy("postgres")
    assert start("migrate").popen.wait(120) == 0
    assert not any(map(is_healthy, ["redis", "api", "worker"]))
    start("redis", "--bind", "127.0.0.1")
    api, _ = start("api"), start("worker")
    for name in ("redis", "api", "worker"):
        wait_for(lambda name=name: is_healthy(name), 120, name)

    api.url, key = f"http://127.0.0.1:{api_port}", (site.folder / "admin-key").read_text().strip()
    http = site.http(api, key)
    assert predict(http).is_success
    job = finished(http, submit(http, SURVIVAL, cohort_csv(SURVIVAL), method="logistic"))
    assert job["state"] == "succeeded"
    api.popen.terminate()
    assert api.popen.wait(60) == 0
    logs = "".join(process.output() for process in site.processes)
    assert not any(secret in logs for secret in [key, *PASSWORDS.values()])
