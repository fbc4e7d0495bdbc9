import os
import signal
import sys

import psutil
import pytest

from hemacast.errors import InvalidInput, TooLarge
from hemacast.services import isolation
from hemacast.services.isolation import read_isolated
from tests.support.servers import wait_for


def test_the_work_is_done_in_a_new_process_each_time():
    assert len({os.getpid(), read_isolated(0, os.getpid), read_isolated(0, os.getpid)}) == 3


def test_a_refusal_comes_back_whole():
    def refuse():
        raise InvalidInput("no_header", "No header.")

    with pytest.raises(InvalidInput, match="No header") as refused:
        read_isolated(0, refuse)
    assert refused.value.code == "no_header"


def test_the_cap_on_memory_grows_with_the_file():
    def allocate():
        return len(bytes(2**30))

    with pytest.raises(TooLarge, match="MiB of memory"):
        read_isolated(1000, allocate)
    assert read_isolated(20 * 2**20, allocate) == 2**30


def test_an_endless_read_is_ended(monkeypatch):
    monkeypatch.setattr(isolation, "_LEAST_SECONDS", 1)
    with pytest.raises(TooLarge, match="more than the 1 s"):
        read_isolated(0, lambda: sum(range(10**15)))


@pytest.mark.parametrize(
    "read", [lambda text: int(text), lambda _: os.kill(os.getpid(), signal.SIGSEGV)]
)
def test_a_reader_that_fails_is_refused_and_quotes_nothing(read, capfd):
    with pytest.raises(InvalidInput, match="made its reader fail"):
        read_isolated(0, read, "MARKER")
    assert "MARKER" not in str(capfd.readouterr())


def test_a_reader_gives_way_to_predictions():
    assert read_isolated(0, os.nice, 0) == min(os.nice(0) + 10, 19)


def test_readers_are_forked_again_after_their_parent_was_killed():
    parent = psutil.Process(read_isolated(0, os.getppid))
    assert parent.ppid() == os.getpid()
    parent.kill()
    wait_for(lambda: parent.status() == psutil.STATUS_ZOMBIE)
    assert read_isolated(0, os.getppid) != parent.pid


def test_no_reader_outlives_a_process_that_is_killed():
    program = (
        "import time; from hemacast.services.isolation import read_isolated; "
        "read_isolated(0, time.sleep, 100)"
    )
    with psutil.Popen([sys.executable, "-c", program]) as process:
        wait_for(lambda: len(process.children(recursive=True)) == 2)
        family = process.children(recursive=True)
        process.kill()

    def has_ended(one):
        try:
            return one.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(has_ended, family)))
