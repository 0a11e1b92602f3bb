import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nnkit.gridding.analysis.analyser import Analyser
from nnkit.gridding.analysis.method import default_model
from nnkit.gridding.analysis.options import AnalysisOptions
from nnkit.gridding.kinds import KINDS
from nnkit.gridding.space import Places
from nnkit.gridding.stations.history import Reports

AXIS = np.linspace(0, 1, 41)
CELLS = np.dstack(np.meshgrid(AXIS, AXIS, indexing="ij")).reshape(-1, 2)
MODELS = [None, "knn", "rbf-local"]


def options(X, model=None, parameters=None, quality_control=True):
    mode = "reject" if quality_control else "off"
    return AnalysisOptions(model, parameters or {}, mode, np.zeros(len(X), bool), ())


def analyse(X, y, targets=CELLS, heights=None, terrain=None, kind="generic", **settings):
    series = [Reports(np.arange(len(X)), np.reshape(y, (len(X), -1)))]
    places = Places(X, heights), Places(targets, terrain)
    analyser = Analyser.for_series(*places, series, None, KINDS[kind], options(X, **settings))
    return analyser.analyse([0])[0]


def warmth(X):
    return 15 + 3 * np.sin(3 * X[:, 0]) + 2 * np.cos(4 * X[:, 1])


@pytest.fixture
def stations(rng):
    X = rng.random((120, 2))
    X[0] = 0.5
    return X, warmth(X) + 0.3 * rng.normal(size=120)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("rate", [-0.0065, 0.004])
def test_a_hill_above_all_stations(rate, model, rng):
    X, heights = rng.random((40, 2)), rng.uniform(0, 600, 40)
    hill = 2500 * np.exp(-20 * np.sum((CELLS - 0.5) ** 2, axis=1))
    result = analyse(X, 15 + rate * heights, CELLS, heights, hill, kind="temperature", model=model)
    np.testing.assert_allclose(result.values[:, 0], 15 + rate * hill, atol=1e-6)
    assert result.lapse_rate == pytest.approx(rate)
    assert (result.weights == 1).all()


def test_an_inversion_under_normal_air(stations, rng):
    def profile(heights):
        return np.where(heights < 700, 0.008, -0.0065) * (heights - 700)

    (X, y), heights, terrain = stations, rng.uniform(0, 2000, 120), np.array([0, 700, 3000.0])
    at = X[[0, 0, 0]]
    result = analyse(X, y + profile(heights), at, heights, terrain, kind="temperature")
    np.testing.assert_allclose(result.values[:, 0], warmth(at) + profile(terrain), atol=1)


@pytest.mark.parametrize(("kind", "rate"), [("temperature", -0.0065), ("generic", 0)])
def test_a_flat_network_invents_no_lapse_rate(kind, rate, stations, rng):
    result = analyse(*stations, CELLS[:1], rng.uniform(0, 3, 120), np.array([2000.0]), kind=kind)
    assert result.lapse_rate == pytest.approx(rate, abs=0.001)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("error", [80, -12])
def test_a_gross_error_is_flagged_and_the_map_barely_moves(error, model, stations):
    X, y = stations
    clean = analyse(X[1:], y[1:], model=model)
    result = analyse(X, y + error * (np.arange(120) == 0), model=model)
    assert np.flatnonzero(result.weights < 1).tolist() == [0]
    assert np.abs(result.values - clean.values).max() < 0.5
    assert result.residuals[0, 0] == pytest.approx(error, abs=1.5)


def test_neighbouring_errors_are_both_found(stations):
    X, y = stations
    X[1] = 0.51
    y[:2] += 60, 30
    assert np.flatnonzero(analyse(X, y).weights < 1).tolist() == [0, 1]


def test_quality_control_can_be_turned_off(stations):
    X, y = stations
    y[0] = 95
    assert (analyse(X, y, quality_control=False).weights == 1).all()


@pytest.mark.parametrize("terrain", [None, np.zeros(len(CELLS))])
@pytest.mark.parametrize("rate", [-0.0065, 0.002])
def test_a_lone_mountain_station_is_kept(rate, terrain, stations, rng):
    (X, y), heights = stations, rng.uniform(0, 150, 120)
    heights[0] = 2500
    result = analyse(X, y + rate * heights, CELLS, heights, terrain, kind="temperature")
    assert (result.weights == 1).all()


def test_a_deep_low_is_kept(rng):
    X = np.vstack([[0.5, 0.5], rng.random((300, 2))])
    pressure = 1010 - 50 * np.exp(-np.sum((X - 0.5) ** 2, axis=1) / 0.08**2)
    result = analyse(X, pressure + 0.2 * rng.normal(size=301), kind="pressure")
    assert (result.weights == 1).all()
    assert result.values.min() < 963


def test_exact_data_has_no_suspects(rng):
    X = rng.random((200, 2))
    result = analyse(X, warmth(X))
    assert (result.weights == 1).all()
    np.testing.assert_allclose(result.values[:, 0], warmth(CELLS), atol=0.02)


