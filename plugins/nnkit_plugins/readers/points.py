"""Points with attributes, from GeoJSON, a GeoPackage or a shapefile."""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import nnkit
from nnkit import param
from nnkit.errors import listing, require, suggestion
from nnkit.reader import read_text
from nnkit.tables import Table
from nnkit_plugins.readers._table import TableReader

#: How a GeoPackage and a shapefile begin. GDAL's other formats may open further files.
BINARY = (b"SQLite format 3\0", b"\0\0\x27\x0a")
LON_LAT = ("EPSG:4326", "urn:ogc:def:crs:OGC:1.3:CRS84", "urn:ogc:def:crs:EPSG::4326")
NOWHERE = (np.nan,) * 3
HEIGHTS = ("elevation", "elev", "altitude", "alt", "height")


class PointsReader(TableReader):
    """The points of a GeoJSON, GeoPackage or shapefile layer, as lon, lat and their attributes.

    Projected points are converted to degrees. Without a stated system, they are x and y.
    """

    layer: str | None = param(None, "The GeoPackage's layer, if it has several of points.")

    def read(self, path: Path) -> Table:
        with path.open("rb") as file:
            binary = file.read(16).startswith(BINARY)
        attributes, points, crs = self._through_gdal(path) if binary else _geojson(path)
        x, y, z = np.array(points, float).reshape(-1, 3).T
        if crs and crs not in LON_LAT:
            transformer = require("pyproj", "geo").Transformer
            x, y = transformer.from_crs(crs, LON_LAT[0], always_xy=True).transform(x, y)
        place = dict(zip(("lon", "lat") if crs else "xy", (x, y), strict=True))
        if np.nan_to_num(z).any() and not {*HEIGHTS} & {name.lower() for name in attributes}:
            place["elevation"] = z
        stale = {name: f"{name}_attribute" for name in attributes if name.lower() in place}
        frame = pd.concat([pd.DataFrame(place), attributes.rename(columns=stale)], axis=1)
        return self.finished(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))

    def _through_gdal(self, path: Path) -> tuple[pd.DataFrame, list[Any], Any]:
        pyogrio, shapely = require("pyogrio", "geo"), require("shapely", "geo")
        with warnings.catch_warnings(action="ignore"):  # of measures, which are not read
            layer = self._chosen(dict(pyogrio.list_layers(path.resolve()).tolist()))
            about, _, wkb, columns = pyogrio.raw.read(
                path.resolve(), layer, datetime_as_string=True
            )
        shapes = [shape and shape.__geo_interface__ for shape in shapely.from_wkb(wkb)]
        attributes = pd.DataFrame(dict(zip(about["fields"], columns, strict=True)), range(len(wkb)))
        return attributes, [_point(*each) for each in enumerate(shapes, 1)], about["crs"]

    def _chosen(self, layers: dict[str, str | None]) -> str:
        names = [name for name, kind in layers.items() if "Point" in str(kind) or kind == "Unknown"]
        if not names:
            raise nnkit.InputError("it has no layer of points")
        if self.layer is None and len(names) > 1:
            choose = nnkit.Setting("layer", of="reader")
            raise nnkit.InputError(f"it has the layers {listing(names)}: choose one with ", choose)
        if self.layer not in (None, *names):
            raise nnkit.InputError(
                f"it has no layer {self.layer!r}. {suggestion(self.layer, names)}"
            )
        return self.layer or names[0]


def _geojson(path: Path) -> tuple[pd.DataFrame, list[Any], Any]:
    text = read_text(path)
    try:
        return _features(json.loads(text))
    except nnkit.InputError:
        raise
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        problem = f"it is not GeoJSON, a GeoPackage or a shapefile ({error})"
        raise nnkit.InputError(problem) from None


def _features(whole: Any) -> tuple[pd.DataFrame, list[Any], Any]:
    if not isinstance(whole, dict) or not {"features", "geometry"} & whole.keys():
        raise nnkit.InputError("it is JSON, but has no GeoJSON features")
    features = whole.get("features", [whole])
    points = [_point(number, one.get("geometry")) for number, one in enumerate(features, 1)]
    rows = [
        ({"id": one["id"]} if "id" in one else {}) | (one.get("properties") or {})
        for one in features
    ]
    crs = (whole.get("crs") or {}).get("properties", {}).get("name", LON_LAT[0])
    frame = pd.json_normalize(rows).reindex(range(len(rows)))
    for name in frame.columns[frame.dtypes == np.dtype(object)]:  # lists, or numbers among text
        frame[name] = frame[name].map(str, na_action="ignore")
    return frame, points, crs


def _point(number: int, geometry: Any) -> tuple[Any, ...]:
    """x, y and z. A feature may lack a place."""
    if not geometry:
        return NOWHERE
    kind, position = geometry.get("type"), geometry.get("coordinates", 0)
    if "Point" in str(kind) and not isinstance(position, list | tuple):
        raise nnkit.InputError(f"feature {number} has no list of coordinates")
    if kind == "MultiPoint" and len(position) == 1:
        kind, position = "Point", position[0]
    if kind != "Point":
        raise nnkit.InputError(f"feature {number} is a {kind}, and not one point")
    return (*map(float, position), *NOWHERE)[:3]


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return PointsReader
