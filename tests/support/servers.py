"""Throwaway PostgreSQL and Redis servers on free ports of this machine."""

import os
import resource
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60, what="a condition"):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if value := condition():
            return value
        time.sleep(0.05)
    raise TimeoutError(f"Waited {seconds} s for {what}.")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


@contextmanager
def frozen(processes):
    """Their sockets stay open, and nothing answers."""
    _on_each(processes, psutil.Process.suspend)
    try:
        yield
    finally:
        _on_each(processes, psutil.Process.resume)


@contextmanager
def disk_full(processes):
    """Each of their writes to a file fails."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    _on_each(processes, psutil.Process.rlimit, resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
    finally:
        _on_each(processes, psutil.Process.rlimit, resource.RLIMIT_FSIZE, usual)


def _on_each(processes, action, *arguments):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process, *arguments)


def wait_until_gone(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    wait_for(lambda: not any(map(is_alive, processes)), what="the processes to end")


def postgres_program(name):
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(debian[-1]) if debian else shutil.which(name)


class Postgres:
    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="hemacast-postgres-"))
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--username=hemacast", "--auth=trust", "--no-sync", "--encoding=UTF8")
        self.start()

    def _run(self, program, *arguments, check=True):
        command = [postgres_program(program), "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=check, capture_output=True)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate", check=False)

    def processes(self):
        server = psutil.Process(int((self.folder / "data/postmaster.pid").read_text().split()[0]))
        return [server, *server.children()]

    def new_database(self):
        server, name = f"postgresql://hemacast@127.0.0.1:{self.port}", f"t{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port), what="Redis")

    def processes(self):
        return [psutil.Process(self._process.pid)]

    def stop(self):
        self._process.kill()
        self._process.wait()


@pytest.fixture(scope="session")
def postgres():
    if not postgres_program("initdb"):
        pytest.skip("PostgreSQL's server programs are not installed")
    server = Postgres()
    yield server
    server.close()


@pytest.fixture
def redis():
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    server = Redis()
    yield server
    server.stop()
