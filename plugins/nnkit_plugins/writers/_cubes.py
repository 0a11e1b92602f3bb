"""The variables of a CF dataset, which netCDF and Zarr store alike."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

import nnkit
from nnkit.contracts.gridded import Header

EPOCH = np.datetime64("1970-01-01")
TIME_ATTRIBUTES = {"units": f"seconds since {EPOCH} 00:00:00", "calendar": "proleptic_gregorian"}
#: The group that holds what was learnt, which xarray shows only if it is asked to.
LEARNT = "nnkit_learnt"
PACKS = {"bytes": np.int8, "integers": np.int32, "floats": np.float32, "doubles": np.float64}
LONGEST_NAME = 255  # bytes, in netCDF and in most file systems


class StoredVariable(NamedTuple):
    name: str
    #: The length of each dimension, by its name.
    sizes: dict[str, int]
    dtype: Any
    attributes: dict[str, Any]
    #: What stands for a blank, if any may be.
    fill: float | None
    #: None for the result's arrays, which come a few times at once.
    values: Any = None


def check_names(header: Header) -> None:
    if len((longest := max(header.arrays, key=lambda n: len(n.encode()))).encode()) > LONGEST_NAME:
        raise nnkit.InputError(
            f"the name {longest[:20]}... is over {LONGEST_NAME} bytes long: shorten the column's"
        )


def stored_variables(header: Header) -> Iterator[StoredVariable]:
    """The coordinates, what does not change with time, and then the result's arrays."""
    sizes = dict(zip(header.dims, header.shape, strict=True))
    for field in header.coordinates.values():
        sizes |= zip(field.dims, field.values.shape, strict=True)

    def stored(
        name: str, dims: tuple[str, ...], dtype: Any, attributes: dict, values: Any = None
    ) -> StoredVariable:
        fill = np.nan if dims and name not in header.coordinates else None
        own = header.coordinates.items()
        auxiliary = [key for key, one in own if key not in dims and set(one.dims) <= set(dims)]
        if auxiliary and fill is not None:
            attributes = attributes | {"coordinates": " ".join(auxiliary)}
        return StoredVariable(name, {d: sizes[d] for d in dims}, dtype, attributes, fill, values)

    for name, (dims, values, attributes) in header.coordinates.items():
        if values.dtype.kind == "M":
            values = (values - EPOCH) / np.timedelta64(1, "s")
            attributes = attributes | (TIME_ATTRIBUTES if len(dims) == 1 else {})  # bounds inherit
        yield stored(name, dims, str if values.dtype == object else np.float64, attributes, values)
    for name, (dims, values, attributes) in header.fixed.items():
        yield stored(name, dims, values.dtype, attributes, values)
    for name, (first, *_) in header.arrays.items():
        yield stored(name, (*first.position, *header.dims), header.dtype, first.attributes)


def packed(learnt: Mapping[str, np.ndarray]) -> Iterator[StoredVariable]:
    """The arrays end to end, in a variable for each type, whose `contents` say where each lies.

    So a cube's variables stay the same few, however the arrays change.
    """
    for name, dtype in PACKS.items():
        own = {key: one for key, one in learnt.items() if _pack_for(one.dtype) == name}
        contents = json.dumps([(key, one.dtype.name, one.shape) for key, one in own.items()])
        values = np.concatenate([np.zeros(0, dtype), *(one.ravel() for one in own.values())])
        attributes = {"long_name": "what nnkit needs to append times", "contents": contents}
        sizes = {f"{name}_index": len(values)}
        yield StoredVariable(name, sizes, dtype, attributes, None, values.astype(dtype))


def _pack_for(dtype: np.dtype) -> str:
    return next((name for name, own in PACKS.items() if own == dtype), "doubles")


def unpacked(values: np.ndarray, contents: str) -> dict[str, np.ndarray]:
    """The arrays in one of the `packed` variables, which may be longer than they are."""
    arrays, stop = {}, 0
    for name, dtype, shape in json.loads(contents):
        start, stop = stop, stop + math.prod(shape)
        arrays[name] = values[start:stop].reshape(shape).astype(dtype)
    return arrays


class Slots(NamedTuple):
    """Where the layers lie in the stored arrays."""

    #: Each layer's array, and its index along any axis before time.
    places: list[tuple[str, tuple[int, ...]]]
    timed: bool

    @classmethod
    def of(cls, header: Header) -> "Slots":
        places: list[tuple[str, tuple[int, ...]]] = [
            (name, (number,) if layer.part_of else ())
            for name, layers in header.arrays.items()
            for number, layer in enumerate(layers)
        ]
        return cls(places, header.times is not None)

    def fill(self, arrays: Any, start: int, values: np.ndarray) -> None:
        """Put the values of `Writer.write` into the arrays, which are found by name."""
        for (name, index), block in zip(self.places, values, strict=True):
            if self.timed:
                arrays[name][*index, start : start + len(block)] = block
            else:
                arrays[name][*index, :] = block[0]
