"""Someone who follows the manual: the examples of a page, and a shell to type them into."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support.clone import ROOT
from tests.support.servers import free_port, is_listening, wait_for
from tests.support.sites import Process

PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
}
BIN = Path(sys.executable).parent


class Example(NamedTuple):
    language: str
    text: str
    name: str | None  # the file that the text before it names last
    shown: "Example | None" = None  # what the manual says that it prints


def examples(page):
    """A `json` or `text` block is the output of the command before it."""
    found = []
    for before, language, text in re.findall(r"(.*?)```(\w*)\n(.*?)```", PAGES[page], re.DOTALL):
        names = re.findall(r"`([\w-]+\.(?:csv|toml))`", before)
        example = Example(language, text, names[-1] if names else None)
        if language in ("json", "text"):
            assert (found[-1].language, found[-1].shown) == ("sh", None), text
            found[-1] = found[-1]._replace(shown=example)
        else:
            found.append(example)
    return found


def check_output(example, output):
    """The manual shows some of the fields, or some of the lines."""
    if example.shown is None:
        return
    if example.shown.language == "json":
        shown = json.loads(example.shown.text)
        assert _part_of(json.loads(output), shown) == shown, output
    else:
        assert set(example.shown.text.splitlines()) <= set(output.splitlines()), output


def _part_of(whole, shown):
    if isinstance(shown, dict):
        return {name: _part_of(whole[name], shown[name]) for name in shown}
    if isinstance(shown, list):
        return [_part_of(*pair) for pair in zip(whole, shown, strict=False)]
    return whole


class Shell:
    """A new user's terminal. Only the manual's ports are changed, to free ones."""

    def __init__(self, home, folder):
        self.home, self.folder, self.servers = home, folder, []
        self.ports = {"8000": str(free_port()), "2575": str(free_port())}
        # A reader's `make` is not inside `make test`, whose flags and level it would take over.
        is_ours = re.compile("HEMACAST|MAKE|MFLAGS").match
        self.env = {name: text for name, text in os.environ.items() if not is_ours(name)}
        self.env |= {"HOME": str(home), "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}

    def with_free_ports(self, text):
        return re.sub(r"\b(8000|2575)\b", lambda port: self.ports[port[0]], text)

    def run(self, commands, typed=""):
        """What they print. Variables are kept for the next commands."""
        kept = self.home / "variables"
        script = f"set -euo pipefail\n{self.with_free_ports(commands)}\nenv -0 > {kept}"
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=self.folder,
            env=self.env,
            input=typed,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{commands}\n{done.stdout}\n{done.stderr}"
        self.env = dict(pair.split("=", 1) for pair in kept.read_text().split("\0")[:-1])
        return done.stdout

    def serve(self, commands):
        """The last command keeps running, as in a terminal of its own."""
        *before, last = self.with_free_ports(commands).splitlines()
        script = "\n".join(["set -e", *before, f"exec {last}"])
        server = Process(["bash", "-c", script], self.env, self.home / "log", cwd=self.folder)
        self.servers.append(server)

        def is_up():
            assert server.popen.poll() is None, server.output()
            return all(is_listening(int(port)) for port in self.ports.values() if port in last)

        wait_for(is_up, 120, "the server")
        return server

    def close(self):
        for server in self.servers:
            server.kill()
