import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.estimator_checks import check_estimator

import nnkit
from nnkit.numerics.spatial.knn import CHOICES


def knn(**parameters):
    return nnkit.create("knn", **parameters)


@given(st.integers(1, 12), st.integers(1, 20), st.sampled_from(["distance", "uniform"]))
def test_regression_matches_scikit_learn(dims, k, weights):
    rng = np.random.default_rng(k)
    X, Y, Q = rng.random((200, dims)), rng.random((200, 3)), rng.random((50, dims))
    expected = KNeighborsRegressor(k, weights=weights).fit(X, Y).predict(Q)
    np.testing.assert_allclose(knn(n_neighbors=k, weights=weights).fit(X, Y).predict(Q), expected)


def test_votes_match_scikit_learn(rng):
    X, y, Q = rng.random((300, 4)), rng.choice(["a", "b", "c"], 300), rng.random((80, 4))
    ours = knn(task="classification", n_neighbors=7).fit(X, y)
    theirs = KNeighborsClassifier(7, weights="distance").fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(Q), theirs.predict_proba(Q))
    np.testing.assert_array_equal(ours.predict(Q), theirs.predict(Q))


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("fitted_as", [np.asarray, csr_array])
@pytest.mark.parametrize("asked_as", [np.asarray, csr_array])
def test_sparse_and_dense_rows_match_scikit_learn(rng, metric, fitted_as, asked_as):
    rows, y = rng.random((260, 40)) * (rng.random((260, 40)) < 0.3), rng.random(200)
    X, Q = rows[:200], rows[200:]
    expected = KNeighborsRegressor(5, weights="distance", metric=metric).fit(X, y).predict(Q)
    model = knn(n_neighbors=5, metric=metric).fit(fitted_as(X), y)
    np.testing.assert_allclose(model.predict(asked_as(Q)), expected)
    np.testing.assert_allclose(model.predict(asked_as(X)), y)


def test_topics_are_found_whatever_the_length_of_a_document(rng, tmp_path):
    topics, labels = rng.dirichlet(np.full(500, 0.05), 4), rng.integers(4, size=400)
    counts = csr_array([rng.multinomial(rng.integers(10, 900), topics[t]) for t in labels])
    nnkit.save(knn(task="classification").fit(counts[:300], labels[:300]), tmp_path / "m")
    model = nnkit.load(tmp_path / "m")
    assert model.metric_ == "cosine"
    assert model.score(counts[300:], labels[300:]) > 0.97
    shares = np.bincount(labels[:300]) / 300
    np.testing.assert_allclose(model.predict_proba(csr_array((1, 500)))[0], shares)


def test_automatic_k_is_the_leave_one_out_best(base, rng):
    X, y = base[0], base[1] + rng.normal(0, 1, 50)

    def error(k):
        peer = KNeighborsRegressor(k, weights="distance")
        return np.mean((peer.fit(X, y).predict(None) - y) ** 2)

    assert (
        knn(taper=False).fit(X, y).n_neighbors_ == min({min(k, 49) for k in CHOICES}, key=error) > 2
    )


@pytest.mark.parametrize("method", ["mean", "linear"])
def test_exact_at_nodes_and_bounded_far_away(base, method):
    X, y = base
    model = knn(method=method).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y)
    assert np.abs(model.predict([[3, 3], [-1e9, 0.5], [1e140, 1e140]])).max() < 2.5


def test_linear_is_weighted_least_squares(base):
    (X, y), query = base, np.array([0.45, 0.55])
    distances = np.linalg.norm(X - query, axis=1)
    fade = np.maximum(1 - (distances / np.sort(distances)[15]) ** 2, 0)
    roots = fade / distances**0.5
    plane = np.linalg.lstsq(np.c_[np.ones(50), X - query] * roots[:, None], y * roots)[0]
    assert knn(method="linear", n_neighbors=15).fit(X, y).predict([query]) == pytest.approx(
        plane[0]
    )


@pytest.mark.parametrize("wobble", [0, 1e-6, 1e-3])
def test_linear_beside_a_track_stays_in_range(rng, wobble):
    along = np.linspace(0, 1, 300)
    X = np.c_[along, along + rng.normal(0, wobble, 300)]
    y = np.sin(5 * along) + rng.normal(0, 0.05, 300)
    assert np.abs(knn(method="linear").fit(X, y).predict(rng.random((500, 2)))).max() < 1.2


@pytest.mark.parametrize(
    "parameters", [{"method": "linear"}, {}, {"taper": True, "n_neighbors": 8}]
)
def test_tapered_surfaces_are_continuous(base, parameters):
    transect = np.linspace([0, 0.1], [1, 0.8], 40_000)
    assert np.abs(np.diff(knn(**parameters).fit(*base).predict(transect))).max() < 2e-3


@pytest.mark.parametrize("count", [2, 4, 100])
def test_neighbours_at_equal_distance_share_the_last_place(rng, count):
    angles = np.arange(count) * 2 * np.pi / count
    X, y = np.c_[np.cos(angles), np.sin(angles)], rng.random(count)
    model = knn(n_neighbors=2, weights="uniform", scaling="none")
    model.fit(np.r_[X, [[0.1, 0], [9, 9]]], np.r_[y, 5, 100])
    assert model.predict([[0, 0]]) == pytest.approx((5 + y.mean()) / 2)


def test_row_order_does_not_matter_on_a_lattice(rng):
    X, y = rng.integers(0, 9, (300, 2)), rng.random(300)
    Q, order = rng.integers(0, 17, (200, 2)) / 2, rng.permutation(300)
    first, second = knn().fit(X, y), knn().fit(X[order], y[order])
    np.testing.assert_allclose(first.predict(Q), second.predict(Q))


def test_repeated_points_are_merged_by_weight_and_listed():
    model = knn().fit([[0], [1], [0]], [1, 7, 5], sample_weight=[3, 1, 1])
    assert model.predict([[0]]) == pytest.approx(2)
    assert model.merged_.tolist() == [0, 2]


@pytest.mark.parametrize(("factor", "shift"), [(1e5, 0), (1, 1e7), (1e-200, 0), (1e140, 0)])
def test_units_do_not_matter(base, rng, factor, shift):
    (X, y), Q = base, rng.random((200, 2))
    moved = knn().fit(X * factor + shift, y * factor + shift).predict(Q * factor + shift)
    np.testing.assert_allclose((moved - shift) / factor, knn().fit(X, y).predict(Q), atol=1e-6)


@pytest.mark.parametrize("parameters", [{"method": "linear"}, {"metric": "cosine", "taper": True}])
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit", "ignore:Skipping check")
def test_other_forms_keep_scikit_learns_contract(parameters):
    check_estimator(knn(**parameters))


def test_impossible_settings_are_refused(base):
    with pytest.raises(nnkit.InputError, match="at most 100 features"):
        knn(method="linear").fit(np.eye(101), np.arange(101))
    with pytest.raises(nnkit.InputError, match="needs `task='regression'`"):
        knn(method="linear", task="classification")
    with pytest.raises(nnkit.InputError, match="needs dense inputs"):
        knn(scaling="standard").fit(csr_array(base[0]), base[1])
