"""Polygons in each format and projection, and their names."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import shapely
from shapely import box

import nnkit
from nnkit.gridding.inputs.polygons import open_polygons
from nnkit.gridding.space import Space

SHAPES = np.array([box(1, 45, 3, 47).difference(box(2, 46, 2.5, 46.5)), box(3, 45, 5, 46)])


def collection(shapes=SHAPES, **columns):
    rows = [{name: values[i] for name, values in columns.items()} for i in range(len(shapes))]
    features = [
        {"type": "Feature", "geometry": shape and shape.__geo_interface__, "properties": row}
        for shape, row in zip(shapes, rows, strict=True)
    ]
    return {"type": "FeatureCollection", "features": features}


def write(path, crs="EPSG:4326", **options):
    raw, pyproj = pytest.importorskip("pyogrio.raw"), pytest.importorskip("pyproj")
    move = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
    shapes = shapely.transform(shapely.segmentize(SHAPES, 0.05), move, interleaved=False)
    names = [np.array(["Rhône", "Isère"], object)]
    raw.write(
        path, shapely.to_wkb(shapes), names, ["NOM"], geometry_type="Polygon", crs=crs, **options
    )


def in_degrees(given, layer=None):
    return open_polygons(given, "areas", layer).moved_to(Space(geographic=True))


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:2154", "EPSG:4807"])
@pytest.mark.parametrize("name", ["a.geojson", "a.gpkg", "a.shp", "a.zip"])
def test_every_format_and_projection(name, crs):
    write(name.replace("zip", "shp"), crs)
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("__MACOSX/data/._a.shp", "")
        for part in Path().glob("a.[!z]*"):
            archive.write(part, f"data/{part}")
    found = in_degrees(Path(name)).by_name(None)
    assert found.attributes["area"].tolist() == ["Rhône", "Isère"]
    assert shapely.area(shapely.symmetric_difference(found.shapes, SHAPES)).max() < 1e-3


def test_layers():
    write("a.gpkg", layer="basins")
    write("a.gpkg", layer="provinces")
    with pytest.raises(nnkit.InputError, match="basins, provinces: choose one with `areas_layer`"):
        in_degrees(Path("a.gpkg"))
    assert len(in_degrees(Path("a.gpkg"), "provinces").shapes) == 2


def test_a_projected_analysis_has_the_same_areas(stations):
    pytest.importorskip("pyproj")
    plain, mercator = (
        nnkit.grid(stations, value="value", areas=SHAPES, crs=c) for c in (None, "EPSG:3857")
    )
    np.testing.assert_allclose(mercator["area_size"], plain["area_size"], rtol=1e-4)
    np.testing.assert_allclose(mercator["value"], plain["value"], atol=0.02)


def test_planar_polygons_need_no_projection(stations):
    table = {"x": 1000 * stations["lon"], "y": stations["lat"] * 1000, "value": stations["lon"]}
    result = nnkit.grid(table, value="value", areas=box(1000, 45_000, 3000, 47_000))
    assert (result["value"].item(), result["area_size"].item()) == pytest.approx((2, 4e6), rel=0.01)


def test_invalid_rings_are_mended(caplog):
    bow_tie = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    overlapping = shapely.MultiPolygon([box(0, 0, 2, 1), box(1, 0, 3, 1)])
    mixed = shapely.GeometryCollection([shapely.Point(9, 9), shapely.force_3d(box(0, 0, 1, 1))])
    found = in_degrees(collection([bow_tie, None, overlapping, shapely.Point(0, 0), mixed]))
    assert shapely.area(found.shapes).tolist() == [2, 3, 1]
    assert found.by_name(None).attributes["area"].tolist() == ["1", "3", "5"]
    assert "left out: numbers 2, 4." in caplog.text


@pytest.mark.parametrize(
    ("columns", "chosen", "names"),
    [
        ({"id": [7, 8], "kind": ["x", "y"], "BASIN_NAME": ["a", "b"]}, None, ["a", "b"]),
        ({"NAME_0": ["c", "c"], "NAME_1": ["a", "b"]}, None, ["a", "b"]),
        ({"area": [1.5, 2.5], "HYBAS_ID": [7.0, 8.0]}, None, ["7", "8"]),
        ({"name": ["a", "a"]}, None, ["a (1)", "a (2)"]),
        ({"name": ["a", None]}, None, ["a", "2"]),
        ({"name": ["a", "b"], "Land": ["c", "c"]}, "land", ["c"]),
    ],
)
def test_names(columns, chosen, names):
    found = in_degrees(collection(**columns)).by_name(chosen)
    assert found.attributes["area"].tolist() == names
    assert shapely.area(found.shapes).sum() == 5.75


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.geojson", "{", "is not GeoJSON, a GeoPackage or a shapefile (Expecting"),
        ("a.geojson", "3", "is not GeoJSON"),
        ("a.geojson", '{"type": "Polygon", "coordinates": [[1, 2]]}', "feature 1 is not"),
        ("a.geojson", json.dumps({"type": "Point", "coordinates": [1, 10**400]}), "feature 1 is"),
        ("a.geojson", '{"features": []}', "holds no polygons"),
        ("a.geojson", json.dumps(collection([box(0, 0, 1e5, 1e5)])), "is not in degrees"),
        ("a.geojson", json.dumps(collection(name="ab")), "no column 'nmae'. Did you mean 'name'"),
        ("a.gpkg", "text", "is not GeoJSON, a GeoPackage or a shapefile"),
        ("a.zip", "text", "not a zip file"),
        ("a.kml", "<kml/>", "is not GeoJSON, a GeoPackage or a shapefile"),
    ],
)
def test_bad_files_are_named(stations, nnkit_cli, name, contents, message):
    stations.to_csv("in.csv", index=False)
    Path(name).write_text(contents)
    result = nnkit_cli(f"grid in.csv --value value --areas {name} --area-name nmae -o out.csv")
    assert result.exit_code == 1
    assert name in result.output
    assert message in result.output
