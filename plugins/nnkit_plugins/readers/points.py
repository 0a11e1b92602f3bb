"""Points with attributes, from GeoJSON, a GeoPackage or a shapefile."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import nnkit
from nnkit import param
from nnkit.errors import require
from nnkit.tables import FeatureSet, Table, usual_for
from nnkit_plugins.readers._table import TableReader

LON_LAT = "EPSG:4326"
NOWHERE = (np.nan,) * 3


class PointsReader(TableReader):
    """The points of a GeoJSON, GeoPackage or shapefile layer, as lon, lat and their attributes.

    Projected points are converted to degrees. Without a stated system, they are x and y.
    """

    layer: str | None = param(None, "The GeoPackage's layer, if it has several of points.")

    def read(self, path: Path) -> Table:
        features = FeatureSet.read(path, "points", nnkit.Setting("layer", self.layer, of="reader"))
        attributes = _typed(features.attributes) if features.geojson else features.attributes
        points = [_point(*each) for each in enumerate(features.geometries, 1)]
        x, y, z = np.array(points, float).reshape(-1, 3).T
        if features.crs not in (None, LON_LAT):
            transformer = require("pyproj", "geo").Transformer
            x, y = transformer.from_crs(features.crs, LON_LAT, always_xy=True).transform(x, y)
        place = {"lon": x, "lat": y} if features.crs or features.geojson else {"x": x, "y": y}
        if np.nan_to_num(z).any() and not usual_for("elevation", attributes.columns):
            place["elevation"] = z
        stale = {name: f"{name}_attribute" for name in attributes if name.lower() in place}
        frame = pd.concat([pd.DataFrame(place), attributes.rename(columns=stale)], axis=1)
        return self.finished(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))


def _typed(properties: pd.DataFrame) -> pd.DataFrame:
    """With a column for each nested property, and one type in each column."""
    rows = properties.to_dict("records")
    # A feature that lacks a property has NaN, which differs from itself.
    stated = [{name: cell for name, cell in row.items() if cell == cell} for row in rows]
    try:
        frame = pd.json_normalize(stated).reindex(properties.index)
    except (OverflowError, RecursionError) as error:
        raise nnkit.InputError(f"its properties make no table ({error})") from None
    for name in frame.columns[frame.dtypes == np.dtype(object)]:  # lists, or numbers among text
        frame[name] = frame[name].map(str, na_action="ignore")
    return frame


def _point(number: int, geometry: Any) -> tuple[float, ...]:
    """x, y and z. A feature may lack a place."""
    if not (geometry := geometry and getattr(geometry, "__geo_interface__", geometry)):
        return NOWHERE
    kind = geometry.get("type") if isinstance(geometry, dict) else type(geometry).__name__
    position = geometry.get("coordinates") if "Point" in str(kind) else None
    if kind == "MultiPoint" and isinstance(position, list | tuple) and len(position) == 1:
        kind, position = "Point", position[0]
    if kind != "Point":
        raise nnkit.InputError(f"feature {number} is a {kind}, and not one point")
    if not isinstance(position, list | tuple):
        raise nnkit.InputError(f"feature {number} has no list of coordinates")
    try:
        return (*map(float, position), *NOWHERE)[:3]
    except (TypeError, ValueError, OverflowError):
        raise nnkit.InputError(f"feature {number} has a coordinate that is no number") from None


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return PointsReader
