"""Chances, members and the means of areas, on synthetic fields."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from shapely import box

import nnkit

AXIS = np.linspace(0, 1, 48)
CELLS = pd.DataFrame({"x": np.tile(AXIS, 48), "y": AXIS.repeat(48)})


def rough(rng):
    """A field with detail at every scale."""
    vectors = rng.normal(size=(400, 2)) * np.exp(rng.uniform(1, 4.5, (400, 1)))
    phases, sizes = rng.uniform(0, 7, 400), np.linalg.norm(vectors, axis=1).clip(3) ** -0.6
    return lambda at: np.cos(at[["x", "y"]].to_numpy() @ vectors.T + phases) @ sizes


def observed(field, rng, count=150, noise=0.0):
    table = pd.DataFrame(rng.random((count, 2)), columns=["x", "y"])
    return table.assign(v=field(table) + noise * rng.normal(size=count))


def wet(field):
    return lambda at: np.maximum(field(at) + 1, 0) ** 2


def variogram(values):
    maps = values.reshape(-1, 48, 48)
    return np.array([np.mean((maps[..., lag:] - maps[..., :-lag]) ** 2) for lag in (1, 3, 9)])


def test_members_have_flat_ranks_and_the_truths_variogram():
    spectrum = (4 + np.add.outer(*[np.fft.fftfreq(96, 1 / 96) ** 2] * 2)) ** -0.75  # exponential
    ranks, ratios = [], []
    for rng in map(np.random.default_rng, range(14)):
        truth = (
            np.fft.ifft2(np.fft.fft2(rng.normal(size=(96, 96))) * spectrum).real[:48, :48].ravel()
        )
        table = CELLS.assign(v=truth).sample(200, random_state=rng)
        members = nnkit.grid(table, value="v", at=CELLS, members=9, seed=len(ranks))[
            "v_members"
        ].to_numpy()
        ranks.append(np.delete((members < truth).sum(axis=0), table.index))
        ratios.append(variogram(members) / variogram(truth))
    np.testing.assert_allclose(np.bincount(np.ravel(ranks)) / np.size(ranks), 0.1, atol=0.02)
    below_spacing, *resolved = np.mean(ratios, axis=0)
    assert below_spacing == pytest.approx(1, abs=0.5)  # the prior leans to noise there
    assert resolved == pytest.approx([1, 1], abs=0.1)


@pytest.mark.parametrize("model", [None, "knn"])
@pytest.mark.parametrize("kind", ["generic", "rain"])
def test_members_quantiles_and_chances_agree(kind, model, rng):
    field = wet(rough(rng)) if kind == "rain" else rough(rng)
    asked = {"members": 400, "quantiles": 0.8, "thresholds": [-1, 0.5], "model": model}
    found = nnkit.grid(observed(field, rng), value="v", at=CELLS[::7], kind=kind, **asked)
    members, quantile = found["v_members"], found["v_quantile"][0]
    assert members.dims == ("realization", "point")
    assert (members <= quantile)[:, quantile > 0].mean() == pytest.approx(0.8, abs=0.02)
    shares = (members > found["threshold"]).mean("realization")
    assert abs(shares - found["v_exceedance"]).max() < 0.1
    assert kind != "rain" or members.min() == 0


def test_a_chance_is_the_normal_distributions(rng):
    found = nnkit.grid(observed(rough(rng), rng), value="v", at=CELLS[::7], thresholds=0)
    expected = stats.norm.sf(0, found["v"], found["v_standard_error"])
    np.testing.assert_allclose(found["v_exceedance"][0], expected, atol=1e-9)


def test_members_match_the_gauges_and_keep_the_bounds(rng):
    table = observed(wet(rough(rng)), rng).round({"v": 1})
    at = table[["x", "y"]]
    rain = nnkit.grid(table, value="v", at=at, kind="rain", members=5, thresholds=[0, 1])
    np.testing.assert_allclose(rain["v_members"], np.tile(table.v, (5, 1)), atol=1e-4)
    np.testing.assert_allclose(rain["v_exceedance"][0], table.v > 0, atol=1e-6)
    table["v"] = (100 - 8 * table.v).clip(0)
    found = nnkit.grid(table, value="v", at=CELLS, kind="humidity", members=5, thresholds=100)
    assert 0 <= found["v_members"].min() < found["v_members"].max() == 100
    assert not found["v_exceedance"].any()


def test_the_seed_alone_decides_the_members(rng, monkeypatch):
    table = observed(rough(rng), rng)

    def members(table, **settings):
        return nnkit.grid(table, value="v", resolution=0.01, members=2, **settings)["v_members"]

    first = members(table)
    assert abs(members(table, seed=1) - first).mean() > 0.1
    monkeypatch.setenv("NNKIT_THREADS", "3")
    np.testing.assert_allclose(members(table[::-1]), first, atol=1e-3)


@pytest.mark.parametrize("lasting", [0, 0.9])
def test_a_members_errors_last_as_the_stations_do(lasting, rng):
    sites, climate, days = observed(rough(rng), rng, 80), rough(rng), []
    for day in range(1, 7):
        values = lasting**0.5 * climate(sites) + (1 - lasting) ** 0.5 * rough(rng)(sites)
        days.append(sites.assign(v=values, time=f"2020-01-0{day}"))
    found = nnkit.grid(pd.concat(days), value="v", at=CELLS[::9], members=20, jobs=1)
    errors = (found["v_members"] - found["v"]).transpose("time", ...).to_numpy().reshape(6, -1)
    assert np.corrcoef(errors)[0, 1:].mean() == pytest.approx(lasting, abs=0.15)


@pytest.mark.parametrize(("kind", "noise"), [("generic", 0), ("generic", 0.7), ("rain", 0)])
def test_intervals_of_area_means_cover(kind, noise):
    corners = [(x / 4, y / 4) for x in range(4) for y in range(4)]
    squares = [box(x, y, x + 0.25, y + 0.25).__geo_interface__ for x, y in corners]
    features = [{"type": "Feature", "geometry": one, "properties": {}} for one in squares]
    areas, inside = {"type": "FeatureCollection", "features": features}, (CELLS * 47 + 0.5) / 192
    covered = []
    for seed in range(8):
        field = rough(rng := np.random.default_rng(seed))
        field = wet(field) if kind == "rain" else field
        truth = np.array([field(inside[::5] + list(corner)).mean() for corner in corners])
        table = observed(field, rng, 120, noise)
        found = nnkit.grid(table, value="v", areas=areas, kind=kind, quantiles=[0.05, 0.95])
        low, high = found["v_quantile"].to_numpy()
        near = np.abs(found["v"] - truth) < 1.645 * found["v_standard_error"]
        covered.append([near.mean(), np.mean((low <= truth) & (truth <= high))])
    np.testing.assert_allclose(np.mean(covered, axis=0), 0.9, atol=0.06)


@pytest.mark.parametrize("name", ["rbf-iterative", "rbf-lsq", "rbf-local"])
def test_a_models_draws_have_its_errors_and_the_datas_texture(name, rng):
    field = rough(rng)
    table = observed(field, rng, 300)
    model = nnkit.create(name).fit(table[["x", "y"]], table.v)
    draws, (mean, std) = model.sample_y(CELLS, 60), model.predict(CELLS, return_std=True)
    assert np.sqrt(np.mean(((draws.T - mean) / std) ** 2)) == pytest.approx(1, abs=0.03)
    np.testing.assert_allclose(variogram(draws.T) / variogram(field(CELLS)), 1, atol=0.5)
    np.testing.assert_array_equal(draws, model.sample_y(CELLS, 60))
    both = nnkit.create(name).fit(table[["x", "y"]], np.c_[table.v, table.x])
    assert both.sample_y(CELLS[:7], 3).shape == (7, 2, 3)


def test_too_many_members_for_the_grid_are_refused_before_any_fit(stations, prepared):
    with pytest.raises(nnkit.InputError, match="members need 1,000 fields"):
        prepared(stations, members=1000, resolution=0.004, output="cube.nc")


def test_too_many_draws_of_areas_are_refused(stations, prepared, monkeypatch):
    monkeypatch.setattr("nnkit.gridding.analysis.estimates.ensemble.MAX_AREA_DRAWS", 100_000)
    prepared(stations, areas=[box(1, 45, 2, 46)])
    with pytest.raises(nnkit.InputError, match=r"1,000 draws at \d+ samples"):
        prepared(stations, areas=[box(1, 45, 2, 46)], members=1000)


def test_areas_do_not_depend_on_the_blocks_that_add_them_up(stations, monkeypatch):
    settings = {"value": "value", "areas": [box(x, 45, x + 1, 46) for x in range(3)], "members": 2}
    whole = nnkit.grid(stations, **settings)["value_members"]
    monkeypatch.setattr("nnkit.gridding.analysis.estimates.ensemble.BLOCK", 150)
    np.testing.assert_allclose(nnkit.grid(stations, **settings)["value_members"], whole)
