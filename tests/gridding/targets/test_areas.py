"""Means over polygons, and masks."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from shapely import box

import nnkit
from nnkit.gridding import GridSettings, job
from nnkit.gridding.inputs.geometry import rings_of
from nnkit.gridding.targets.cutting import Edges, cut

RING = box(1, 45, 5, 47).difference(box(2, 45.5, 4.5, 46.5))
SCATTERED = shapely.MultiPolygon([box(1, 45, 1.01, 45.01), box(5, 47, 5.02, 47.01)])
THIN = shapely.LineString([(0.5, 44.5), (5.5, 47.4)]).buffer(1e-3)


def truth(lon, lat):
    return 15 + np.sin(lon / 1.5) + np.cos(lat / 1.3)


def prepared(table, areas, **more):
    objects = {"file": table, "areas": areas} | more
    return job.prepare(GridSettings(value="value"), objects)


@pytest.mark.parametrize("step", [0.25, 0.37, 10])
def test_pieces_have_exact_areas_and_centroids(step, rng):
    blob = shapely.union_all(shapely.buffer(shapely.points(5 * rng.random((30, 2))), 0.5))
    shapes = np.array([RING, SCATTERED, THIN, blob])
    pieces = cut(Edges.of(rings_of(shapes)), np.full((4, 2), step))
    for number, shape in enumerate(shapes):
        own = pieces.owner == number
        assert pieces.size[own].sum() == pytest.approx(shape.area)
        centre = np.average(pieces.centroid[own], axis=0, weights=pieces.size[own])
        np.testing.assert_allclose(centre, shape.centroid.coords[0])
    assert pieces.size.max() <= step**2 * (1 + 1e-9)


def test_means_match_a_fine_grid(stations):
    means = nnkit.grid(stations, value="value", areas=[RING, THIN, SCATTERED])
    assert means["value"].dims == ("area",)
    assert means["area"].values.tolist() == ["1", "2", "3"]
    field = nnkit.grid(stations, value="value", mask=RING, resolution=0.0199)["value"]
    expected = field.weighted(np.cos(np.radians(field["lat"]))).mean()
    assert means["value"][0] == pytest.approx(float(expected), abs=0.01)
    assert means["value"][2] == pytest.approx((truth(1, 45) + 2 * truth(5, 47)) / 3, abs=0.1)


def test_areas_are_true_on_the_sphere(rng):
    lon, sine = rng.uniform(-180, 180, 300), rng.uniform(-1, 1, 300)
    table = {"lon": lon, "lat": np.degrees(np.arcsin(sine)), "value": sine}
    cap = shapely.Polygon([(lon, 30) for lon in range(-175, 180, 10)])
    result = nnkit.grid(table, value="value", areas=[box(-180, 0, 180, 90), cap])
    np.testing.assert_allclose(result["value"], [0.5, 0.75], atol=0.01)
    np.testing.assert_allclose(result["area_size"], [510.07e6 / 2, 510.07e6 / 4], rtol=1e-4)


def test_sample_counts(stations):
    means = prepared(stations, [box(3, 46, 3.001, 46.001), RING, THIN, box(0, 44, 6, 48)])
    weights = means.coverage.means
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    tiny, ring, thin, crowded = np.diff(weights.indptr)
    assert all(300 < count < 900 for count in (tiny, ring, thin))
    assert crowded >= 16 * 60


@pytest.mark.parametrize("shift", [177, -3])
@pytest.mark.parametrize("west", [-180, 0])
def test_any_numbering_of_longitudes(stations, shift, west):
    home = nnkit.grid(stations, value="value", areas=box(1, 45, 5, 47))["value"]
    moved = stations.assign(lon=(stations["lon"] + shift - west) % 360 + west)
    a, b = 1 + shift, 5 + shift
    halves = shapely.MultiPolygon([box(a, 45, a + 2, 47), box(a + 2 - 360, 45, b - 360, 47)])
    shapes = [box(a, 45, b, 47), box(a % 360, 45, (b + 180) % 360 - 180, 47), halves]
    for shape in shapes:
        assert nnkit.grid(moved, value="value", areas=shape)["value"] == pytest.approx(
            home, abs=0.01
        )
        cells = nnkit.grid(moved, value="value", mask=shape, resolution=0.5)["value"]
        assert cells.shape == (5, 9)
        assert cells.notnull().all()


def test_a_far_area_is_blank_or_whole(stations, caplog):
    areas = [RING, box(5, 45, 15, 47), box(20, 45, 21, 46)]
    result = nnkit.grid(stations, value="value", areas=areas)
    assert result["value"].notnull().values.tolist() == [True, True, False]
    assert "stay blank (see `max_distance`): 3." in caplog.text
    assert "uncertain means: 2." in caplog.text
    whole = nnkit.grid(stations, value="value", areas=areas, max_distance=5000)["value"]
    np.testing.assert_allclose(whole[:2], result["value"][:2], atol=0.02)
    strict = nnkit.grid(stations, value="value", areas=areas, max_distance=150)
    assert strict["value"].notnull().values.tolist() == [True, False, False]


def test_terrain_is_sampled_inside(stations, rng, caplog):
    height = rng.uniform(0, 2000, 60)
    table = stations.assign(elevation=height, value=15 - 0.0065 * height)
    lon = np.arange(0, 4.01, 0.02)
    terrain = xr.DataArray(np.tile(200 * lon**2, (2, 1)), {"lat": [44, 48], "lon": lon})
    areas = [box(0, 45, 3, 47), box(3, 45, 4.1, 47), box(3, 45, 6, 47)]
    result = nnkit.grid(table, value="value", areas=areas, terrain=terrain)
    assert result["terrain"][0] == pytest.approx(600, abs=2)
    assert result["value"][0] == pytest.approx(15 - 0.0065 * 600, abs=0.1)
    assert result["value"].notnull().values.tolist() == [True, True, False]
    assert "which stay blank: 3." in caplog.text
    assert prepared(table, areas[:1], terrain=terrain).coverage.means.nnz > 2000


def test_every_format_holds_the_series(hours):
    features = [
        {"geometry": s.__geo_interface__, "properties": {"name": n}}
        for n, s in [("Rhône", RING), ("=1+1", THIN)]
    ]
    settings = {"value": "value", "areas": features, "quantiles": 0.9}
    result = nnkit.grid(hours, output=["a.csv", "a.png", "a.html"], **settings)
    assert result["value"].dims == ("time", "area")
    np.testing.assert_allclose(result["value"].diff("time"), 1, atol=0.02)
    rows = pd.read_csv("a.csv")
    assert rows.columns[:4].tolist() == ["time", "area", "value", "value_standard_error"]
    assert rows["area"].tolist() == ["Rhône", "'=1+1"] * 4
    np.testing.assert_allclose(rows["value"], result["value"].values.ravel())
    for name in ("a.nc", "a.zarr")[: 2 if find_spec("zarr") else 1]:
        with nnkit.grid(hours, output=name, **settings) as stored:
            xr.testing.assert_equal(stored, result)


def test_a_mean_wind_is_a_mean_of_vectors(stations):
    table = stations.assign(value=5, dd=np.where(stations["lon"] < 3, 350, 10))
    result = nnkit.grid(table, value="value", direction="dd", areas=RING)
    assert np.cos(np.radians(result["dd"].item())) > 0.99


def test_a_mask_is_filled_to_its_edge(stations):
    shape = box(1, 45, 20, 47).difference(box(2.1, 45.6, 3.9, 46.4))
    result = nnkit.grid(stations, value="value", mask=shape, resolution=0.5)
    assert result["lon"][[0, -1]].values.tolist() == [1, 20]
    inside = shapely.intersects_xy(shape, *np.meshgrid(result["lon"], result["lat"]))
    np.testing.assert_array_equal(result["value"].notnull(), inside)
    points = nnkit.grid(stations, value="value", mask=shape, at={"lon": [3, 5], "lat": [46, 46]})
    assert points["value"].notnull().values.tolist() == [False, True]


def test_blank_cells_do_not_flicker(hours):
    hours = hours[(hours["lon"] < 2) | (hours["time"] > hours["time"].min())]
    hours = hours.assign(other=hours["value"].where(hours["lon"] < 2))
    result = nnkit.grid(hours, value=["value", "other"], resolution=0.5).sel(lon=6, lat=46)
    assert result["value"].notnull().all()
    assert result["other"].isnull().all()
    strict = nnkit.grid(hours, value="value", resolution=0.5, max_distance=150).sel(lon=6, lat=46)
    assert strict["value"].notnull().values.tolist() == [False, True, True, True]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"areas": RING, "mask": RING}, "either `areas` or `mask`"),
        ({"areas": RING, "region": (0, 6, 44, 48)}, "either `areas` or `region`"),
        ({"areas": RING, "resolution": 1e-5}, "the limit is 25,000,000"),
        ({"areas": box(45, 1, 47, 5)}, "all the areas are over"),
        ({"mask": box(45, 1, 47, 5)}, "all of the mask is over"),
        ({"mask": RING, "region": (3, 4, 45.8, 46.2)}, "none of the cells is inside"),
    ],
)
def test_what_is_refused(stations, settings, message):
    with pytest.raises(nnkit.InputError, match=message):
        nnkit.grid(stations, value="value", **settings)
