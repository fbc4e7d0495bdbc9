"""Writers to SQLite take turns, and write many rows in few statements."""

import threading
from contextlib import closing

import pytest

from hemacast.store import direct
from hemacast.store.database import Database
from hemacast.store.writers import Writers
from tests.support.servers import wait_for


@pytest.fixture
def database(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/notes.db")) as database:
        with database.write() as connection:
            connection.exec_driver_sql("CREATE TABLE notes (n INTEGER UNIQUE, text TEXT)")
        yield database


def notes(database):
    with database.read() as connection:
        return connection.exec_driver_sql("SELECT * FROM notes ORDER BY rowid").all()


def test_one_who_writes_again_at_once_goes_behind_those_who_waited(database):
    def write(n):
        with database.write() as connection:
            connection.exec_driver_sql("INSERT INTO notes VALUES (?, '')", (n,))

    line = database.engine.get_execution_options()["writers"]
    others = [threading.Thread(target=write, args=[n]) for n in range(3)]
    with database.write():
        for place, other in enumerate(others, 2):
            other.start()
            wait_for(lambda place=place: len(line) == place)
    write(3)
    assert [n for n, _ in notes(database)] == [0, 1, 2, 3]


def test_one_who_gives_up_leaves_the_line():
    line = Writers()
    assert line.enter(0)
    assert not line.enter(0)
    line.leave()
    assert line.enter(0)


@pytest.mark.parametrize("count", [0, 1, 8, 63, 64, 203])
def test_rows_are_inserted_whole_and_in_order(database, count):
    rows = [(count - n, f"note {n}") for n in range(count)]
    insert = "INSERT INTO notes (n, text) VALUES (?, ?) ON CONFLICT DO NOTHING"
    statements = []
    with database.write() as connection:
        connection.connection.driver_connection.set_trace_callback(statements.append)
        direct.execute_many(connection, insert, rows + rows[:1])
    assert notes(database) == rows
    assert sum(one.startswith("INSERT") for one in statements) <= 8