@pytest.mark.parametrize("model", MODELS)
def test_three_wet_gauges(model, rng):
    X = np.vstack([CELLS[[400, 840, 1300]], rng.random((57, 2))])
    rain = np.append([20.0, 35, 150], np.zeros(57))
    result = analyse(X, rain, np.vstack([X, CELLS]), kind="rain", model=model)
    at_gauges, field = np.split(result.values[:, 0], [60])
    nearest = rain[np.linalg.norm(CELLS[:, None] - X, axis=2).argmin(axis=1)]
    np.testing.assert_allclose(at_gauges, rain, atol=1e-6)
    assert field.min() == 0
    assert np.mean(field == 0) > 0.8
    assert 0.8 < field.mean() / nearest.mean() <= 1


@pytest.mark.parametrize(("amount", "weight"), [(150, 1), (8888, 0)])
def test_a_downpour_is_kept_but_not_a_deluge(amount, weight, stations, rng):
    rain = np.append(amount, rng.uniform(0, 5, 119))
    result = analyse(stations[0], rain, kind="rain")
    assert result.weights[0] == weight
    assert result.values.max() == pytest.approx(150, abs=1) if weight else result.values.max() < 6


@pytest.mark.parametrize("full", [1, 100])
def test_humidity_is_bounded(full, stations):
    X = stations[0]
    result = analyse(X, full * np.clip(3 * X[:, 0] - 1, 0, 1), kind="humidity")
    assert (result.values.min(), result.values.max()) == (0, full)


def test_wind_components_are_judged_together(stations, rng):
    X = stations[0]
    wind = np.column_stack([5 * X[:, 1], -5 * X[:, 0]]) + 0.2 * rng.normal(size=(120, 2))
    wind[0, 1] = 40
    result = analyse(X, wind, kind="wind")
    assert np.flatnonzero(result.weights < 1).tolist() == [0]
    np.testing.assert_allclose(result.values, CELLS[:, ::-1] * [5, -5], atol=0.6)


@pytest.mark.parametrize("model", MODELS)
def test_intervals_cover_where_the_noise_varies(model, rng):
    X = rng.random((3500, 2))
    y = warmth(X) + (0.2 + X[:, 0]) * rng.normal(size=3500)
    result = analyse(X[:500], y[:500], X[500:], model=model)
    inside = np.abs(result.values[:, 0] - y[500:]) < 1.645 * result.errors[:, 0]
    noisier = X[500:, 0] > 0.5
    assert 0.86 < inside.mean() < 0.94
    assert inside[noisier].mean() > 0.85
    assert result.errors[noisier].mean() > 1.4 * result.errors[~noisier].mean()


def test_errors_grow_away_from_stations(stations):
    near, far = analyse(*stations, np.array([[0.5, 0.5], [0.5, 3]])).errors[:, 0]
    assert 0 < near < far / 1.5


@example(count=2, kind="temperature", spread=0, relief=900)
@given(
    count=st.integers(1, 14),
    kind=st.sampled_from(["generic", "temperature", "rain", "humidity"]),
    spread=st.sampled_from([0, 1]),
    relief=st.sampled_from([0, 900]),
)
def test_few_reports_give_a_sane_field(count, kind, spread, relief):
    rng = np.random.default_rng(count)
    y, heights = 50 + spread * rng.normal(size=count), relief * rng.random(count)
    terrain = np.full(len(CELLS), heights.mean())
    result = analyse(rng.random((count, 2)), y, CELLS, heights, terrain, kind=kind)
    np.testing.assert_allclose(result.values, 50, atol=6 * spread + 1e-6)
    assert np.isnan(result.errors).all() if count == 1 else (result.errors >= 0).all()


def test_a_long_series_does_not_depend_on_its_batches(stations, rng):
    X = stations[0][:40]
    reporting = [np.flatnonzero(rng.random(40) < 0.9) for _ in range(50)]
    series = [
        Reports(s, (warmth(X[s]) + 0.3 * rng.normal(size=len(s)))[:, None]) for s in reporting
    ]
    analyser = Analyser.for_series(
        Places(X), Places(CELLS), series, None, KINDS["generic"], options(X)
    )
    assert analyser.method.prior
    alone, together = analyser.analyse([3])[0], analyser.analyse(range(4))[3]
    np.testing.assert_array_equal(alone.values, together.values)
    assert np.abs(alone.values[:, 0] - warmth(CELLS)).mean() < 0.35


def test_the_default_follows_the_size_and_the_noise(rng):
    X = rng.random((8000, 2))
    noisy = warmth(X)[:, None] + rng.normal(size=(8000, 1))
    assert default_model(X[:3000], noisy[:3000]) == "rbf-lsq"
    assert default_model(X, noisy) == "rbf-iterative"


def test_a_generic_field_stops_where_its_reports_pile_up(rng):
    X = rng.random((80, 2))
    cloud = (50 + 300 * np.sin(6 * X[:, 0] + 2 * X[:, 1])).clip(0, 100)
    bounded, free = analyse(X, cloud).values, analyse(X, cloud + 1).values
    assert (bounded.min(), bounded.max()) == (0, 100)
    assert free.min() < 0
