"""Skewed, censored and bounded kinds."""

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.spatial import KDTree

from nnkit.gridding.analysis.scales import ValueScale
from nnkit.numerics.field.field import Estimate


@pytest.mark.parametrize(("mean", "deviation"), [(3, 0.5), (0.2, 1), (-1, 2)])
def test_moments_of_a_censored_square(mean, deviation):
    density = stats.norm(mean, deviation).pdf
    first, second = (integrate.quad(lambda z, p=p: z**p * density(z), 0, 30)[0] for p in (2, 4))
    found = ValueScale(True, 0, 1e-9).moments(Estimate(np.array(mean), np.array(deviation**2)))
    np.testing.assert_allclose(found, [first, second - first**2], rtol=1e-6)


@pytest.mark.parametrize("model", [None, "knn", "rbf-local"])
def test_three_wet_gauges(analyse, cells, model, rng):
    X = np.vstack([cells[[400, 840, 1300]], rng.random((57, 2))])
    rain = np.append([20.0, 35, 150], np.zeros(57))
    result = analyse(X, rain, np.vstack([X, cells]), kind="rain", model=model)
    at_gauges, field = np.split(result.values, [60])
    np.testing.assert_allclose(at_gauges, rain, atol=1e-6)
    assert np.mean(field == 0) > 0.75
    assert 0.8 < field.mean() / rain[KDTree(X).query(cells)[1]].mean() < 1.05


@pytest.mark.parametrize("seed", range(4))
def test_scattered_showers_keep_their_water(analyse, cells, seed):
    rng = np.random.default_rng(seed)
    rain = np.where(rng.random(400) < 0.1, rng.gamma(2, 5, 400), 0).round(1)
    X = rng.random((400, 2))
    by_area = rain[KDTree(X).query(cells)[1]].mean()
    assert analyse(X, rain, kind="rain").values.mean() == pytest.approx(by_area, rel=0.12)


def test_quantiles_of_rain_are_skewed_and_calibrated(analyse, rng):
    X = rng.random((2400, 2))
    rain = np.maximum(2 * np.sin(5 * X[:, 0]) + X[:, 1] + 0.6 * rng.normal(size=2400), 0) ** 2
    result = analyse(X[:400], rain[:400], X[400:], kind="rain", quantiles=[0.05, 0.5, 0.95])
    (low, middle, high), wet = result.quantiles.transpose("quantile", ...).values, result.values > 2
    assert low.min() == 0
    assert (high - middle > middle - low)[wet].all()
    assert np.mean(((low <= rain[400:]) & (rain[400:] <= high))[wet]) == pytest.approx(
        0.9, abs=0.05
    )
    assert result.values.mean() == pytest.approx(rain[400:].mean(), rel=0.06)


def test_a_value_below_a_limit_is_not_the_limit(analyse, rng):
    X = rng.random((200, 2))
    amounts = (3 * X[:, 0] + 0.1 * rng.normal(size=200)).clip(0) ** 2
    written = np.where(amounts < 1, "<1", amounts.round(2).astype(str))
    low, high = analyse(X, written, [[0.1, 0.5], [0.7, 0.5]], kind="concentration").values
    assert low < 0.7
    assert high == pytest.approx(4.4, abs=0.4)


@pytest.mark.parametrize("full", [1, 100])
def test_humidity_is_bounded(analyse, network, full):
    X = network[0]
    result = analyse(X, full * np.clip(3 * X[:, 0] - 1, 0, 1), kind="humidity", quantiles=[0.99])
    assert (result.values.min(), result.values.max(), result.quantiles.max()) == (0, full, full)


def test_a_generic_field_stops_where_its_reports_pile_up(analyse, rng):
    X = rng.random((80, 2))
    cloud = (50 + 300 * np.sin(6 * X[:, 0] + 2 * X[:, 1])).clip(0, 100)
    values = analyse(X, cloud).values
    assert (values.min(), values.max()) == (0, 100)


def test_two_gauges_do_not_give_more_than_either(analyse, cells):
    assert analyse(cells[[400, 900]], [0, 12.0], kind="rain").values.max() < 13


@pytest.mark.parametrize(("written", "least"), [("<0.5", 0.1), ("12", 0.25)])
def test_equal_reports_keep_the_error_of_their_rounding(analyse, network, written, least):
    result = analyse(network[0], np.full(120, written), kind="concentration")
    assert least < result.errors.min() < result.errors.max() < 1


def test_a_lone_report_keeps_its_kinds_bounds(analyse):
    assert analyse(np.zeros((1, 2)), [104.0], [[1, 1]], kind="humidity").values == 100


@pytest.mark.parametrize("gauges", [2, 3, 4])
def test_one_wet_report_among_few_gauges_gives_a_sane_error(analyse, cells, gauges, rng):
    rain = np.zeros((6, gauges))
    rain[3, 0] = 35
    result = analyse(rng.random((gauges, 2)), rain, cells[::40], kind="rain")
    assert result.values.max() <= 35
    assert 1 < result.errors[3].max() < 4 * 35
    assert np.delete(result.errors, 3, axis=0).max() < 35 / 2
