"""Errors go and weather stays."""

import numpy as np
import pandas as pd
import pytest

import nnkit


@pytest.mark.parametrize("model", [None, "knn", "rbf-local"])
@pytest.mark.parametrize("error", [80, -12])
def test_a_gross_error_is_rejected_and_the_map_barely_moves(analyse, network, error, model):
    X, y = network
    clean = analyse(X[1:], y[1:], model=model)
    result = analyse(X, y + error * (np.arange(120) == 0), model=model)
    assert result.listed == result.rejected == [0]
    assert np.abs(result.values - clean.values).max() < 0.5


def test_adjacent_errors_of_opposite_sign_are_both_found(analyse, network):
    X, y = network
    X[1] = 0.51
    y[:2] += 60, -30
    assert analyse(X, y).rejected == [0, 1]


def test_stations_in_fahrenheit_do_not_vouch_for_each_other(analyse, network):
    X, y = network
    y[:24] = 32 + 1.8 * y[:24]
    assert analyse(X, y, kind="temperature").rejected == list(range(24))


@pytest.mark.parametrize("count", [5, 9])
@pytest.mark.parametrize("kind", ["speed", "temperature", "generic"])
def test_an_error_goes_in_a_small_network(analyse, count, kind, rng):
    X, y = rng.random((count, 2)), 5 + rng.random(count)
    y[0] = 550
    result = analyse(X, y, kind=kind)
    assert result.rejected == [0]
    assert result.values.max() < 7


@pytest.mark.parametrize(
    "settings", [{"quality_control": False}, {"quality_control": "list"}, {"trust": "0"}]
)
def test_a_believed_report_stays_without_spoiling_the_far_field(analyse, network, warmth, settings):
    X, y = network
    y[0] = 95
    result = analyse(X, y, [[0.5, 0.5], [0.1, 0.1]], **settings)
    np.testing.assert_allclose(result.values, [95, *warmth(np.full((1, 2), 0.1))], atol=0.5)
    assert result.rejected == []
    assert result.listed == [0] * ("list" in settings.values())


@pytest.mark.parametrize("terrain", [None, np.zeros(1)])
@pytest.mark.parametrize("rate", [-0.0065, 0.002])
def test_a_lone_mountain_station_is_kept(analyse, network, rate, terrain, rng):
    (X, y), heights = network, rng.uniform(0, 150, 120)
    heights[0] = 2500
    assert analyse(X, y + rate * heights, X[:1], heights, terrain, "temperature").listed == []


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("count", [40, 300])
def test_a_vortex_that_a_second_station_sees_is_kept(analyse, seed, count):
    rng = np.random.default_rng(seed)
    X = np.vstack([[[0.51, 0.5], [0.5, 0.45]], rng.random((count, 2))])
    depth = 65 * (1 - np.exp(-((0.03 / np.linalg.norm(X - 0.5, axis=1)) ** 1.3)))
    y = 1010 + 5 * X[:, 0] - depth + 0.3 * rng.normal(size=len(X))
    result = analyse(X, y, X[:2], kind="sea_level_pressure")
    np.testing.assert_allclose(result.values, y[:2], atol=5)
    assert result.rejected == []


def test_a_hurricane_does_not_hide_behind_its_own_effect(analyse, rng):
    X = np.vstack([[[0.53, 0.5], [0.5, 0.465], [0.43, 0.56]], rng.random((140, 2))])
    depth = 65 * (1 - np.exp(-((0.03 / np.linalg.norm(X - [0.52, 0.497], axis=1)) ** 1.3)))
    y = 1010 - depth + 0.3 * rng.normal(size=143)
    np.testing.assert_allclose(
        analyse(X, y, X[:3], kind="sea_level_pressure").values, y[:3], atol=2
    )


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1.8, 32), (10, 0)])
def test_a_sea_breeze_is_kept_in_any_unit(analyse, factor, offset, rng):
    coast = np.column_stack([np.zeros(8), np.linspace(0.05, 0.95, 8)])
    X = np.vstack([coast, rng.uniform([0.05, 0], 1, (150, 2))])
    y = offset + factor * (np.where(X[:, 0] > 0, 31, 18) + 0.4 * rng.normal(size=158))
    result = analyse(X, y, coast, kind="temperature")
    np.testing.assert_allclose(result.values, y[:8], atol=factor)


