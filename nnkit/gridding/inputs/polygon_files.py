"""Reads polygons from a file, a zip of such files, or an object in memory."""

import shutil
import zipfile
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from nnkit.errors import InputError, Setting
from nnkit.reader import check_unpacked
from nnkit.tables.geodata import FeatureSet, chosen_layer

SUFFIXES = (".geojson", ".json", ".gpkg", ".shp")


def read_features(given: Any, layer: Setting) -> FeatureSet:
    """From a path or an object. `layer` is the setting that chooses among several."""
    if not isinstance(given, Path):
        return FeatureSet.of(given)
    try:
        if given.suffix.lower() == ".zip":
            return _from_zip(given, layer)
        return FeatureSet.read(given, "polygons", layer)
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from error


def shapes_of(features: FeatureSet) -> np.ndarray:
    """A shapely geometry or None for each."""
    shapes = np.empty(len(features.geometries), object)
    for number, given in enumerate(features.geometries):
        try:
            shapes[number] = given if isinstance(given, shapely.Geometry | None) else shape(given)
        except (
            AttributeError,
            LookupError,
            OverflowError,
            TypeError,
            ValueError,
            shapely.errors.ShapelyError,
        ) as e:
            raise InputError(f"feature {number + 1} is not a GeoJSON geometry: {e}") from e
    return shapes


def _from_zip(path: Path, layer: Setting) -> FeatureSet:
    """`layer` chooses among its files or, if it has only one, among that file's layers."""
    with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
        members = {PurePosixPath(member.filename): member for member in archive.infolist()}
        readable = [n for n in members if n.suffix.lower() in SUFFIXES and n.name[0] != "."]
        files, unset = {str(name.with_suffix("")): name for name in readable}, Setting(layer.name)
        outer, inner = (layer, unset) if len(files) > 1 else (unset, layer)
        chosen = files[chosen_layer(files, "polygons", outer)]
        parts = [name for name in members if name.with_suffix("") == chosen.with_suffix("")]
        check_unpacked(sum(members[name].file_size for name in parts), path.stat().st_size)
        for name in parts:
            try:
                packed = archive.open(members[name])
            except RuntimeError as error:  # a password, or an unknown compression
                raise InputError(f"unzip it first: {error}") from error
            with packed, Path(folder, name.name).open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        return FeatureSet.read(Path(folder, chosen.name), "polygons", inner)
