"""Stations that open, close and drop out."""

import numpy as np
import pandas as pd
import pytest

from nnkit.gridding.analysis.history.filling import hindcast


@pytest.mark.parametrize("weather", [0, 1])
@pytest.mark.parametrize("kind", ["temperature", "rain"])
def test_a_changing_network_leaves_no_trend(analyse, cells, kind, weather, rng):
    X, years = rng.random((100, 2)), np.arange(30)[:, None]
    high = X[:, 0] > 0.6
    anomalies = weather * (rng.normal(size=(30, 1)) + 0.3 * rng.normal(size=(30, 100)))
    y = 10 - 5 * high + rng.normal(size=100) + anomalies
    y = np.exp(y / 5) if kind == "rain" else y
    opened = years >= np.where(high, rng.integers(10, 20, 100), 0)
    whole, changing = (
        analyse(X, values, cells[::11], kind=kind).values.mean(axis=1)
        for values in (y, np.where(opened, y, np.nan))
    )
    drift = changing / whole - 1 if kind == "rain" else changing - whole
    assert abs(drift[:10].mean() - drift[20:].mean()) < (0.02 if kind == "rain" else 0.1)


def test_a_missing_report_is_filled_from_its_stations_history(analyse, warmth, rng):
    """Valley sites are cold in winter, and share cold nights with each other."""
    X, valley = rng.random((40, 2)), np.arange(40) < 12
    times = pd.date_range("2020-01-01", periods=240, freq="3D")
    season = np.cos(2 * np.pi * times.day_of_year.to_numpy() / 365)[:, None]
    y = warmth(X) + rng.normal(size=(240, 1)) + 0.2 * rng.normal(size=(240, 40))
    y += valley * (-1 - season + rng.normal(size=(240, 1)))
    seen = y.copy()
    seen[100:160, 0] = np.nan
    result = analyse(X, seen, X[:1], times=times)
    misses, errors = (result.values[:, 0] - y[:, 0])[100:160], result.errors[100:160, 0]
    assert np.sqrt(np.mean(misses**2)) < 0.4  # the map alone misses by over 1
    assert np.mean(np.abs(misses) < 1.645 * errors) > 0.8


def test_a_dry_day_is_dry_at_a_missing_gauge(analyse, rng):
    X = rng.random((30, 2))
    rain = (rng.gamma(3, 3, (20, 30)) * (np.arange(20) % 2)[:, None]).round(1)
    rain[rng.random(rain.shape) < 0.2] = np.nan
    result = analyse(X, rain, X, kind="rain")
    assert result.values[::2].max() == 0
    assert result.values[1::2].mean() == pytest.approx(9, rel=0.1)


def test_a_series_does_not_depend_on_its_batches(analyse, warmth, cells, monkeypatch, rng):
    X = rng.random((40, 2))
    y = warmth(X) + np.where(rng.random((9, 40)) < 0.9, 0.3 * rng.normal(size=(9, 40)), np.nan)
    together = analyse(X, y)
    monkeypatch.setattr("nnkit.gridding.batches.BATCH_TIMES", 2)
    np.testing.assert_array_equal(analyse(X, y).values, together.values)
    assert np.abs(together.values - warmth(cells)).mean() < 0.35


@pytest.mark.parametrize("kind", ["temperature", "rain"])
def test_a_silent_region_is_not_filled_with_its_climate(analyse, kind, rng):
    X, y = rng.random((600, 2)), (10 + rng.normal(size=(8, 600))).round(1)
    y[4] += 16
    y[4, X[:, 0] < 0.6] = np.nan
    assert analyse(X, y, [[0.3, 0.5]], kind=kind, max_distance=9).values[4, 0] > 23


def test_one_dry_gauge_does_not_prove_a_dry_day(analyse, rng):
    X, rain = rng.random((30, 2)), rng.gamma(2, 8, (20, 30)).round(1)
    rain[5] = np.append(0, np.full(29, np.nan))
    assert np.median(analyse(X, rain, X[1:], kind="rain", max_distance=9).errors[5]) > 1


def test_guesses_do_not_flatter_the_printed_error(analyse, warmth, rng):
    X = rng.random((340, 2))
    y = warmth(X) + rng.normal(size=(40, 340))
    result = analyse(X[:40], np.where(rng.random((40, 40)) < 0.5, y[:, :40], np.nan), X[40:])
    real = np.sqrt(np.nanmean((result.values - y[:, 40:]) ** 2))
    assert result.scores["cross_validated_rmse"] > 0.93 * real


def test_a_station_that_is_always_wrong_is_rejected(analyse, warmth, rng):
    X = rng.random((30, 2))
    result = analyse(X, warmth(X) + 0.3 * rng.normal(size=(20, 30)) + 20 * (np.arange(30) == 3), X)
    assert result.rejected == [3] * 20
    assert np.abs(result.values - warmth(X)).max() < 2


@pytest.mark.parametrize("linking", [0, 1])
def test_networks_that_take_turns_keep_their_own_weather(analyse, network, warmth, cells, linking):
    (X, y), weather, at = network, np.repeat([0.0, 10.0], 4)[:, None], cells[::23]
    values = y + weather + 0.1 * np.random.default_rng(0).normal(size=(8, 120))
    values[:4, linking:60] = values[4:, 60:] = np.nan
    assert np.abs(analyse(X, values, at).values - warmth(at) - weather).mean() < 0.25


def _drifting(X, hour):
    return 900 * np.sin(4 * X[:, 0] - hour / 9) * np.cos(4 * X[:, 1] + hour / 17)


@pytest.mark.parametrize("hours", [20, 50])  # the longer keeps its weights
def test_a_storm_in_a_calm_series_is_as_sharp_as_alone(analyse, hours, rng):
    def storm(X):
        return -2500 * np.exp(-np.sum((X - 0.4) ** 2, axis=1) / 0.008)

    X, at = rng.random((400, 2)), rng.uniform(0.25, 0.55, (500, 2))
    y = np.array([_drifting(X, hour) for hour in range(hours)]) + rng.normal(0, 10, (hours, 400))
    y[-1] += storm(X)
    truth = _drifting(at, hours - 1) + storm(at)
    series, alone = analyse(X, y, at), analyse(X, y[-1], at)
    misses = series.values[-1] - truth
    assert misses.std() < 1.6 * np.std(alone.values - truth)
    assert np.mean(np.abs(misses) < 1.645 * series.errors[-1]) > 0.85


def test_a_gauge_that_saw_only_dry_days_is_not_dry_for_ever(rng):
    X = rng.random((30, 2))
    roots = rng.normal(6, 0.5, (20, 30))
    roots[:4] = 0.5 * (rng.random((4, 30)) < 0.2)
    roots[:4, 0], roots[4:, 0] = 0, np.nan
    guesses = hindcast(X, roots, np.arange(20), np.ones((20, 1)), ratios=True).values
    np.testing.assert_allclose(guesses[4:, 0], 6, rtol=0.15)
