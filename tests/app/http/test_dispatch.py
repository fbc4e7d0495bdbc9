"""A server process answers predictions ahead of FastAPI. Callers must see no difference."""

import json

import pytest
from fastapi.testclient import TestClient

from hemacast.app.api import predict
from hemacast.app.http.dispatch import DirectDispatch
from tests.support.panels import ANEMIA

ROUTE = f"/v1/predict/{ANEMIA.name}"
PANEL = json.dumps(ANEMIA.example)


@pytest.fixture
def app(make_app):
    return make_app(public_url="https://hospital.test/cds")


def test_the_direct_way_gives_what_the_application_gives(app):
    key = {"Authorization": f"Bearer {app.keys['client']}"}
    direct = DirectDispatch(app.asgi, predict.router.routes, "/cds")
    for method, path, body, headers, status in [
        ("POST", ROUTE, PANEL, key, 200),
        ("POST", f"/cds{ROUTE}", PANEL, key, 200),
        ("POST", ROUTE, PANEL, {}, 401),
        ("POST", ROUTE, "{", key, 422),
        ("POST", ROUTE, PANEL.ljust(2**17), key, 413),
        ("POST", f"{ROUTE}?patient=1", PANEL, key, 422),
        ("GET", ROUTE, None, key, 405),
    ]:
        usual, quick = (
            TestClient(asgi).request(method, path, content=body, headers=headers)
            for asgi in (app.asgi, direct)
        )
        assert usual.status_code == quick.status_code == status
        assert usual.headers.keys() == quick.headers.keys()
        assert usual.json() | {"id": ""} == quick.json() | {"id": ""}
