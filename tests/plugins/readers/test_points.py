"""GeoJSON, GeoPackage and shapefile points."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import nnkit
from nnkit.testing import check_reader

pytestmark = pytest.mark.usefixtures("nnkit_cli")  # for its folder


def feature(position, kind="Point", **properties):
    geometry = position and {"type": kind, "coordinates": position}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def geojson(*features, **more):
    Path("in.geojson").write_text(json.dumps({"features": features, **more}))
    return "in.geojson"


def write_layer(path, points, crs, layer=None):
    pyogrio, shapely = pytest.importorskip("pyogrio"), pytest.importorskip("shapely")
    shapes, values = shapely.to_wkb(shapely.points(points)), [np.arange(len(points)) + 0.5]
    pyogrio.raw.write(path, shapes, values, ["rain"], layer=layer, geometry_type="Point", crs=crs)


def test_geojson():
    path = geojson(
        feature([8, 47, 500], rain=2.5, station="007", Lat=0),
        feature([[9, 48, 300]], "MultiPoint", rain=-999, more={"a": 1}),
        feature(None, rain=None),
    )
    check_reader("points", path)
    table = nnkit.read(path, missing=-999)
    assert table.loc[1, :"station"].tolist() == [8, 47, 500, 2.5, "007"]
    np.testing.assert_array_equal(table[["lat", "rain"]], [[47, 2.5], [48, np.nan], [np.nan] * 2])
    assert {"Lat_attribute", "more.a"} <= {*table} and "more" not in table


def test_a_height_among_the_attributes_comes_first():
    assert "elevation" not in nnkit.read(geojson(feature([8, 47, 2], Stationshoehe=500)))


def test_geojson_in_a_projection():
    pytest.importorskip("pyproj")
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}
    table = nnkit.read(geojson(feature([500_000, 0], rain=1), crs=crs))
    np.testing.assert_allclose(table.iloc[0], [9, 0, 1], atol=1e-9)


@pytest.mark.parametrize("name", ["in.gpkg", "in.shp", "in.zip"])
def test_projected_layers_become_degrees(name):
    write_layer(name.replace("zip", "shp"), [[500_000, 0], [500_000, 1000]], "EPSG:32632")
    if name == "in.zip":
        with zipfile.ZipFile(name, "w") as archive:
            for part in Path().glob("in.[sdpc]*"):
                archive.write(part, f"folder/{part}")
    np.testing.assert_allclose(nnkit.read(name), [[9, 0, 0.5], [9, 0.009047, 1.5]], atol=1e-6)


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("name", ["in.shp", "in.gpkg"])
def test_points_without_a_system_are_planar(name):
    write_layer(name, [[3, 4]], None)
    assert nnkit.read(name).iloc[0].to_dict() == {"x": 3, "y": 4, "rain": 0.5}


def test_one_of_several_layers():
    for layer, lon in ("old", 1), ("new", 2):
        write_layer("in.gpkg", [[lon, 50]], "EPSG:4326", layer)
    with pytest.raises(nnkit.InputError, match="layers old, new: choose"):
        nnkit.read("in.gpkg")
    assert nnkit.read("in.gpkg", layer="new")["lon"].item() == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(feature([[0, 0], [1, 1]], "LineString")), "feature 1 is a LineString"),
        ('{"geometry": {"type": "Point"}}', "feature 1 has no list of coordinates"),
        (json.dumps(feature(["east", 1])), "a coordinate that is no number"),
        ('{"type": "Topology"}', "it is TopoJSON"),
        ('[{"lon": 1}]', "no GeoJSON features"),
        ("<OGRVRTDataSource/>", "not GeoJSON, a GeoPackage or a shapefile"),
    ],
)
def test_other_contents_are_refused(text, message):
    Path("in.json").write_text(text)
    with pytest.raises(nnkit.InputError, match=message):
        nnkit.read("in.json")
