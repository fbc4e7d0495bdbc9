import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from hemacast.models.learning.estimators.som import SelfOrganizingMap


def test_finds_the_clusters_that_k_means_finds():
    rows, _ = make_blobs(340, centers=8 * np.eye(5, 17), random_state=0)
    reference = KMeans(5, n_init=3, random_state=0).fit_predict(rows)
    som = SelfOrganizingMap().fit(rows)
    assert adjusted_rand_score(som.labels_, reference) > 0.95
    assert np.array_equal(som.predict(rows), som.labels_)


def test_neighbours_on_the_chain_are_neighbours_in_the_data():
    line = np.random.default_rng(0).uniform(size=(500, 1))
    steps = np.diff(SelfOrganizingMap().fit(line).cluster_centers_[:, 0])
    assert (steps > 0).all() or (steps < 0).all()


def test_the_seed_decides_the_map():
    rows = np.random.default_rng(0).normal(size=(60, 3))
    first, again, other = (SelfOrganizingMap(random_state=s).fit(rows) for s in (1, 1, 2))
    assert np.array_equal(first.cluster_centers_, again.cluster_centers_)
    assert not np.array_equal(first.cluster_centers_, other.cluster_centers_)


def test_takes_fewer_distinct_rows_than_nodes():
    assert SelfOrganizingMap().fit(np.ones((3, 2))).labels_.tolist() == [0, 0, 0]
