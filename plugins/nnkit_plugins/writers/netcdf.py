"""CF-netCDF, written a few times at once."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

import nnkit
from nnkit.contracts.gridded import Field, Header, Summary

EPOCH = np.datetime64("1970-01-01")
TIME_ATTRIBUTES = {"units": f"seconds since {EPOCH} 00:00:00", "calendar": "proleptic_gregorian"}


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """netCDF4 reports a full disk as a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        raise OSError(f"{error}. Is the disk full?") from error


class NetcdfWriter(nnkit.Writer):
    """CF-1.8 netCDF, with the scores, the findings and the settings as attributes."""

    @_as_os_errors()
    def __init__(self, path: Path, header: Header) -> None:
        super().__init__(path, header)
        with ExitStack() as on_failure:
            self.file = on_failure.enter_context(netCDF4.Dataset(path, "w"))
            self._write_header()
            #: Each layer's variable, and its index along any axis before time.
            self.layers: list[tuple[Any, tuple[int, ...]]] = []
            for name, parts in header.arrays.items():
                dims = (*parts[0].position, *header.dims)
                variable = self._create(name, header.dtype, dims, parts[0].attributes, np.nan)
                indices = [(i,) for i in range(len(parts))] if parts[0].part_of else [()]
                self.layers += [(variable, index) for index in indices]
            on_failure.pop_all()

    def _write_header(self) -> None:
        for name, size in zip(self.header.dims, self.header.shape, strict=True):
            self.file.createDimension(name, size)
        for name, field in self.header.coordinates.items():
            if field.dims[0] not in self.file.dimensions:
                self.file.createDimension(field.dims[0], len(field.values))
            if field.values.dtype.kind == "M":
                seconds = (field.values - EPOCH) / np.timedelta64(1, "s")
                field = Field(field.dims, seconds, field.attributes | TIME_ATTRIBUTES)
            self._create(name, np.float64, field.dims, field.attributes, None)[:] = field.values
        for name, field in self.header.fixed.items():
            fill = np.nan if field.dims else None
            variable = self._create(name, field.values.dtype, field.dims, field.attributes, fill)
            variable[...] = field.values

    def _create(
        self, name: str, dtype: Any, dims: tuple[str, ...], attributes: dict, fill: float | None
    ) -> Any:
        # One chunk a time, so that each is compressed once and a map is read at once.
        chunks = (*(1 for _ in dims[:-2]), *self.header.map_shape)
        cube = {"compression": "zlib", "complevel": 1, "chunksizes": chunks, "chunk_cache": 1}
        options: dict[str, Any] = cube if len(dims) > 2 and "point" not in dims else {}
        variable = self.file.createVariable(name, dtype, dims, fill_value=fill, **options)
        variable.setncatts(attributes)
        if "point" in dims and fill is not None:
            variable.coordinates = " ".join(self.header.axis_names)
        variable.set_auto_maskandscale(False)
        return variable

    @_as_os_errors()
    def write(self, start: int, values: np.ndarray) -> None:
        for (variable, index), block in zip(self.layers, values, strict=True):
            if self.header.times is None:
                variable[*index, :] = block[0]
            else:
                variable[*index, start : start + len(block)] = block

    @_as_os_errors()
    def finish(self, summary: Summary) -> None:
        self.file.setncatts(self.header.attributes | summary.attributes)
        for name, figures in summary.layer_attributes.items():
            narrowed = {k: np.int32(v) if isinstance(v, int) else v for k, v in figures.items()}
            self.file[name].setncatts(narrowed)  # CF 1.8 has no 64-bit integers

    @_as_os_errors()
    def close(self) -> None:
        self.file.close()

    @classmethod
    def reopen(cls, path: Path) -> Any:
        import xarray

        return xarray.open_dataset(path, engine="netcdf4")


@nnkit.hookimpl
def nnkit_writer() -> type[nnkit.Writer]:
    return NetcdfWriter
