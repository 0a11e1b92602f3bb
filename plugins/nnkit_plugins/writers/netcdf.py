"""CF-netCDF, written a few times at once."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

import nnkit
from nnkit.contracts.gridded import Header, Summary
from nnkit_plugins.writers._cubes import Slots, StoredVariable, check_names, stored_variables


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """netCDF4 reports a full disk as a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        raise OSError(f"{error}. Is the disk full?") from error


class NetcdfWriter(nnkit.Writer):
    """CF-1.8 netCDF, with the scores, the findings and the settings as attributes."""

    @classmethod
    def check(cls, header: Header) -> None:
        check_names(header)

    @_as_os_errors()
    def __init__(self, path: Path, header: Header) -> None:
        super().__init__(path, header)
        self.slots = Slots.of(header)
        with ExitStack() as on_failure:
            self.file = on_failure.enter_context(netCDF4.Dataset(path, "w"))
            for name, size in zip(header.dims, header.shape, strict=True):
                self.file.createDimension(name, size)
            for stored in stored_variables(header):
                self._create(stored)
            on_failure.pop_all()

    def _create(self, stored: StoredVariable) -> None:
        dims = tuple(stored.sizes)
        for name in dims:
            if name not in self.file.dimensions:
                self.file.createDimension(name, stored.sizes[name])
        # One chunk a time, so that each is compressed once and a map is read at once.
        chunks = (*(1 for _ in dims[:-2]), *self.header.map_shape)
        cube = {"compression": "zlib", "complevel": 1, "chunksizes": chunks, "chunk_cache": 1}
        options: dict[str, Any] = cube if len(dims) > 2 and self.header.is_grid else {}
        variable = self.file.createVariable(
            stored.name, stored.dtype, dims, fill_value=stored.fill, **options
        )
        variable.setncatts(stored.attributes)
        variable.set_auto_maskandscale(False)
        if stored.values is not None:
            variable[...] = stored.values

    @_as_os_errors()
    def write(self, start: int, values: np.ndarray) -> None:
        self.slots.fill(self.file, start, values)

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
