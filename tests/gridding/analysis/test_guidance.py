"""Backgrounds and covariates, on synthetic networks."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
import xarray

import nnkit
from nnkit.gridding.analysis.history.filling import hindcast
from nnkit.gridding.analysis.trend.slopes import SlopeEvidence, Slopes, shared_prior

AXIS = np.linspace(0, 1, 41)


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def detail(x, y):
    """Too fine for the stations to resolve."""
    return 2 * np.sin(23 * x + 3 * y) * np.cos(19 * y) + np.sin(31 * x * y)


def points(rng, count, **columns):
    table = pd.DataFrame(rng.random((count, 2)), columns=["x", "y"])
    return table.assign(**{name: make(table.x, table.y) for name, make in columns.items()})


def raster(make):
    return xarray.DataArray(make(AXIS, AXIS[:, None]), {"y": AXIS, "x": AXIS}, name="guess")


def estimate(table, at, **settings):
    found = nnkit.grid(table, value="v", at=at.drop(columns="v"), jobs=1, **settings)
    return found["v"].to_numpy() - at["v"].to_numpy(), found["v_standard_error"].to_numpy(), found


@pytest.fixture
def guided(rng):
    """Stations and points, with a first guess that is biased, and half as large as the truth."""
    table = points(rng, 720, guess=lambda x, y: detail(x, y) / 2 + 20, junk=lambda x, y: 0)
    table["junk"] = rng.normal(size=720)
    table["v"] = 2 * table.guess - 25 + 3 * table.x**2 + 0.2 * rng.normal(size=720)
    return table[:120], table[120:]


def test_evidence_gives_the_posterior_of_bayesian_regression(rng):
    Z = rng.normal(size=(50, 2))
    y, prior = Z @ [1, -2] + rng.normal(size=50), Slopes(np.array([1.0, 0]), np.array([0.5, 2]))
    precision = Z.T @ Z + np.diag(prior.deviation**-2)
    mean, deviation = prior.given(SlopeEvidence(Z.T @ Z, Z.T @ y))
    expected = np.linalg.solve(precision, Z.T @ y + prior.mean / prior.deviation**2)
    np.testing.assert_allclose(mean, expected)
    np.testing.assert_allclose(deviation**2, np.linalg.inv(precision).diagonal())


def test_the_prior_finds_a_steady_slope_a_changing_one_and_none(rng):
    slopes, Z = [0.7, 0, 0] + rng.normal(size=(200, 3)) * [0, 1, 0], rng.normal(size=(200, 30, 3))
    pairs = zip(Z, slopes, strict=True)
    times = [SlopeEvidence.of(z @ own + rng.normal(size=30), z) for z, own in pairs]
    mean, deviation = shared_prior(times, np.array([1.0, 0, 0]))
    np.testing.assert_allclose(mean, [0.7, 0, 0], atol=0.12)
    np.testing.assert_allclose(deviation, [0, 1, 0], atol=0.35)


@pytest.mark.parametrize("model", [None, "knn"])
@pytest.mark.parametrize("setting", ["background", "covariates"])
def test_a_predictors_slope_and_bias_are_learnt(guided, setting, model):
    misses, errors, found = estimate(*guided, model=model, **{setting: "guess"})
    assert rmse(misses) < 0.3 < 0.8 < rmse(estimate(*guided, model=model)[0])
    assert 0.83 < np.mean(np.abs(misses) < 1.645 * errors) < 0.97
    (gain,) = pd.read_csv(StringIO(found["v"].attrs["predictors"])).itertuples()
    assert gain.slope == pytest.approx(2, abs=0.1)
    assert gain.rmse < 0.3 < 0.8 < gain.rmse_without


@pytest.mark.parametrize("setting", ["background", "covariates"])
def test_noise_does_no_harm(warmth, setting):
    ratios = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        table = points(rng, 500, v=lambda x, y: warmth(np.c_[x, y]))
        table["v"] += 0.3 * rng.normal(size=500)
        table["junk"] = 16 + rng.normal(size=500)
        plain, given = (estimate(table[:100], table[100:], **k)[0] for k in ({}, {setting: "junk"}))
        ratios.append(rmse(given) / rmse(plain))
    assert np.mean(ratios) < 1.01


def test_a_covariates_unit_changes_nothing(guided):
    moved = (table.assign(guess=1e4 * table.guess + 5) for table in guided)
    plain = estimate(*guided, covariates="guess")[0]
    np.testing.assert_allclose(estimate(*moved, covariates="guess")[0], plain, atol=1e-4)


def test_a_hole_falls_back_to_the_stations(guided):
    stations, at = (table.assign(guess=table.guess.where(table.x < 0.6)) for table in guided)
    (misses, errors, _), alone = estimate(stations, at, background="guess"), estimate(*guided)[0]
    hole = (at.x > 0.6).to_numpy()
    assert rmse(misses[~hole]) < 0.35
    assert rmse(misses[hole]) < 1.1 * rmse(alone[hole])
    assert np.mean((np.abs(misses) < 1.645 * errors)[hole]) > 0.8


def showers(x, y):
    return 4 * np.maximum(np.sin(9 * x) * np.cos(7 * y) + 0.3, 0) ** 2


def test_rain_deep_in_a_hole_is_the_gauges(rng):
    table = points(rng, 500, v=showers).eval("guess = 0.6 * v").round({"v": 1})
    table["guess"] = table.guess.where(table.x > 0.85)
    both, hole = (table[:100], table[100:]), table.x[100:].to_numpy() < 0.7
    misses, errors, _ = estimate(*both, kind="rain", background="guess")
    assert rmse(misses[hole]) < 1.5 * rmse(estimate(*both, kind="rain")[0][hole])
    assert errors.max() < 10


def test_rain_that_no_gauge_catches_is_the_radars(rng):
    radar = raster(lambda x, y: np.where(x > 0.6, 3.0, 0) + 0 * y)
    table = points(rng, 40).eval("x = 0.4 * x").assign(v=0.0)
    found = nnkit.grid(table, value="v", kind="rain", background=radar, region=(0, 1, 0, 1))["v"]
    np.testing.assert_allclose(found.sel(x=slice(0.7, 1)), 3, rtol=0.1)
    assert found.sel(x=slice(0, 0.5)).max() == 0


def test_a_lone_wet_gauge_with_a_dry_history_is_no_flood(rng):
    roots = rng.uniform(1, 3, (3, 30))
    roots[2], roots[:, 0] = np.nan, [0.01, 0.01, 2]
    guesses = hindcast(rng.random((30, 2)), roots, np.arange(3), np.ones((3, 1)), True).values
    assert guesses[2].max() < 12  # its ratio alone implies over 100


def test_far_from_stations_the_field_is_the_corrected_background(rng):
    def model(x, y):
        return 10 + 8 * x + 2 * np.sin(9 * x) * np.cos(7 * y)

    table = points(rng, 80).eval("x = 0.25 * x")
    table["v"] = model(table.x, table.y) + 1.5 + 0.1 * rng.normal(size=80)
    found = nnkit.grid(table, value="v", background=raster(model), region=(0, 1, 0, 1))["v"]
    np.testing.assert_allclose(
        found.sel(x=0.9, method="nearest"), 1.5 + model(0.9, found.y), atol=0.5
    )


@pytest.mark.parametrize(("known", "most"), [(True, 0.2), (False, 0.35)])
def test_a_models_terrain_is_exchanged_for_the_real_one(known, most, rng):
    def ground(x, y):
        return 500 + 400 * np.sin(5 * x) * np.cos(4 * y)

    def level(x, y):
        return 15 + 2 * np.sin(11 * x) * np.cos(13 * y)

    table = points(rng, 340, elevation=lambda x, y: ground(x, y) + rng.uniform(0, 900, 340))
    table["v"] = level(table.x, table.y) - 0.0065 * table.elevation + 0.1 * rng.normal(size=340)
    guess = raster(lambda x, y: level(x, y) - 0.0065 * ground(x, y))
    settings = {"background": guess, "kind": "temperature"}
    settings |= {"background_terrain": raster(ground)} if known else {}
    assert rmse(estimate(table[:40], table[40:], **settings)[0]) < most


def test_radar_places_a_shower_between_gauges(rng):
    def rain(x, y):
        return np.maximum(1.5 * detail(x / 1.5, y / 1.5) - 1, 0) ** 2

    table = points(
        rng, 800, v=rain, radar=lambda x, y: 0.6 * rain(x, y) * rng.lognormal(0, 0.2, 800)
    )
    misses, alone = (
        estimate(table[:200], table[200:], **k)[0] for k in ({"background": "radar"}, {})
    )
    rescaled = (table.radar / 0.6 - table.v)[200:]
    assert rmse(misses) < min(0.75 * rmse(alone), rmse(rescaled))
    assert abs(misses.mean()) < 0.1 * table.v.mean()


def test_a_storm_that_no_gauge_sees_survives_the_radars_clutter(rng):
    table = points(rng, 61, v=lambda x, y: 0.0, radar=lambda x, y: 0.02 * (rng.random(61) < 0.5))
    table.loc[0, ["v", "radar"]], table.loc[60, ["v", "radar"]] = 0.4, 8.0
    assert abs(estimate(table[:60], table[60:], background="radar", kind="rain")[0][0]) < 3


def test_a_time_with_one_report_follows_the_background(guided):
    known, wanted = guided
    table = pd.concat([known.assign(time="2020-01-01"), wanted[:1].assign(time="2020-01-02")])
    misses = estimate(table, wanted, background="guess")[0]
    unknowable = 3 * (wanted.x.iloc[0] ** 2 - wanted.x**2)  # how the bias varies
    assert np.std(misses[1] - unknowable) < 0.25


def test_a_series_has_a_slope_for_each_time_and_dry_times(rng):
    sites, days = points(rng, 100), []
    for day, factor in enumerate([0.5, 2, 0, 1, 3, 0.3]):
        radar = np.maximum(detail(sites.x + day, sites.y), 0) ** 2
        days.append(
            sites.assign(radar=radar, v=(factor * radar).round(1), time=f"2020-01-0{day + 1}")
        )
    table = pd.concat(days)
    misses = estimate(
        table.loc[table.index < 70], table.loc[table.index >= 70], background="radar"
    )[0]
    assert rmse(misses) < 0.2 * table.v.std()
    assert not misses[60:90].any()


def test_a_series_maps_what_lasts_apart_from_the_weather(rng):
    sites = points(rng, 240, coast=lambda x, y: np.abs(detail(x, y)))
    sites["v"] = 2 * np.exp(-3 * sites.coast) + 0.3 * rng.normal(size=240)
    days = [
        sites.assign(v=sites.v + 3 * np.sin(3 * sites.x + day), time=f"2020-01-0{day}")
        for day in range(1, 6)
    ]
    table = pd.concat(days).assign(v=lambda all: all.v + 0.1 * rng.normal(size=1200))
    known, wanted = table.loc[table.index < 100], table.loc[table.index >= 100]
    misses, errors, found = estimate(known, wanted, covariates="coast")
    assert rmse(misses) < 0.4 < 0.55 < rmse(estimate(known, wanted)[0])
    assert 0.82 < np.mean(np.abs(misses) < 1.645 * errors) < 0.97
    assert found["v"].attrs["cross_validated_rmse"] == pytest.approx(rmse(misses), rel=0.25)


def test_an_extreme_that_the_background_has_is_kept(network):
    X, y = network
    table = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "v": y - 25 * (np.arange(120) == 0)})
    table["guess"] = table.v + np.sin(40 * table.x) / 2
    assert abs(estimate(table, table[:1], background="guess")[0][0]) < 2
    assert estimate(table, table[:1])[0][0] > 20


def test_a_winds_background_gives_its_speed_and_direction(rng):
    table = points(rng, 400, bu=lambda x, y: 5 + detail(x, y), bv=lambda x, y: detail(y, x))
    table = table.assign(u=1.2 * table.bu, v=1.2 * table.bv) + rng.normal(0, 0.1, (400, 6)) * [
        0,
        0,
        0,
        0,
        1,
        1,
    ]
    found = nnkit.grid(
        table[:80], value="u,v", at=table[80:].drop(columns=["u", "v"]), background="bu,bv"
    )
    assert rmse(found["v"] - table.v[80:].to_numpy()) < 0.2
    assert rmse(found["wind_speed"] - np.hypot(table.u, table.v)[80:].to_numpy()) < 0.2


@pytest.mark.parametrize("seed", range(4))
def test_a_covariates_grain_does_not_bend_the_map(seed):
    rng = np.random.default_rng(seed)
    waves, phases = rng.normal(0, 7, (2, 40)), rng.uniform(0, 7, 40)
    table = points(rng, 700, c=lambda x, _: np.sin(25 * x) + np.sin(11 * x + 1))
    rest = np.cos(table[["x", "y"]].to_numpy() @ waves + phases).sum(axis=1) / 4.5
    rest, at = rest + rng.normal(0, 0.05, 700), table[150:]
    alone = nnkit.grid(table.assign(v=rest)[:150], value="v", at=at)["v"]
    both = table.assign(v=rest + 4 * table.c)
    guided = nnkit.grid(both[:150], value="v", at=at, covariates=["c"])["v"]
    assert rmse(guided.to_numpy() - both.v[150:]) < 1.2 * rmse(alone.to_numpy() - rest[150:])
