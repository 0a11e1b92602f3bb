"""Features with attributes, from GeoJSON, a GeoPackage, a shapefile or an object in memory."""

import json
import re
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import pandas as pd

from nnkit.errors import InputError, Setting, listing, require, suggestion
from nnkit.reader import read_text

LON_LAT = "EPSG:4326"
#: How a GeoPackage and a shapefile begin. Some of GDAL's other formats open further files.
BINARY = (b"SQLite format 3\0", b"\0\0\x27\x0a")
#: The layers that cannot hold each kind of feature, by GDAL's name for their geometry.
OTHER_SHAPES = {"points": "None|Line|Polygon|Curve|Surface", "polygons": "None|Line|Point"}
NOT_A_FORMAT = "it is not GeoJSON, a GeoPackage or a shapefile"


class FeatureSet(NamedTuple):
    """The features of one layer.

    Parameters
    ----------
    geometries
        For each, a GeoJSON mapping, a shapely geometry or None.
    attributes
        A row for each.
    crs
        Anything that pyproj understands, and "EPSG:4326" for plain degrees. None if none is stated.
    geojson
        Whether they were GeoJSON, whose standard has degrees.

    Examples
    --------
    >>> from nnkit.tables import FeatureSet
    >>> FeatureSet.of({"type": "Point", "coordinates": [8, 47]}).geometries
    [{'type': 'Point', 'coordinates': [8, 47]}]
    """

    geometries: list[Any]
    attributes: pd.DataFrame
    crs: Any
    geojson: bool = False

    @classmethod
    def read(cls, path: Path, shapes: Literal["points", "polygons"], layer: Setting) -> Self:
        """From a file, by its contents. `layer` chooses among several layers of these shapes."""
        with path.open("rb") as file:
            if file.read(16).startswith(BINARY):
                return cls(*_through_gdal(path.resolve(), shapes, layer))
        try:
            whole = json.loads(read_text(path))
        except (ValueError, RecursionError) as error:
            cause = "it is not Unicode text" if isinstance(error, InputError) else error
            raise InputError(f"{NOT_A_FORMAT} ({cause})") from None
        return cls.of(whole)

    @classmethod
    def of(cls, given: Any) -> Self:
        """From GeoJSON's mappings, anything with `__geo_interface__`, or a list of either."""
        try:
            features, crs = _listed(_as_mapping(given))
            geometries = [_geometry(one) for one in features]
            rows = [_properties(one) for one in features]
        except InputError:
            raise
        except (AttributeError, TypeError):
            raise InputError("it is not GeoJSON: it has no GeoJSON features") from None
        attributes = pd.DataFrame(rows, range(len(rows)), dtype=object)
        return cls(geometries, attributes, _known(getattr(given, "crs", None) or crs), True)


def chosen_layer(names: Collection[str], shapes: str, wanted: Setting) -> str:
    """The only one of these layers, or the one that the setting's value names."""
    choose = wanted._replace(value=None)
    if not names:
        raise InputError(f"it holds no {shapes}")
    if wanted.value is None and len(names) > 1:
        raise InputError(f"it has the layers {listing([*names], 20)}: choose one with ", choose)
    if wanted.value not in (None, *names):
        raise InputError(choose, f" is not one of its layers. {suggestion(wanted.value, names)}")
    return wanted.value or next(iter(names))


def _through_gdal(path: Path, shapes: str, layer: Setting) -> tuple[list[Any], pd.DataFrame, Any]:
    import shapely

    pyogrio = require("pyogrio", "geo")
    try:
        with warnings.catch_warnings(action="ignore"):  # of measures, and of faults in rings
            kinds = pyogrio.list_layers(path).tolist()
            names = [name for name, kind in kinds if not re.search(OTHER_SHAPES[shapes], str(kind))]
            chosen = chosen_layer(names, shapes, layer)
            about, _, wkb, columns = pyogrio.raw.read(path, chosen, datetime_as_string=True)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError) as error:
        lacking = path.suffix.lower() == ".shp" and ".shx" in str(error)
        raise InputError("its .shx file must be beside it" if lacking else str(error)) from error
    attributes = pd.DataFrame(dict(zip(about["fields"], columns, strict=True)), range(len(wkb)))
    return list(shapely.from_wkb(wkb, on_invalid="fix")), attributes, _known(about["crs"])


def _listed(whole: Any) -> tuple[list[Any], Any]:
    """The features, and the name of their CRS."""
    if isinstance(whole, Collection) and not isinstance(whole, Mapping | str):
        whole = {"features": whole}
    if whole.get("type") == "Topology":
        raise InputError("it is TopoJSON: convert it to GeoJSON")
    crs = (whole.get("crs") or {}).get("properties", {}).get("name")
    return [_as_mapping(one) for one in whole.get("features", [whole])], crs


def _geometry(feature: Any) -> Any:
    """A geometry may stand without its feature."""
    if not feature.keys() & {"geometry", "properties", "coordinates", "geometries"}:
        raise TypeError
    return feature.get("geometry", None if "properties" in feature else feature) or None


def _properties(feature: Any) -> dict[str, Any]:
    return ({"id": feature["id"]} if "id" in feature else {}) | (feature.get("properties") or {})


def _as_mapping(given: Any) -> Any:
    return getattr(given, "__geo_interface__", given)


def _known(crs: Any) -> Any:
    """Plain degrees need no pyproj. A GeoPackage calls a missing CRS undefined."""
    if crs is None or "undefined" in str(crs).lower().partition(",")[0]:
        return None
    if re.fullmatch(r".*(EPSG:+4326|CRS84)", str(crs), re.IGNORECASE):
        return LON_LAT
    pyproj = require("pyproj", "geo")
    try:
        found = pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"its projection {str(crs)!r:.80} is not known") from error
    return None if found.is_engineering else found
