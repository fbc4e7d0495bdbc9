"""The package, installed outside the checkout beside only what requirements.txt locks."""

import re
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from hemacast.models.starters import shipped_starters
from hemacast.models.tasks import all_tasks
from tests.support.clone import ROOT, clone
from tests.support.servers import wait_for

PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet")


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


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


def test_the_demo_works_from_a_wheel(embedded_site, tmp_path, tmp_path_factory):
    source = clone(tmp_path_factory.mktemp("source"))
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    command = install(next(tmp_path.glob("*.whl")), tmp_path / "venv")
    server = embedded_site.serve("--demo", program=[command], cwd=tmp_path)
    wait_for(lambda: "Training is finished." in server.output(), 600, "the demo")
    http = embedded_site.http(server, re.search(r"hc_[\w-]+", server.output())[0])
    for task in all_tasks().values():
        answer = http.post(f"/v1/predict/{task.name}", json=task.example).json()
        is_starter = task.name in shipped_starters()
        assert answer["model"]["evidence"] == ("public-cohort" if is_starter else "synthetic")
    starter = "/v1/models/anemia-type/versions/1"
    for page in ("/", "/docs", f"{starter}/card?format=html"):
        assert "</html>" in http.get(page, follow_redirects=True).raise_for_status().text
