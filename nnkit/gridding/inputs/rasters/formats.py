"""Opens a raster in whichever format it has."""

import json
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from nnkit.errors import blame, require
from nnkit.files import netcdf_path
from nnkit.gridding.inputs.rasters.coordinates import Assumed
from nnkit.gridding.inputs.rasters.datasets import from_datasets
from nnkit.gridding.inputs.rasters.geotiff import from_geotiff
from nnkit.gridding.inputs.rasters.grib import grib_datasets
from nnkit.gridding.inputs.rasters.raster import RasterFile
from nnkit.gridding.inputs.rasters.reading import readable
from nnkit.gridding.inputs.rasters.table import from_table
from nnkit.gridding.sources import FORMATS, RasterName
from nnkit.tables.roles import Roles

SIGNATURES = {b"GRIB": "grib", b"\x89HDF": "netcdf", b"CDF\x01": "netcdf", b"CDF\x02": "netcdf"}
ZARR_METADATA = (".zmetadata", ".zarray", "zarr.json")


def open_rasters(
    given: Any,
    setting: str,
    assumed: Assumed,
    open_cells: Callable[[Any], Roles],
    files: ExitStack,
) -> RasterFile:
    """A netCDF, GeoTIFF, GRIB or Zarr file, an xarray object, or a table of cells.

    `setting` is the name of the one that gave it, and `open_cells` reads it if it is a table.
    What `files` closes opens again when it is next read.
    """
    with blame(setting):
        if hasattr(given, "coords"):
            return from_datasets([given], f"the {setting}", assumed)
        if not isinstance(given, Path | RasterName):
            return from_table(open_cells(given), assumed.crs, f"the {setting}")
        path, chosen, when = RasterName.parse(given) if isinstance(given, Path) else given
        with readable(f"the {setting} {path}"):
            found = _from_file(path, assumed, open_cells, files)
        mesh = found.find(chosen[0]).mesh if chosen else found.mesh
        return replace(found, mesh=mesh, chosen=chosen, when=when)


def _from_file(
    path: Path, assumed: Assumed, open_cells: Callable[[Any], Roles], files: ExitStack
) -> RasterFile:
    if not path.exists():
        raise FileNotFoundError("there is no such file")
    if (kind := _format(path)) is None:
        return from_table(open_cells(path), assumed.crs, str(path))
    if kind == "geotiff":
        return from_geotiff(path)
    reopen = partial(_datasets, path.resolve(), kind)
    return from_datasets([files.enter_context(one) for one in reopen()], str(path), assumed, reopen)


def _datasets(path: Path, kind: str) -> list[Any]:
    with warnings.catch_warnings(action="ignore"):  # about attributes, and libraries' defaults
        return grib_datasets(path) if kind == "grib" else [_dataset(path, kind)]


def _format(path: Path) -> str | None:
    """By its ending or, since GRIB files often have none, by how it starts."""
    if path.is_dir():
        return "zarr"
    if known := FORMATS.get(path.suffix.lower()):
        return known
    if not path.is_file():
        return None  # a pipe shows its contents just once
    with path.open("rb") as file:
        return SIGNATURES.get(file.read(4))


def _dataset(path: Path, kind: str) -> Any:
    import xarray

    if kind == "zarr":
        require("zarr", "zarr")
        _refuse_pickles(path)
    engine, path = ("zarr", path) if kind == "zarr" else ("netcdf4", netcdf_path(path))
    return xarray.open_dataset(path, engine=engine, decode_times=False, cache=False)


def _refuse_pickles(store: Path) -> None:
    """Zarr has a codec that unpickles, and so would run code from the file."""
    for name in ZARR_METADATA:
        for file in [*store.glob(name), *store.glob(f"*/{name}")]:
            json.loads(file.read_bytes(), object_hook=_unless_pickle)


def _unless_pickle(entry: dict[str, Any]) -> dict[str, Any]:
    if any(str(entry.get(key)).lower().endswith("pickle") for key in ("id", "name")):
        raise ValueError("it holds pickled arrays, which can run code")
    return entry
