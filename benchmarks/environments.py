"""Each peer runs in an environment of its own, built from `peers/<name>.txt`."""

import subprocess
import sys
from pathlib import Path

_HERE = Path(__file__).parent


def peer_python(name: str) -> Path:
    requirements = _HERE / "peers" / f"{name}.txt"
    environment = _HERE / ".peers" / name
    python = environment / "bin" / "python"
    installed = environment / requirements.name
    if not installed.exists() or installed.read_text() != requirements.read_text():
        subprocess.run([sys.executable, "-m", "venv", "--clear", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", requirements], check=True)
        installed.write_text(requirements.read_text())
    return python
