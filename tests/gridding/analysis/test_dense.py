"""Maps of very many reports, which are thinned where that loses nothing."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import cKDTree

import nnkit
from nnkit.gridding.analysis import dense
from nnkit.numerics.field.thinning import thinned

SIZE = 20_000


def hills(X):
    return np.sin(4 * X[:, 0]) * np.cos(3 * X[:, 1])


@pytest.fixture
def X(rng):
    return rng.random((SIZE, 2))


def share_kept(X, values, heights=None):
    return np.mean(thinned(X, values, heights).counts > 0)


def gridded(monkeypatch, many, X, values, Q, names=("x", "y"), **settings):
    monkeypatch.setattr(dense, "MANY", many)
    table = pd.DataFrame(X, columns=names).assign(v=values)
    return nnkit.grid(table, value="v", at=pd.DataFrame(Q, columns=names), **settings)


def test_exact_values_that_stay_are_unchanged(X):
    counts, values, *_ = thinned(X, hills(X))
    assert np.mean(counts > 0) < 0.09 and counts.max() == 1
    np.testing.assert_array_equal(values, hills(X))


def test_means_have_the_noise_that_their_counts_say(X, rng):
    counts, values, _, deviations = thinned(X, hills(X) + rng.normal(0, 0.1, SIZE))
    pooled = counts > 1
    assert counts.sum() == SIZE and np.mean(counts > 0) < 0.15
    assert np.std(((values - hills(X)) * counts**0.5)[pooled]) == pytest.approx(0.1, rel=0.15)
    assert np.nanmean(deviations) == pytest.approx(0.11, rel=0.1)


def test_fine_structure_is_not_taken_for_noise(X, rng):
    ripples = 0.1 * np.sin(170 * X[:, 0] + 120 * X[:, 1])
    assert share_kept(X, hills(X) + ripples) == 1
    assert share_kept(X, hills(X) + ripples + rng.normal(0, 0.07, SIZE)) == 1


@pytest.mark.parametrize("noise", [0, 0.2])
def test_sparse_stations_beside_cities_all_stay(X, rng, noise):
    X[300:] = X[rng.integers(8, size=SIZE - 300)] + rng.normal(0, 0.01, (SIZE - 300, 2))
    counts = thinned(X, hills(X) + rng.normal(0, noise, SIZE)).counts
    remote = cKDTree(X[300:]).query(X[:300])[0] > 0.05
    assert np.mean(counts[:300][remote] == 1) > 0.8 and np.mean(counts > 0) < 0.3


def test_detail_on_a_plain_stays_beside_a_steep_slope(X):
    values = 4000 * np.maximum(X[:, 0] - 0.5, 0) + 0.1 * np.sin(80 * X[:, 0] + 60 * X[:, 1])
    assert (thinned(X, values).counts[X[:, 0] < 0.4] == 1).all()


def test_heights_are_allowed_for(X, rng):
    heights, noise = rng.uniform(0, 900, SIZE), rng.normal(0, 0.1, SIZE)
    counts, values, *_ = thinned(X, hills(X) - 0.0065 * heights + noise, heights)
    assert np.std((values - hills(X) + 0.0065 * heights)[counts > 1]) < 0.04


@pytest.mark.parametrize("share", [0.001, 0.05])
def test_no_gross_error_is_averaged_in(X, rng, share):
    wrong = rng.random(SIZE) < share
    counts, values, *_ = thinned(X, hills(X) + rng.normal(0, 0.1, SIZE) + 5 * wrong)
    assert np.mean(counts[wrong] == 1) > 0.98
    assert np.mean(np.abs(values - hills(X))[counts > 1] > 0.15) < 0.02


@pytest.mark.parametrize("names", [("x", "y"), ("lon", "lat")])
def test_a_thinned_map_is_as_good_and_lists_its_errors(monkeypatch, X, rng, names):
    values, Q = hills(X) + rng.normal(0, 0.1, SIZE), rng.random((2000, 2))
    values[7] += 3
    whole, thin = (gridded(monkeypatch, many, X, values, Q, names) for many in (10**9, 1000))
    assert np.std(thin["v"] - hills(Q)) < 1.1 * np.std(whole["v"] - hills(Q))
    assert float(thin["v_standard_error"].mean()) == pytest.approx(0.1, rel=0.12)  # of 300
    assert thin.quality_control.count("rejected") == whole.quality_control.count("rejected") > 0


def test_a_peak_and_a_front_survive_thinning(monkeypatch):
    def surface(X):
        return hills(X) + (X[:, 0] > 0.7) + np.exp(-np.sum((X - 0.3) ** 2, axis=1) / 0.012**2)

    misses = []
    for rng in map(np.random.default_rng, range(3)):
        X = rng.random((SIZE, 2))
        Q = np.vstack([[0.68, 0.5], [0.72, 0.5], rng.normal(0.3, 0.008, (200, 2))])
        values = surface(X) + rng.normal(0, 0.02, SIZE)
        maps = [gridded(monkeypatch, many, X, values, Q)["v"] for many in (10**9, 1000)]
        misses.append(np.abs(maps - surface(Q)))
    whole, thin = np.swapaxes(misses, 0, 1)
    assert thin[:, :2].mean() < whole[:, :2].mean() + 0.02
    assert thin[:, 2:].mean() < 1.5 * whole[:, 2:].mean()  # its settings see less of the peak
