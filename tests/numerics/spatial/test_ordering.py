import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from nnkit.numerics.spatial import ordering
from nnkit.numerics.spatial.ordering import FarthestPoints, farthest_points, spatial_order


@given(st.integers(1, 300), st.integers(1, 6), st.sampled_from([1, 9]), st.integers(0, 99))
def test_each_point_is_the_farthest_from_those_before(size, dims, digits, seed):
    X = np.random.default_rng(seed).random((size, dims)).round(digits)
    order = farthest_points(X, size)
    assert sorted(order) == list(range(size))
    gaps = np.minimum.accumulate(cdist(X[order], X[order]), axis=0)
    for i in range(1, size):
        assert gaps[i - 1, i] >= 0.999 * gaps[i - 1].max()


@pytest.mark.parametrize("taken_before", [1, 100, 700])
def test_nearest_names_the_nearest_point_taken(taken_before, rng):
    X = rng.random((2000, 3))
    sampler = FarthestPoints(X := X[spatial_order(X)])
    sampler.first(taken_before)
    distances = np.linalg.norm(X - X[sampler.nearest(100)], axis=1)
    taken = sampler.first(100)
    np.testing.assert_allclose(distances, cdist(X, X[taken]).min(axis=1), rtol=1e-3)


def test_spatial_order_makes_runs_compact(rng):
    X = rng.random((40_000, 2))
    order = spatial_order(X)
    assert (np.sort(order) == np.arange(len(X))).all()
    assert np.ptp(X[order].reshape(-1, 64, 2), axis=1).prod(axis=1).sum() < 1


def test_an_order_made_in_parts_nears_the_exact_one(rng, monkeypatch):
    X = rng.random((3000, 2))
    X = X[spatial_order(X)]
    exact = ordering.farthest_order(X)[1]
    monkeypatch.setattr(ordering, "PART", 256)
    rows, gaps = ordering.farthest_order(X)
    np.testing.assert_array_equal(np.sort(rows), np.arange(3000))
    np.testing.assert_allclose(gaps[:2500], exact[:2500], rtol=0.15)