def test_where_it_cannot_tell_it_lists_the_report_and_widens_the_error(analyse, rng):
    X, y = rng.random((150, 2)), 20 + rng.normal(size=150)
    X[0], y[0] = 0.5, 150
    result = analyse(X, y, [[0.5, 0.5], [0.52, 0.5], [0.1, 0.1]], kind="concentration")
    assert (result.listed, result.rejected) == ([0], [])
    assert result.values[0] == pytest.approx(150, rel=0.1)
    assert result.errors[:2].min() > 10 * result.errors[2]


@pytest.mark.parametrize(("usual", "step"), [(5, 1), (20.1, 0.1)])
def test_one_rounding_step_is_no_error(analyse, network, usual, step):
    y = np.full(120, float(usual))
    assert analyse(network[0], np.append(usual + step, y[1:])).listed == []
    assert analyse(network[0], np.append(usual + 70 * step, y[1:])).rejected == [0]


@pytest.mark.parametrize("wrong", [2500, 888.8, 0])
def test_errors_in_widespread_rain_go(analyse, wrong, rng):
    X = rng.random((80, 2))
    rain = (30 + 10 * X[:, 0] + 4 * rng.normal(size=80)).round(1)
    result = analyse(X, np.append(wrong, rain[1:]), kind="rain")
    assert result.listed == [0]
    assert result.values.mean() == pytest.approx(rain.mean(), rel=0.03)


@pytest.mark.parametrize(("amount", "others"), [(12, 0.1), (150, 5), (40, 0)])
def test_a_lone_shower_is_kept(analyse, network, amount, others, rng):
    rain = np.append(amount, rng.uniform(0, others, 119).round(1))
    result = analyse(network[0], rain, [[0.5, 0.5]], kind="rain")
    assert result.rejected == []
    assert result.values[0] == pytest.approx(amount, rel=0.01)


@pytest.mark.parametrize(("lasts", "kept"), [([12], False), ([7, 12, 9], True)])
def test_adjacent_times_vouch_for_an_extreme(analyse, network, warmth, lasts, kept, rng):
    X = network[0]
    y = warmth(X) + 0.3 * rng.normal(size=(12, 120))
    y[4 : 4 + len(lasts), 0] += lasts
    result = analyse(X, y, X[:1])
    assert result.values.max() - warmth(X[:1])[0] == pytest.approx(12 * kept, abs=1.2)


def test_a_stuck_sensor_does_not_vouch_for_itself(analyse, network, warmth, rng):
    X = network[0]
    y = warmth(X) + 0.3 * rng.normal(size=(12, 120))
    y[4:7, 0] = 40
    assert analyse(X, y, X[:1]).rejected == [0, 0, 0]


@pytest.mark.parametrize("moister", [0, 30])
def test_another_variable_vouches_for_an_extreme(network, moister, rng):
    (X, y), first = network, np.arange(120) == 0
    table = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "temperature": y - 8 * first})
    table["humidity"] = 50 + rng.normal(size=120) + moister * first
    found = nnkit.grid(table, value=["temperature", "humidity"], at=table[["x", "y"]][:1])
    assert found["temperature"].item() == pytest.approx(y[0] - 8 * bool(moister), abs=1)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_reports_are_not_all_set_aside_for_defying_the_lapse_rate(analyse):
    X, heights = np.array([[0, 0], [1, 0], [0, 1], [1, 1.0]]), [299, 43, 22, 287]
    found = analyse(X, [5, 5, 5, 5.1], X, heights, heights, "temperature")
    assert found.listed == []
    np.testing.assert_allclose(found.values, 5, atol=1)


