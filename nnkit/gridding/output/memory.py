"""The result as an xarray Dataset."""

import math

import numpy as np
import xarray

from nnkit.contracts.gridded import Field, Header, Summary
from nnkit.contracts.model import MAX_GRID_VALUES
from nnkit.errors import InputError, Setting


def room_for(header: Header) -> np.ndarray:
    """An empty array of (layers, times, *header.map_shape)."""
    if (size := len(header.layers) * math.prod(header.shape)) > MAX_GRID_VALUES:
        raise InputError(
            f"the result has {size:,} values, and the limit in memory is {MAX_GRID_VALUES:,}: ",
            "give ",
            Setting("output", "NAME.nc"),
            " to stream it to a file",
        )
    times = 1 if header.times is None else len(header.times)
    return np.empty((len(header.layers), times, *header.map_shape), header.dtype)


def as_dataset(header: Header, values: np.ndarray, summary: Summary) -> xarray.Dataset:
    scores, layers, start = summary.layer_attributes, {}, 0
    for name, parts in header.arrays.items():
        first, block = parts[0], values[start : start + len(parts)]
        shape = (len(parts), *header.shape) if first.part_of else header.shape
        dims = (*first.position, *header.dims)
        layers[name] = Field(dims, block.reshape(shape), first.attributes | scores.get(name, {}))
        start += len(parts)
    attributes = header.attributes | summary.attributes
    dataset = xarray.Dataset(layers | header.fixed, header.coordinates, attributes)
    for coordinate in dataset.coords.values():
        coordinate.encoding["_FillValue"] = None  # CF allows none, should the user save it
    if bounds := "time" in dataset.coords and dataset["time"].attrs.get("bounds"):
        dataset = dataset.reset_coords(bounds)  # as a file has them
        for name in ("time", bounds):
            dataset[name].encoding |= {"units": "seconds since 1970-01-01", "dtype": "float64"}
    return dataset
