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
    scores = summary.layer_attributes
    layers = {
        layer.name: Field(
            header.dims, cube.reshape(header.shape), layer.attributes | scores.get(layer.name, {})
        )
        for layer, cube in zip(header.layers, values, strict=True)
    }
    attributes = header.attributes | summary.attributes
    dataset = xarray.Dataset(layers | header.fixed, header.coordinates, attributes)
    for coordinate in dataset.coords.values():
        coordinate.encoding["_FillValue"] = None  # CF allows none, should the user save it
    return dataset
