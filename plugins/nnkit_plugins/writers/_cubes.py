"""The variables of a CF dataset, which netCDF and Zarr store alike."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

import nnkit
from nnkit.contracts.gridded import Header

EPOCH = np.datetime64("1970-01-01")
TIME_ATTRIBUTES = {"units": f"seconds since {EPOCH} 00:00:00", "calendar": "proleptic_gregorian"}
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
