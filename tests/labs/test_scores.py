import numpy as np
import pytest

from hemacast.labs.rules.scores import modified_glasgow_score, published_scores


def scores_of(**values):
    return {score.name: value for score, value in published_scores(values)}


def test_a_full_panel_gets_all_three_scores():
    found = scores_of(neutrophils=4.5, lymphocytes=1.5, albumin=33, crp=24)
    assert found == pytest.approx({"nlr": 3, "pni": 40.5, "mgps": 2})


def test_a_score_that_cannot_be_computed_is_left_out():
    assert scores_of(neutrophils=4.5, lymphocytes=0, crp=24) == {}
    assert scores_of(crp=3) == {"mgps": 0}


def test_mgps_at_its_limits():
    crp, albumin = np.array([[10, 10.1, 10.1, np.nan, 11], [20, 35, 34.9, 30, np.nan]])
    np.testing.assert_equal(
        list(map(modified_glasgow_score, crp, albumin)), [0, 1, 2, np.nan, np.nan]
    )
