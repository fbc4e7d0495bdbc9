"""The source as a user gets it."""

import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def clone(folder):
    """Makes it a git repository of what .dockerignore lets into the image's build."""
    built_from = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for name in (*built_from, ".gitignore", "docker-compose.yml"):
        if (ROOT / name).is_dir():
            skipped = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / name, folder / name, ignore=skipped)
        elif (ROOT / name).exists():
            shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]:
        subprocess.run([*git, *command], cwd=folder, check=True, capture_output=True)
    return folder
