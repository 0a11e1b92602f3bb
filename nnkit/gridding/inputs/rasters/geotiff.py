"""GeoTIFF, whose bands are times, variables or both."""

import re
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nnkit.errors import InputError, require
from nnkit.gridding.inputs.rasters.mesh import Mesh
from nnkit.gridding.inputs.rasters.raster import Raster, RasterFile, RasterTimes, no_times
from nnkit.gridding.inputs.rasters.reading import readable
from nnkit.gridding.space import Space
from nnkit.numerics.types import Array
from nnkit.tables import cf_times

#: A date in a band's description, as in "rain 2024-01-31T18:00Z", "X1983.01.01" or "19830101_p".
DATE = re.compile(
    r"(?<!\d)X?(?P<year>[12]\d{3})(?P<mark>[-._/]?)(?P<month>0[1-9]|1[0-2])"
    r"(?:(?P=mark)(?P<day>[0-3]\d)(?:[T ._]?(?P<hour>[0-2]\d)"
    r"(?:[:.]?(?P<minute>[0-5]\d)(?:[:.]?(?P<second>[0-5]\d))?)?"
    r"(?P<zone>Z|[+-]\d\d:\d\d)?)?)?(?!\d)"
)
TIME_TAGS = ("time", "date", "datetime", "timestamp", "valid_time")


def from_geotiff(path: Path) -> RasterFile:
    with _opened(path) as image:
        mesh, times = _mesh(image, str(path)), [_time(image, band) for band in image.indexes]
        bands = defaultdict(list)
        for band, name in zip(image.indexes, _variables(image), strict=True):
            bands[name].append(band)
        variables = {}
        for name, own in bands.items():
            stamps = pd.DatetimeIndex([times[band - 1] for band in own])
            variables[name] = Raster(
                f"{path}:{name}" if len(bands) > 1 else str(path),
                mesh,
                partial(_window, path.resolve(), own),
                len(own),
                partial(RasterTimes, stamps) if stamps.notna().all() else no_times,
                _attributes(image, own[0]),
            )
    return RasterFile(str(path), mesh, variables)


def _opened(path: Path) -> Any:
    with warnings.catch_warnings(action="ignore"):  # that it is not georeferenced
        return require("rasterio", "geo").open(path.resolve(), driver="GTiff")


def _mesh(image: Any, name: str) -> Mesh:
    place = image.transform
    if place.b or place.d:
        raise InputError(f"{name} is rotated: warp it to a north-up grid first")
    x = place.c + place.a * (np.arange(image.width) + 0.5)
    y = place.f + place.e * (np.arange(image.height) + 0.5)
    return Mesh(name, x, y, Space.of_crs(image.crs and image.crs.to_wkt()))


def _variables(image: Any) -> list[str]:
    """What each band's description says besides its time. Bands that are only numbered are one."""
    names = [DATE.sub("", text or "").strip(" _.-") for text in image.descriptions]
    stems = {re.sub(r"[\W_]*\d+$", "", name) for name in names}
    names = [*stems] * len(names) if len(stems) == 1 and len(names) > 1 else names
    return [name or "band" for name in names]


def _time(image: Any, band: int) -> Any:
    """From the tags that GDAL keeps of netCDF and GRIB, a tag of time, or the description."""
    tags = {key.lower(): text for key, text in image.tags(band).items()}
    if "netcdf_dim_time" in tags:
        stated = {key: image.tags().get(f"time#{key}") for key in ("units", "calendar")}
        if stated["units"]:
            return cf_times([float(tags["netcdf_dim_time"])], stated)[0]
    if "grib_valid_time" in tags:
        return pd.Timestamp(int(tags["grib_valid_time"].split()[0]), unit="s")
    texts = [*(tags.get(key, "") for key in TIME_TAGS), image.descriptions[band - 1] or ""]
    if not (found := next(filter(None, map(DATE.search, texts)), None)):
        return pd.NaT
    parts = found.groupdict("00") | {"day": found["day"] or "01", "zone": found["zone"] or "Z"}
    text = "{year}-{month}-{day}T{hour}:{minute}:{second}{zone}".format_map(parts)
    return pd.to_datetime(text, utc=True, errors="coerce").tz_localize(None)


def _attributes(image: Any, band: int) -> dict[str, Any]:
    tags = {key.lower(): text for key, text in image.tags(band).items()}
    units = image.units[band - 1] or tags.get("units") or tags.get("grib_unit", "").strip("[]")
    return tags | {"units": units or image.tags().get("units")}


def _window(path: Path, own: list[int], bands: slice, rows: slice, columns: slice) -> Array:
    window, wanted = ((rows.start, rows.stop), (columns.start, columns.stop)), own[bands]
    with readable(str(path)), _opened(path) as image:
        values = image.read(wanted, window=window, masked=True).astype(float).filled(np.nan)
        scales, offsets = np.array([image.scales, image.offsets])[:, np.array(wanted) - 1]
    return values * scales[:, None, None] + offsets[:, None, None]
