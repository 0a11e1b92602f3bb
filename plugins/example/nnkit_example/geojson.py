import json

import pandas as pd

import nnkit


class GeoJsonReader(nnkit.Reader):
    """The points of a GeoJSON FeatureCollection, as lon, lat and their properties."""

    def read(self, path):
        rows = []
        for number, feature in enumerate(json.loads(path.read_bytes())["features"], 1):
            geometry = feature["geometry"] or {}
            if geometry.get("type") != "Point":
                raise nnkit.InputError(f"feature {number} is not a point")
            lon, lat, *_ = geometry["coordinates"]
            rows.append({"lon": lon, "lat": lat, **(feature["properties"] or {})})
        return pd.DataFrame(rows)


@nnkit.hookimpl
def nnkit_reader():
    return GeoJsonReader
