"""Estimates and their errors, on synthetic networks."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.interpolate import griddata
from scipy.spatial import KDTree

MODELS = [None, "knn", "rbf-local"]


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def waves(rng):
    """A field with detail at every scale."""
    vectors = rng.normal(size=(300, 2)) * np.exp(rng.uniform(1, 4.5, (300, 1)))
    phases, sizes = rng.uniform(0, 7, 300), np.linalg.norm(vectors, axis=1).clip(3) ** -0.5
    return lambda X: np.cos(X @ vectors.T + phases) @ sizes


def test_exact_data_is_followed_and_has_no_suspects(analyse, warmth, cells, rng):
    X = rng.random((200, 2))
    result = analyse(X, warmth(X))
    assert result.listed == []
    np.testing.assert_allclose(result.values, warmth(cells), atol=0.02)


@settings(max_examples=8)
@given(seed=st.integers(0, 999), factor=st.sampled_from([1e-6, 1.8, 1e9]), shift=st.floats(-9, 9))
def test_units_order_and_origin_change_nothing(analyse, warmth, cells, seed, factor, shift):
    rng = np.random.default_rng(seed)
    X, at, order = rng.random((60, 2)), cells[::37], rng.permutation(60)
    y = (warmth(X) + 0.3 * rng.normal(size=60) + 30 * (np.arange(60) == 0)).round(1)
    plain = analyse(X, y, at)
    moved = analyse(1e3 * (X[order] + shift), factor * (y[order] + shift), 1e3 * (at + shift))
    np.testing.assert_allclose(moved.values / factor - shift, plain.values, atol=1e-3)
    np.testing.assert_allclose(moved.errors / factor, plain.errors, atol=1e-3)
    assert sorted(order[moved.rejected]) == plain.rejected == [0]


@settings(max_examples=8)
@given(seed=st.integers(0, 999), count=st.sampled_from([60, 700]), noise=st.sampled_from([0, 0.3]))
def test_a_city_of_correct_reports_does_not_ruin_the_map(
    analyse, warmth, cells, seed, count, noise
):
    rng = np.random.default_rng(seed)
    X = np.vstack([rng.random((60, 2)), rng.normal(0.5, 0.01, (count, 2))])
    y, at = (warmth(X) + noise * rng.normal(size=len(X))).round(), cells[::7]
    before, after = (rmse(analyse(X[:n], y[:n], at).values - warmth(at)) for n in (60, len(X)))
    assert after < 1.3 * before


def test_a_quiet_plain_does_not_speak_for_rough_hills(analyse, rng):
    def land(X):
        return np.maximum(X[:, 0] - 0.25, 0) * 5 * (np.sin(4 * X[:, 0]) + np.cos(3 * X[:, 1]))

    X, at = rng.random((600, 2)), rng.random((500, 2))
    X[100:, 0] *= 0.2
    y = land(X) + np.where(X[:, 0] > 0.25, 0.3, 0.001) * rng.normal(size=600)
    result = analyse(X, y, at)
    assert rmse(result.values - land(at)) < rmse(y[KDTree(X).query(at, 6)[1]].mean(1) - land(at))
    assert np.median(result.errors[at[:, 0] > 0.4]) > 10 * np.median(result.errors[at[:, 0] < 0.1])


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_a_front_does_not_overshoot(analyse, seed, noise):
    rng = np.random.default_rng(seed)
    X = rng.random((300, 2))
    y = 15 * (X[:, 0] + 0.3 * X[:, 1] > 0.6) + noise * rng.normal(size=300)
    result = analyse(X, y, kind="temperature")
    assert y.min() - 1 < result.values.min() < result.values.max() < y.max() + 1
    assert result.rejected == []


def test_a_narrow_peak_is_drawn_better_than_by_triangles(analyse, warmth):
    def land(X):
        return warmth(X) + 4 * np.exp(-np.sum((X - 0.3) ** 2, axis=1) / 0.04**2)

    ours, triangles = [], []
    for rng in map(np.random.default_rng, range(4)):
        X, at = rng.random((1500, 2)), rng.normal(0.3, 0.025, (200, 2))
        y = land(X) + 0.08 * rng.normal(size=1500)
        ours.append(analyse(X, y, at).values - land(at))
        triangles.append(griddata(X, y, at) - land(at))
    assert rmse(ours) < 0.7 * rmse(triangles)


@pytest.mark.parametrize("seed", [22, 43, 58])
def test_a_peak_on_a_plain_is_not_taken_for_noise(analyse, seed):
    rng, X = np.random.default_rng(seed), np.indices((20, 20)).reshape(2, -1).T / 19
    peak = 5 * np.exp(-np.sum((X - rng.uniform(0.3, 0.7, 2)) ** 2, axis=1) / 0.0032)
    y = 0.3 * X[:, 0] + peak + 0.05 * rng.normal(size=400)
    assert analyse(X, y, X[[y.argmax()]]).values[0] > 0.8 * y.max()


def test_straight_tracks_do_not_bend_the_map_to_suit_them(analyse):
    """Along a track, ripples that are narrower than the gaps between tracks look very smooth."""
    for rng in map(np.random.default_rng, range(4)):
        lengths, turns, phases = np.exp(rng.uniform(0.7, 4, 200)), *rng.uniform(0, 7, (2, 200))
        vectors = lengths * [np.cos(turns), np.sin(turns)]
        X, at, line = rng.random((2000, 2)), rng.random((500, 2)), np.arange(2000) % 7
        X[:, 1] = line / 6 + rng.normal(0, 0.05, 7)[line] * (X[:, 0] - 0.5)
        y, truth = (np.cos(P @ vectors + phases) @ lengths**-0.5 for P in (X, at))
        result = analyse(X, y, at)
        assert np.mean(np.abs(result.values - truth) < 1.645 * result.errors) > 0.7


@pytest.mark.parametrize("model", MODELS)
def test_errors_are_honest_between_tracks(analyse, model, rng):
    field, at = waves(rng), rng.random((1000, 2))
    X = np.column_stack([rng.random(1000), rng.integers(0, 5, 1000) / 4])
    result = analyse(X, field(X) + 0.03 * rng.normal(size=1000), at, model=model)
    misses = result.values - field(at)
    assert 0.82 < np.mean(np.abs(misses) < 1.645 * result.errors) < 0.99
    assert 0.6 < result.scores["cross_validated_rmse"] / rmse(misses) < 1.6


@pytest.mark.parametrize("model", MODELS)
def test_intervals_cover_where_the_noise_varies(analyse, warmth, model, rng):
    X = rng.random((3500, 2))
    y = warmth(X) + (0.2 + X[:, 0]) * rng.normal(size=3500)
    result = analyse(X[:500], y[:500], X[500:], model=model)
    inside, noisier = np.abs(result.values - y[500:]) < 1.645 * result.errors, X[500:, 0] > 0.5
    assert 0.86 < inside.mean() < 0.95
    assert inside[noisier].mean() > 0.85
    assert result.errors[noisier].mean() > 1.4 * result.errors[~noisier].mean()


def test_errors_grow_away_from_stations(analyse, network):
    near, far = analyse(*network, [[0.5, 0.5], [0.5, 3]]).errors
    assert 0 < near < far / 1.5


def test_a_map_has_no_seams(analyse, rng):
    X, along = rng.random((150, 2)), np.linspace(0.1, 0.9, 8000)
    values = analyse(X, waves(rng)(X), np.column_stack([along, along])).values
    assert np.abs(np.diff(values, 2)).max() < np.abs(np.diff(values)).max() / 2


@example(count=2, kind="temperature", spread=0, relief=900)
@given(
    count=st.integers(1, 14),
    kind=st.sampled_from(["generic", "temperature", "rain", "humidity"]),
    spread=st.sampled_from([0, 1]),
    relief=st.sampled_from([0, 900]),
)
def test_few_reports_give_a_sane_field(analyse, cells, count, kind, spread, relief):
    rng = np.random.default_rng(count)
    y, heights = 50 + spread * rng.normal(size=count), relief * rng.random(count)
    at = cells[::9]
    result = analyse(rng.random((count, 2)), y, at, heights, np.full(len(at), heights.mean()), kind)
    np.testing.assert_allclose(result.values, 50, atol=6 * spread + 1e-6)
    assert np.isnan(result.errors).all() if count == 1 else (result.errors >= 0).all()
    assert not (result.errors > 10).any()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("rate", [-0.0065, 0.004])
def test_a_hill_above_all_stations(analyse, cells, rate, model, rng):
    X, heights = rng.random((40, 2)), rng.uniform(0, 600, 40)
    hill = 2500 * np.exp(-20 * np.sum((cells - 0.5) ** 2, axis=1))
    result = analyse(X, 15 + rate * heights, cells, heights, hill, "temperature", model=model)
    np.testing.assert_allclose(result.values, 15 + rate * hill, atol=1e-6)
    assert result.scores["lapse_rate_per_km"] == pytest.approx(1000 * rate)
    assert result.listed == []


@pytest.mark.parametrize("highest", [5, 800])
def test_station_pressure_thins_as_the_standard_atmosphere(analyse, network, highest, rng):
    heights = rng.uniform(0, highest, 120)
    reports = 1013.25 - 0.1201 * heights + 5.5e-6 * heights**2 + 0.3 * rng.normal(size=120)
    summits, at = np.array([3000, 5000.0]), [[0.5, 0.5]] * 2
    found = analyse(network[0], reports, at, heights, summits, "station_pressure").values
    np.testing.assert_allclose(found, [701.1, 540.2], atol=12 if highest == 5 else 3)


def test_an_inversion_under_normal_air(analyse, network, warmth, rng):
    def profile(heights):
        return np.where(heights < 700, 0.008, -0.0065) * (heights - 700)

    (X, y), heights, terrain = network, rng.uniform(0, 2000, 120), np.array([0, 700, 3000.0])
    result = analyse(X, y + profile(heights), X[[0, 0, 0]], heights, terrain, "temperature")
    np.testing.assert_allclose(result.values, warmth(X[:1]) + profile(terrain), atol=1)


@pytest.mark.parametrize(("kind", "rate"), [("temperature", -0.0065), ("generic", 0)])
def test_a_flat_network_invents_no_lapse_rate(analyse, network, kind, rate, rng):
    at, terrain = [[0.5, 0.5]] * 2, np.array([0, 2000.0])
    low, high = analyse(*network, at, rng.uniform(0, 3, 120), terrain, kind).values
    assert (high - low) / 2000 == pytest.approx(rate, abs=0.001)


def test_a_lattice_without_close_pairs_still_allows_for_noise(analyse):
    def shares(seed):
        rng, X = np.random.default_rng(seed), np.indices((6, 6)).reshape(2, -1).T * 1.0
        X = np.vstack([X, rng.uniform(0, 5, (300, 2))])
        y = 3 * np.sin(X[:, 0]) + 2 * np.cos(1.3 * X[:, 1]) + rng.normal(0, 0.3, len(X))
        result = analyse(X[:36], y[:36], X[36:])
        return np.mean(np.abs(result.values - y[36:]) < 1.645 * result.errors)

    covered = [shares(seed) for seed in range(12)]
    assert min(covered) > 0.65
    assert np.mean(covered) > 0.82


def share_inside(result, truth):
    return np.mean(np.abs(result.values - truth) < 1.645 * result.errors)


@pytest.mark.parametrize("seed", range(3))
def test_ridges_along_survey_lines_get_an_honest_error(analyse, seed):
    """With 2.5 lines to a wavelength. Along a line, the field is very smooth."""

    def land(X):
        return np.sin(2 * np.pi * 15 / 2.5 * X[:, 1] + seed + 0.5 * np.sin(3 * X[:, 0]))

    rng = np.random.default_rng(seed)
    X, at = np.column_stack([rng.random(1200), np.arange(1200) % 16 / 15]), rng.random((500, 2))
    result = analyse(X, land(X) + 0.02 * rng.normal(size=1200), at)
    assert share_inside(result, land(at)) > 0.85
    assert result.errors.mean() < 0.6  # the ridges' own deviation is 0.7


def test_a_faint_peak_that_adjacent_stations_see_keeps_its_height(analyse, warmth):
    """It is six deviations of the noise high, and about as wide as the stations' spacing."""

    def land(X):
        return warmth(X) + 1.2 * np.exp(-np.sum((X - 0.4) ** 2, axis=1) / 0.05**2)

    heights, inside = [], []
    for rng in map(np.random.default_rng, range(10)):
        X, at = rng.random((600, 2)), rng.normal(0.4, 0.025, (200, 2))
        result = analyse(X, land(X) + 0.2 * rng.normal(size=600), at)
        heights.append(np.mean(result.values - warmth(at)) / np.mean(land(at) - warmth(at)))
        inside.append(share_inside(result, land(at) + 0.2 * rng.normal(size=200)))
    assert np.mean(heights) > 0.65
    assert np.mean(inside) > 0.75


def test_errors_are_honest_in_sparse_hills_beside_a_dense_plain(analyse, warmth):
    inside = []
    for rng in map(np.random.default_rng, range(8)):
        hills, X, at = waves(rng), rng.random((825, 2)), rng.uniform([0.6, 0], 1, (300, 2))
        X[:, 0] = (X[:, 0] + (np.arange(825) < 25)) / 2
        y, truth = (warmth(P) + hills(P) * np.clip(P[:, 0] - 0.5, 0.002, 0.1) * 2 for P in (X, at))
        inside.append(share_inside(analyse(X, y + 0.02 * rng.normal(size=825), at), truth))
    assert np.mean(inside) > 0.8


def test_a_small_network_of_pure_noise_is_smoothed(analyse, cells):
    """The mean of twenty reports misses by 0.22."""
    maps = [
        analyse(rng.random((20, 2)), rng.normal(size=20), cells[::9]).values
        for rng in map(np.random.default_rng, range(25))
    ]
    assert rmse(maps) < 0.36
