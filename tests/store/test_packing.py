from hashlib import sha256
from importlib.resources import files

import sqlalchemy as sa

from hemacast.store.packing import open_answer
from hemacast.store.tables import predictions
from tests.support.panels import predict


def test_an_answer_is_stored_in_a_fifth_of_its_bytes_and_opens_as_it_was_sent(fresh_app):
    sent = predict(fresh_app.client).content
    with fresh_app.database.read() as connection:
        stored = connection.scalar(sa.select(predictions.c.answer))
    assert len(stored) < len(sent) / 5
    assert open_answer(None, stored) == open_answer(None, sent) == sent


def test_the_phrases_that_stored_answers_need_never_change():
    phrases = (files("hemacast.store") / "answer_phrases.txt").read_bytes()
    assert sha256(phrases).hexdigest()[:16] == "8dcdc36cc1174a96"
