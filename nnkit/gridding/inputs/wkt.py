"""Coordinates from a column of points in well-known text, such as POINT (10.5 48.6)."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.space import Space
from nnkit.tables import Table
from nnkit.tables.angles import impossible_latitude, impossible_longitude
from nnkit.tables.names import recognise
from nnkit.tables.titles import has_coordinates

NUMBER = r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:E[-+]?\d+)?)"
START = r"(?:SRID=(\d+);\s*)?(?:MULTI)?POINT\s*(?:(ZM|Z|M)\s*)?"
POINT = rf"^{START}\(+\s*{NUMBER}\s+{NUMBER}(?:\s+{NUMBER})?(?:\s+{NUMBER})?\s*\)+$"
SAMPLE_ROWS = 100


def with_point_columns(table: Table) -> Table:
    """With lon and lat, or x and y if they are not degrees, unless the table has its own."""
    name = None if has_coordinates(table) else _column_of_points(table)
    if name is None:
        return table
    texts = table.texts(name).astype(object)
    parts = texts.str.extract(POINT, flags=re.I).set_axis(["srid", "axes", *"xyzm"], axis=1)
    empty = texts.str.fullmatch(r".*EMPTY|NA|null|None", case=False, na=True).astype(bool)
    if (wrong := parts["x"].isna() & ~empty).any():
        row = int(wrong.argmax())
        raise InputError(f"{table.where(row)}: {texts[row][:60]!r} in {name!r} is not one point")
    x, y, z = (parts[axis].to_numpy(float) for axis in "xyz")
    columns = _coordinates(x, y, parts["srid"], table.path)
    heights = np.nan_to_num(z).any() and not parts["axes"].isin(["M", "m"]).any()
    if heights and not recognise(table.names, "elevation"):
        columns["elevation"] = z
    return replace(table, frame=table.frame.assign(**columns))


def _column_of_points(table: Table) -> str | None:
    for name, column in table.frame.items():
        sample = column.dropna().iloc[:SAMPLE_ROWS] if column.dtype.kind == "O" else ()
        if any(re.match(rf"\s*{START}\(", str(cell), re.I) for cell in sample):
            return str(name)
    return None


def _coordinates(x: np.ndarray, y: np.ndarray, srids: pd.Series, path: str) -> dict:
    if len(stated := srids.dropna().unique()) > 1:
        raise InputError(f"{path}: its points have different SRIDs, {stated[0]} and {stated[1]}")
    if len(stated) and stated[0] not in ("4326", "0"):
        x, y = Space.of_crs(f"EPSG:{stated[0]}").convert(x, y, Space(geographic=True), path)
    elif np.mean(impossible_longitude(x) | impossible_latitude(y)) > 0.5:
        return {"x": x, "y": y}
    return {"lon": x, "lat": y}
