"""The package, installed outside the checkout beside only what requirements.txt locks."""

import re
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import pytest

from hemacast.models.starters import shipped_starters
from hemacast.models.tasks import all_tasks
from tests.support.clone import ROOT, clone
from tests.support.servers import wait_for

PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet")


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return clone(tmp_path_factory.mktemp("source"))


def install(requirement, folder):
    """Gives its `hemacast` command. The dependencies are links, which spares their download."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(*PIP, "--python", folder / "bin/python", "install", "--no-deps", requirement)
    ours = Path(sysconfig.get_path("purelib"))
    (theirs,) = folder.glob("lib/*/site-packages")
    locked = re.findall(r"^([\w.-]+)==", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    installed = [one for name in locked for one in metadata.distributions(name=name)]
    for top in {file.parts[0] for one in installed for file in one.files} - {"..", "__pycache__"}:
        (theirs / top).symlink_to(ours / top)
    return folder / "bin/hemacast"


def files_of(command):
    (package,) = command.parents[1].glob("lib/*/site-packages/hemacast")
    return files_under(package)


def files_under(package):
    files = [one for one in package.rglob("*") if one.is_file() and "__pycache__" not in one.parts]
    return {file.relative_to(package): file.read_bytes() for file in files}


def test_the_demo_works_from_a_wheel(source, embedded_site, tmp_path):
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    command = install(next(tmp_path.glob("*.whl")), tmp_path / "venv")
    assert files_of(command) == files_under(source / "hemacast")
    server = embedded_site.serve("--demo", program=[command], cwd=tmp_path)
    key = wait_for(lambda: re.search(r"hc_[\w-]+", server.output()), 600, "the demo")[0]
    http = embedded_site.http(server, key)
    for task in all_tasks().values():
        answer = http.post(f"/v1/predict/{task.name}", json=task.example).json()
        is_starter = task.name in shipped_starters()
        assert answer["model"]["evidence"] == ("public-cohort" if is_starter else "synthetic")
    starter = "/v1/models/anemia-type/versions/1"
    for page in ("/", "/docs", f"{starter}/card?format=html"):
        assert "</html>" in http.get(page, follow_redirects=True).raise_for_status().text


def test_a_git_url_installs_the_same_files_and_its_demo_trains(source, embedded_site, tmp_path):
    command = install(f"git+{source.as_uri()}", tmp_path / "venv")
    assert files_of(command) == files_under(source / "hemacast")
    server = embedded_site.serve("--demo", program=[command], cwd=tmp_path)
    wait_for(lambda: ": succeeded" in server.output(), 300, "the first model")
