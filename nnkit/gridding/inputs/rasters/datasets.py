"""The rasters in xarray's datasets, as which netCDF, GRIB and Zarr files open."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from typing import Any

import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.inputs.rasters.coordinates import Assumed, Placement, mesh_of, placement
from nnkit.gridding.inputs.rasters.mesh import Mesh
from nnkit.gridding.inputs.rasters.raster import Raster, RasterFile, RasterTimes, no_times
from nnkit.gridding.inputs.rasters.reading import WindowReader
from nnkit.tables import cf_role, cf_times
from nnkit.tables.cf import as_real_times
from nnkit.tables.names import recognise

UNNAMED = "unnamed"
STEPS = ("band", "step", "t", "month", "day", "year")  # dimensions that may count times
Reopen = Callable[[], Sequence[Any]]


def from_datasets(
    datasets: Sequence[Any], name: str, assumed: Assumed, reopen: Reopen | None = None
) -> RasterFile:
    """Of Datasets or DataArrays. Those of a file come with the way to open them again."""
    datasets = [one if hasattr(one, "data_vars") else _as_dataset(one) for one in datasets]
    variables: dict[str, Raster] = {}
    for number, dataset in enumerate(datasets):
        mesh = cache(partial(mesh_of, dataset, name=name, assumed=assumed))
        for key, (field, found) in _fields(dataset).items():
            again = partial(_reopened, reopen, number, key) if reopen else None
            if key in variables:  # GRIB names a variable alike at each kind of level
                key = f"{key}_{field.attrs.get('GRIB_typeOfLevel')}"
            title = name if key == UNNAMED else f"{name}:{key}"
            variables[key] = _raster(title, dataset, field, found, mesh(found), again)
    if variables:
        return RasterFile(name, next(iter(variables.values())).mesh, variables)
    if not (alone := placement(datasets[0])):
        raise InputError(
            f"{name} has no rows and columns with lon and lat, or x and y, coordinates"
        )
    return RasterFile(name, mesh_of(datasets[0], alone, name, assumed), {})


def _reopened(reopen: Reopen, number: int, key: str) -> Any:
    return reopen()[number][key].variable


def _as_dataset(array: Any) -> Any:
    return array.to_dataset(name=UNNAMED if array.name in (None, *array.coords) else array.name)


def _fields(dataset: Any) -> dict[str, tuple[Any, Placement]]:
    """The variables that hold numbers on a mesh, other than those that describe one."""
    placed = {
        str(key): (field, found)
        for key, field in dataset.data_vars.items()
        if field.ndim > 1 and field.dtype.kind in "biuf" and (found := placement(dataset, field))
    }
    describing = {key for _, found in placed.values() for key in (found.lon, found.lat)}
    describing |= {one.attrs.get("bounds") for one in dataset.variables.values()}
    return {key: both for key, both in placed.items() if key not in describing}


def _raster(
    name: str,
    dataset: Any,
    field: Any,
    found: Placement,
    mesh: Mesh,
    again: Callable[[], Any] | None,
) -> Raster:
    others = [dim for dim in field.dims if dim not in found.dims and field.sizes[dim] != 1]
    clock = _clock(dataset, field, others)
    counts = [dim for dim in others if str(dim).lower() in STEPS or recognise([str(dim)], "time")]
    along = next(
        iter([dim for dim in others if clock and dim in dataset[clock].dims] or counts), None
    )
    numbered = along if along in dataset.variables and str(along).lower() != "band" else None
    times = partial(_times, dataset, clock or numbered, name) if clock or numbered else no_times
    read = WindowReader(name, field.variable, along, found.dims, again)
    return Raster(name, mesh, read, field.sizes.get(along, 1), times, field.attrs)


def _clock(dataset: Any, field: Any, others: list[Hashable]) -> Hashable | None:
    """The variable of the times at which a field is valid, rather than at which it was forecast."""
    found = [
        key
        for key, one in dataset.variables.items()
        if set(one.dims) <= set(field.dims) and _is_dated(one)
        if key in field.coords or one.ndim
        if len([dim for dim in one.dims if dim in others]) <= 1
    ]

    def rank(key: Hashable) -> tuple[bool, ...]:
        declared = dataset[key].attrs.get("standard_name") == "time"
        return dataset[key].size > 1, key == "valid_time", declared, key in field.dims

    return max(found, key=rank, default=None)


def _is_dated(variable: Any) -> bool:
    if variable.dtype == object and variable.ndim <= 1 and variable.size:
        return hasattr(variable.values.flat[0], "calendar")
    stated = {"units": variable.attrs.get("units")}
    return variable.dtype.kind == "M" or cf_role(stated) == "time"


def _times(dataset: Any, key: Hashable, name: str) -> RasterTimes:
    clock = dataset[key]

    def decoded(values: Any) -> pd.Index:
        if values.dtype.kind == "M" or not _is_dated(clock):
            return pd.Index(values.ravel())
        if values.dtype == object:
            return as_real_times(values.ravel())
        return cf_times(values, clock.attrs)

    try:
        stamps, edges = decoded(clock.to_numpy()), (clock.encoding | clock.attrs).get("bounds")
        if edges not in dataset.variables or dataset[edges].size != 2 * len(stamps):
            return RasterTimes(stamps)
        bounds = decoded(dataset[edges].to_numpy())
        return RasterTimes(stamps, (bounds[::2], bounds[1::2]))
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
