"""Reads features from GeoJSON, a GeoPackage, a shapefile, a zip of one, or an object in memory."""

import json
import shutil
import warnings
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from shapely.geometry import shape

from nnkit.errors import InputError, Setting, listing, require, suggestion

GEOJSON_SUFFIXES = (".geojson", ".json")
#: How each binary format begins. GDAL goes by contents, and some of its formats open other files.
SIGNATURES = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a"}
SUFFIXES = (*GEOJSON_SUFFIXES, *SIGNATURES)
MAX_UNZIPPED_BYTES = 4 << 30


class FeatureSet(NamedTuple):
    """A shapely geometry or None for each, their attributes, and the CRS if one is stated."""

    geometries: np.ndarray
    attributes: pd.DataFrame
    crs: Any


def read_features(given: Any, layer: Setting) -> FeatureSet:
    """From a path or an object. `layer` is the setting that chooses among several."""
    if not isinstance(given, Path):
        return _from_object(given)
    try:
        return (
            _from_zip(given, layer) if given.suffix.lower() == ".zip" else _from_file(given, layer)
        )
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from error


def _from_file(path: Path, layer: Setting) -> FeatureSet:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"a file of polygons must end in one of {', '.join(SUFFIXES)} or .zip")
    if suffix in GEOJSON_SUFFIXES:
        try:
            contents = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not JSON in UTF-8: {error}") from error
        return _from_object(contents)
    with path.open("rb") as file:
        if not file.read(16).startswith(SIGNATURES[suffix]):
            raise InputError(f"its contents are not those of a {suffix} file")
    return _through_gdal(path, layer)


def _from_zip(path: Path, layer: Setting) -> FeatureSet:
    with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
        members = {PurePosixPath(member.filename): member for member in archive.infolist()}
        readable = [n for n in members if n.suffix.lower() in SUFFIXES and n.name[0] != "."]
        chosen = _one_layer({str(name.with_suffix("")): name for name in readable}, layer)
        parts = [name for name in members if name.with_suffix("") == chosen.with_suffix("")]
        if sum(members[name].file_size for name in parts) > MAX_UNZIPPED_BYTES:
            raise InputError(f"{chosen} is past the limit of {MAX_UNZIPPED_BYTES >> 30} GiB")
        for name in parts:
            try:
                packed = archive.open(members[name])
            except RuntimeError as error:  # a password, or an unknown compression
                raise InputError(f"unzip it first: {error}") from error
            with packed, Path(folder, name.name).open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        within = layer if len(readable) == 1 and chosen.suffix == ".gpkg" else Setting(layer.name)
        return _from_file(Path(folder, chosen.name), within)


def _one_layer(layers: Mapping[str, Any], wanted: Setting) -> Any:
    if not layers:
        raise InputError("it holds no polygons")
    if len(layers) == 1:
        return next(iter(layers.values()))
    choose = Setting(wanted.name)
    if wanted.value is None:
        raise InputError(f"it has the layers {listing([*layers], 20)}: choose one with ", choose)
    if wanted.value not in layers:
        raise InputError(choose, f" is not one of its layers. {suggestion(wanted.value, layers)}")
    return layers[wanted.value]


def _through_gdal(path: Path, layer: Setting) -> FeatureSet:
    pyogrio = require("pyogrio", "geo")
    try:
        with warnings.catch_warnings(action="ignore"):  # of faults in rings, which are mended
            kinds = dict(pyogrio.list_layers(path.resolve()).tolist())
            layers = {name: name for name, kind in kinds.items() if _may_hold_polygons(kind)}
            about, _, wkb, columns = pyogrio.raw.read(path.resolve(), _one_layer(layers, layer))
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError) as error:
        lacking = path.suffix.lower() == ".shp" and ".shx" in str(error)
        raise InputError("its .shx file must be beside it" if lacking else str(error)) from error
    attributes = pd.DataFrame(dict(zip(about["fields"], columns, strict=True)), range(len(wkb)))
    return FeatureSet(shapely.from_wkb(wkb, on_invalid="fix"), attributes, about["crs"])


def _may_hold_polygons(kind: str | None) -> bool:
    return kind is not None and "Point" not in kind and "Line" not in kind


def _from_object(given: Any) -> FeatureSet:
    """GeoJSON's mappings, anything with `__geo_interface__`, or a list of either."""
    whole = _as_mapping(given)
    try:
        if isinstance(whole, Collection) and not isinstance(whole, Mapping | str):
            whole = {"features": whole}
        if whole.get("type") == "Topology":
            raise InputError("it is TopoJSON: convert it to GeoJSON")
        features = [_as_mapping(one) for one in whole.get("features", [whole])]
        crs = getattr(given, "crs", None) or (whole.get("crs") or {}).get("properties", {}).get(
            "name"
        )
    except (AttributeError, TypeError) as error:
        raise InputError("it is not GeoJSON, and has no `__geo_interface__`") from error
    geometries, rows = np.empty(len(features), object), []
    for number, feature in enumerate(features):
        try:
            geometry = feature.get("geometry", feature)
            geometries[number] = shape(geometry) if geometry else None
            own_id = {"id": feature["id"]} if "id" in feature else {}
            rows.append(own_id | (feature.get("properties") or {}))
        except (
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
            shapely.errors.ShapelyError,
        ) as e:
            raise InputError(f"feature {number + 1} is not a GeoJSON geometry: {e}") from e
    return FeatureSet(geometries, pd.DataFrame(rows, range(len(rows)), dtype=object), crs)


def _as_mapping(given: Any) -> Any:
    return getattr(given, "__geo_interface__", given)
