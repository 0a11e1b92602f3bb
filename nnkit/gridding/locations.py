"""Reads coordinates and elevations from a table, and finds the impossible ones."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.columns import METRES
from nnkit.gridding.geometry import Space
from nnkit.gridding.markers import looks_like_marker, undeclared_markers
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.sources import Source
from nnkit.numerics.types import Array

TOLERATED_SHARE = 0.2  # with more impossible coordinates than this, the columns are to blame
LOWEST_LAND, HIGHEST_LAND = -500, 8850
SIXTIETHS = r"[0-5]?\d(?:\.\d+)?"
ANGLE = (
    r"^(?P<sign>[-+])?(?P<degrees>\d{1,3}(?:\.\d+)?)(?P<mark>\s*°)?"
    rf"(?:(?:(?<=°)|[ :-])\s*(?P<minutes>{SIXTIETHS})"
    rf"(?:['\u2032 :-]\s*(?P<seconds>{SIXTIETHS}))?)?"
    r"['\"\u2032\u2033]*\s*(?P<side>[NSEW])?$"
)


def locate(source: Source, settings: GridSettings) -> tuple[pd.DataFrame, Space]:
    """Each row's x, y and, if known, elevation, with a `problem` where it has no usable place."""
    x_name, y_name, space = _coordinate_columns(source, settings)
    x, y = _coordinates(source, x_name), _coordinates(source, y_name)
    problem = np.full(len(x), "", dtype=object)
    problem[~np.isfinite(x + y)] = "no coordinates"
    if space.geographic:
        problem[_placeholders(x, y)] = "the coordinates 0, 0 are far from all the others"
        problem[np.abs(x) > 360] = "impossible longitude"
        problem[np.abs(y) > 90] = "impossible latitude"
        _check_degrees(source, x, y, x_name, y_name)
    else:
        problem[undeclared_markers(x) | undeclared_markers(y)] = "a coordinate is a marker"
    places = pd.DataFrame({"x": x, "y": y, "problem": pd.Categorical(problem)})
    if name := source.choose("elevation", settings.elevation):
        places["elevation"] = _elevations(source, name)
    return places, space


def _elevations(source: Source, name: str) -> Array:
    """Metres, with NaN for markers and for the odd height that no land has."""
    written = source.numbers(name)
    metres = written * METRES.get(source.units(name) or "", 1)
    too_high = metres > HIGHEST_LAND
    marked = looks_like_marker(written) & ((written < LOWEST_LAND) | (written > HIGHEST_LAND))
    mistyped = too_high & (too_high.mean() <= TOLERATED_SHARE)
    return np.where(marked | mistyped | np.isinf(metres), np.nan, metres)


def _coordinate_columns(source: Source, settings: GridSettings) -> tuple[str, str, Space]:
    degrees = ("lon", settings.lon), ("lat", settings.lat)
    planar = ("x", settings.x), ("y", settings.y)
    prefer_plane = settings.planar or settings.x or settings.y
    for pair in (planar, degrees) if prefer_plane else (degrees, planar):
        if all(source.find(*column) for column in pair):
            x_name, y_name = (str(source.find(*column)) for column in pair)
            in_degrees = pair is degrees and not settings.planar
            space = Space(geographic=True) if in_degrees else Space.of_crs(settings.crs)
            source.chosen.update(zip(space.axis_names, (x_name, y_name), strict=True))
            return x_name, y_name, space
    raise InputError(
        f"{source.name}: cannot tell which columns are coordinates, among {source.listed}. Name "
        "them with --lon and --lat, or --x and --y; if they are in a second file, give --stations"
    )


def _coordinates(source: Source, name: str) -> Array:
    """Numbers, or angles as station lists write them, such as 3.5W or 45°07'30"N."""
    if source.table[name].dtype.kind in "iuf":
        return source.numbers(name)
    parts = source.texts(name).astype(object).str.replace(",", ".").str.extract(ANGLE)
    angles = parts[["minutes", "side", "mark"]].notna().any(axis=1).to_numpy()
    size = parts[["degrees", "minutes", "seconds"]].astype(float).fillna(0) @ [1, 1 / 60, 1 / 3600]
    negative = (parts["sign"] == "-") | parts["side"].isin(["S", "W"])
    others = replace(source, table=source.table[[name]].mask(angles[:, None])).numbers(name)
    return np.where(angles, np.where(negative, -size, size), others)


def _placeholders(lon: Array, lat: Array) -> np.ndarray:
    """Rows at 0, 0, which often stands for an unknown place, when no other is within 5 degrees."""
    origin = (lon == 0) & (lat == 0)
    others = ~origin & np.isfinite(lon + lat)
    if not origin.any() or not others.any():
        return np.zeros_like(origin)
    gap = np.hypot(lon[others], lat[others]).min()
    return origin & (gap > max(5, np.ptp(lat[others])))


def _check_degrees(source: Source, lon: Array, lat: Array, lon_name: str, lat_name: str) -> None:
    impossible = (np.abs(lon) > 360) | (np.abs(lat) > 90)
    impossible &= ~looks_like_marker(lon) & ~looks_like_marker(lat)
    if impossible.sum() <= TOLERATED_SHARE * len(lon):
        return
    row = int(impossible.argmax())
    swapped = np.nanmedian(np.abs(lon)) <= 90 and np.nanmedian(np.abs(lat)) <= 360
    remedy = f"If they are swapped, give --lon {lat_name} --lat {lon_name}. " if swapped else ""
    raise InputError(
        f"{source.where(row)}: {lon_name} {lon[row]:g} and {lat_name} {lat[row]:g} are not a "
        f"longitude and a latitude in degrees, nor are {impossible.sum() - 1:,} other rows. "
        f"{remedy}If they are planar, such as kilometres, give --planar"
    )
