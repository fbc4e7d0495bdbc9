import json
import re
import socket
import time

import sqlalchemy as sa
from prometheus_client.parser import text_string_to_metric_families

from hemacast.store import tables
from tests.support.load import on_record, under_load
from tests.support.panels import ANEMIA, predict
from tests.support.servers import frozen, wait_for, wait_until_gone
from tests.support.synthetic import add_version

VERSIONS = f"/v1/models/{ANEMIA.name}/versions"
SWITCH_SECONDS = 2


def one_client_for_each_process(site, server, key):
    """A client keeps its connection, which only the process that is not frozen can accept."""

    def both():
        found = [one for one in server.family() if "spawn_main" in " ".join(one.cmdline())]
        return len(found) == 2 and found

    clients = []
    for other in wait_for(both):
        with frozen([other]):
            clients.append(site.http(server, key))
            clients[-1].get("/health/live").raise_for_status()
    return clients


def after_the_switch(load, clients):
    """What each client was told once the time allowed for a change had passed."""
    deadline = time.monotonic() + SWITCH_SECONDS
    wait_for(lambda: {one.client for one in load.since(deadline)} == set(clients))
    return load.since(deadline)


def counted(http, name):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return sum(sample.value for one in families for sample in one.samples if sample.name == name)


def test_every_answer_is_on_record_after_the_api_is_killed(site):
    server = site.serve()
    family = server.family()
    with under_load([site.http(server) for _ in range(6)]) as load:
        load.wait_for_answers(200)
        server.popen.kill()
    wait_until_gone(family)
    assert load.answered() <= on_record(site)


def test_two_processes_switch_together_and_share_their_metrics(site):
    add_version(site.database, ANEMIA.name, activate=False)
    server = site.serve("--workers", 2)
    admin = site.http(server)
    key = admin.post("/v1/keys", json={"name": "lab", "role": "client"}).json()["key"]
    clients = one_client_for_each_process(site, server, key)
    with under_load(clients) as load:
        for version in (2, 1):
            admin.post(f"{VERSIONS}/{version}/activate").raise_for_status()
            told = after_the_switch(load, clients)
            assert {one.body["model"]["version"] for one in told} == {version}
        assert {one.status for one in load.exchanges} == {200}
        admin.post("/v1/keys/lab/revoke").raise_for_status()
        assert {one.status for one in after_the_switch(load, clients)} == {401}
    for client in clients:
        client.headers = admin.headers
        assert counted(client, "hemacast_predictions_total") == len(load.answered())

    family = server.family()
    server.popen.kill()
    wait_until_gone(family)


def test_a_bad_artifact_is_refused_and_the_serving_version_stays(site):
    version = add_version(site.database, ANEMIA.name, activate=False)
    http = site.http(site.serve())
    stored = tables.versions.c.artifact
    which = {"task": ANEMIA.name, "version": version}
    with site.database.read() as connection:
        sound = connection.scalar(sa.select(stored).filter_by(**which))
    for artifact, code in [
        (sound[:-1000] + sound[-1000:].replace(b"1", b"7"), "corrupt_artifact"),
        (b"", "corrupt_artifact"),
        (re.sub(rb'"format":\d+', b'"format":999', sound, count=1), "newer_artifact"),
    ]:
        with site.database.write() as connection:
            connection.execute(
                tables.versions.update().filter_by(**which).values(artifact=artifact)
            )
        refused = http.post(f"{VERSIONS}/{version}/activate", json={"force": True, "reason": "Try"})
        assert (refused.status_code, refused.json()["code"]) == (409, code)
        assert predict(http).json()["model"]["version"] == 1


def test_sigterm_finishes_a_request_in_flight_and_the_files_are_private(embedded_site):
    site = embedded_site
    server = site.serve(umask=0)
    http = site.http(server)
    reply = predict(http)
    assert counted(http, "hemacast_predictions_total") == 1
    logged = {event["request_id"]: event["status"] for event in server.events("request")}
    assert logged[reply.headers["X-Request-Id"]] == 200
    wait_for(lambda: server.events("worker_ready"))
    data = site.settings["data_dir"]
    assert {path.stat().st_mode & 0o077 for path in [data, *data.iterdir()]} == {0}

    body, family = json.dumps(ANEMIA.example), server.family()
    head = (
        f"POST /v1/predict/{ANEMIA.name} HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
        f"Authorization: Bearer {site.admin_key}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", http.base_url.port), 60) as connection:
        connection.sendall(head.encode())
        assert b" 100 " in connection.recv(1000)
        server.popen.terminate()
        time.sleep(1)
        connection.sendall(body.encode())
        assert connection.recv(1000).startswith(b"HTTP/1.1 200")
    assert server.popen.wait(60) == 0
    wait_until_gone(family)
