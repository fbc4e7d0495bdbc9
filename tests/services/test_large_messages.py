"""A large message is answered in another process, just as a small one is here."""

import asyncio
import json
import os

import pytest

from hemacast.services import large_messages, metrics
from hemacast.services.large_messages import LARGE_BYTES, apart_if_large
from tests.support import messages

BUNDLE = messages.bundle(messages.PATIENT, *messages.observations())


def post(app, path, document, size=0):
    return app.client.post(path, content=json.dumps(document).ljust(size), headers=messages.FHIR)


def test_only_a_large_one_leaves_the_process(shared_app):
    async def where(_site):
        return os.getpid()

    where.__module__ = large_messages.__name__
    small, large = (
        asyncio.run(apart_if_large(shared_app.site, "ward", size, where))
        for size in (LARGE_BYTES, LARGE_BYTES + 1)
    )
    assert small == os.getpid() != large


def test_its_answer_is_on_record_and_counted(fresh_app):
    before = metrics.answers_counted()
    small, large = (
        post(fresh_app, "/fhir/$predict?task=anemia-type", BUNDLE, size).json()
        for size in (0, LARGE_BYTES + 1)
    )
    assert large["prediction"] == small["prediction"]
    result = messages.stored(fresh_app, large["id"])["result"]
    assert metrics.answers_counted() - before == {("anemia-type", "result", result): 2}


@pytest.mark.parametrize(
    ("path", "document", "status"),
    [
        ("/v1/panels/read", BUNDLE, 200),
        ("/fhir/$predict?task=anemia-type", messages.bundle(messages.PATIENT), 422),
        ("/fhir/$predict?task=none", BUNDLE, 404),
        ("/cds-services/anemia-type", messages.hook_call(messages.observations()), 200),
        ("/cds-services/anemia-type", messages.hook_call([]) | {"prefetch": {}}, 412),
    ],
)
def test_it_gets_the_reply_that_a_small_one_would(shared_app, path, document, status):
    small, large = (post(shared_app, path, document, size) for size in (0, LARGE_BYTES + 1))
    assert small.status_code == large.status_code == status
    assert small.json() == large.json()