def test_a_lone_report_that_is_barely_odd_stays_inside_the_interval(analyse, warmth):
    """Frost hollows that one station sees. To reject them would leave a tight error there."""
    inside = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.random((120, 2))
        X[0] = 0.5
        y = warmth(X) + 0.3 * rng.normal(size=120)
        y[0] = warmth(X[:1])[0] - 2.4
        result = analyse(X, y, X[:1])
        if result.listed == [0]:
            inside.append(abs(result.values[0] - y[0]) < 1.645 * result.errors[0])
    assert len(inside) >= 5
    assert np.mean(inside) > 0.6


@pytest.mark.parametrize("seed", range(3))
def test_errors_in_a_town_do_not_vouch_for_each_other(analyse, warmth, cells, seed):
    """No storm would fit between the town's right stations."""
    rng = np.random.default_rng(seed)
    X = np.vstack([rng.normal(0.5, 0.003, (10, 2)), rng.random((90, 2))])
    y = warmth(X) + 0.3 * rng.normal(size=100)
    y[:6] += 45, 60, 52, -70, -41, -58
    result = analyse(X, y)
    assert result.listed == list(range(6))
    assert np.abs(result.values - warmth(cells)).max() < 2


def test_a_whole_town_that_departs_is_weather(analyse, warmth, rng):
    X = np.vstack([rng.normal(0.5, 0.003, (5, 2)), rng.random((95, 2))])
    y = warmth(X) + 0.3 * rng.normal(size=100) + 9 * (np.arange(100) < 5)
    result = analyse(X, y, X[:5])
    assert result.listed == []
    np.testing.assert_allclose(result.values, y[:5], atol=1)


@pytest.mark.parametrize("vast", [0, 1e6])
def test_among_many_errors_two_adjacent_ones_are_in_doubt(analyse, network, vast, rng):
    X, y = network
    X[1] = 0.52
    y[:2] += 55, 31
    assert analyse(X, y).listed == []
    far = np.flatnonzero(np.abs(X - 0.5).max(axis=1) > 0.25)[:14]
    y[far] += rng.choice([-1, 1], 14) * rng.uniform(20, 90, 14)
    y[far[0]] += vast
    result = analyse(X, y)
    assert result.listed == [0, 1, *far]
    assert 0 in result.rejected


@pytest.mark.parametrize(("wrong", "most", "decimals"), [(666.6, 25, 1), (1500, 8, 0)])
def test_an_error_goes_among_scattered_showers(analyse, network, wrong, most, decimals, rng):
    rain = np.where(rng.random(120) < 0.3, rng.uniform(1, most, 120), 0).round(decimals)
    rain[0] = wrong
    assert analyse(network[0], rain, kind="rain").rejected == [0]


@pytest.mark.parametrize("pair", [(0, 7e-8), (2e-8, 7e-8), (101325.01, 101325.02)])
def test_two_close_values_are_not_rounded_to_one(analyse, network, pair):
    result = analyse(network[0], np.where(network[0][:, 0] < 0.5, *pair), [[0.1, 0.5], [0.9, 0.5]])
    np.testing.assert_allclose(result.values, pair, rtol=0, atol=np.ptp(pair) / 5)
    assert result.errors.max() < 0.6 * np.ptp(pair)


def test_sparse_stations_in_rough_country_are_judged_by_their_like(analyse):
    rejected = []
    for rng in map(np.random.default_rng, range(10)):
        X = np.vstack([rng.uniform([0.4, 0], 1, (12, 2)), rng.uniform(0, [0.22, 1], (400, 2))])
        y = np.append(rng.normal(0, 1, 12), rng.normal(0, 0.02, 400))
        rejected += analyse(X, y, X[:1]).rejected
    assert len(rejected) <= 1


def test_a_vast_fault_does_not_vouch_for_itself_by_lasting(analyse, network, warmth, rng):
    X = network[0]
    y = warmth(X) + 0.3 * rng.normal(size=(24, 120))
    y[4:8, 0] -= 55
    assert analyse(X, y, X[:1]).rejected == [0] * 4


def test_a_slipped_point_is_no_gust(analyse, network, rng):
    speeds = np.append(62, 5 + 0.5 * rng.normal(size=119)).round(1)
    assert analyse(network[0], speeds, kind="speed").rejected == [0]
