"""Reads windows of a dataset's variable, and turns any library's failure into a message."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnkit.errors import InputError, NnkitError
from nnkit.numerics.types import Array


@contextmanager
def readable(name: str) -> Iterator[None]:
    """HDF5, GDAL, ecCodes and Zarr each have their own exceptions for a damaged file."""
    try:
        yield
    except (NnkitError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name}: {cause}") from error


@dataclass
class WindowReader:
    """Reads windows of a variable. Pickled, a file's variable is only the way to open it again."""

    name: str
    variable: Any
    #: The dimension of the bands, if there is one; and those of the rows and the columns.
    along: Hashable | None
    plane: tuple[Hashable, Hashable]
    reopen: Callable[[], Any] | None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({"variable": None} if self.reopen else {})

    def __call__(self, bands: slice, rows: slice, columns: slice) -> Array:
        if self.variable is None and self.reopen:
            with readable(self.name):
                self.variable = self.reopen()
        window = dict(zip((self.along, *self.plane), (bands, rows, columns), strict=True))
        window.pop(None, None)
        others = {dim: size for dim, size in self.variable.sizes.items() if dim not in window}
        for dim, size in others.items():
            if size != 1:
                raise InputError(
                    f"{self.name} has {size} values of {dim!r} at each time and place: choose one "
                    f"with xarray, as in `.isel({dim}=0)`"
                )
        with readable(self.name):
            part = self.variable.isel(window | dict.fromkeys(others, 0)).load()
        values = part.transpose(*window).to_numpy()
        return _valid(values, self.variable).reshape(-1, *values.shape[-2:])


def _valid(values: Any, variable: Any) -> Array:
    """With NaN for what CF section 2.5.1 takes as missing and xarray does not."""
    from netCDF4 import default_fillvals

    stated, packing = variable.attrs, variable.encoding
    stored = np.dtype(packing.get("dtype", values.dtype))
    numbers = packed = values.astype(float)
    if {"scale_factor", "add_offset"} & set(packing):
        packed = (numbers - packing.get("add_offset", 0)) / packing.get("scale_factor", 1)
        packed = packed.round() if stored.kind in "iu" else packed
    wrong = np.isinf(numbers)
    if "_FillValue" not in packing and stored.itemsize > 1:
        wrong |= packed == np.array(default_fillvals.get(stored.str[1:], np.nan)).astype(stored)
    low, high = np.resize(stated.get("valid_range", [None]), 2)
    for limit, beyond in (
        (stated.get("valid_min", low), np.less),
        (stated.get("valid_max", high), np.greater),
    ):
        if (kind := np.asarray(limit).dtype.kind) in "iuf":  # a float limit on integers is unpacked
            wrong |= beyond(numbers if kind == "f" and stored.kind in "iu" else packed, limit)
    numbers[wrong] = np.nan
    return numbers
