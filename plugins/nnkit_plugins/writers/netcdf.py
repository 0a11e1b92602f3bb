"""CF-netCDF, written a few times at once."""

import math
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

import nnkit
from nnkit.contracts.gridded import Header, Summary
from nnkit.files import atomic_write, netcdf_path
from nnkit_plugins.writers._chunks import ChunkFile
from nnkit_plugins.writers._cubes import (
    LEARNT,
    Slots,
    StoredVariable,
    check_names,
    packed,
    stored_variables,
    unpacked,
)

CHUNK = 1024  # values, of an array that can grow and is not a map
MANY_VALUES = 2_000_000  # in a cube, which then repay opening it for `ChunkFile`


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
            path.touch()
            self.file = on_failure.enter_context(_open(path, "w"))
            for name, size in zip(header.dims, header.shape, strict=True):
                self.file.createDimension(name, None if name == "time" else size)
            for stored in stored_variables(header):
                self._create(stored)
            on_failure.pop_all()
        self.chunks = None
        large = len(header.layers) * math.prod(header.shape) >= MANY_VALUES
        if len(header.shape) == 3 and large and find_spec("h5py"):
            self.file.close()
            self.chunks = ChunkFile(path, self.slots, header.shape[0])

    def _create(self, stored: StoredVariable) -> None:
        dims = tuple(stored.sizes)
        for name in dims:
            if name not in self.file.dimensions:
                self.file.createDimension(name, stored.sizes[name])
        # One chunk a time, so that each is compressed once and a map is read at once.
        chunks = (*(1 for _ in dims[:-2]), *self.header.map_shape)
        cube = {"compression": "zlib", "complevel": 1, "shuffle": True, "chunksizes": chunks}
        cube |= {"chunk_cache": 1}
        options: dict[str, Any] = cube if len(dims) > 2 and self.header.is_grid else {}
        if "time" in dims and not options:  # a series: the usual chunk of one time would be tiny
            across = stored.sizes[dims[-1]] if dims[-1] != "time" else 1
            lengths = dict.fromkeys(dims, 1) | {dims[-1]: across, "time": CHUNK // across + 1}
            options = {"chunksizes": list(lengths.values())}
        variable = self.file.createVariable(
            stored.name, stored.dtype, dims, fill_value=stored.fill, **options
        )
        variable.setncatts(stored.attributes)
        variable.set_auto_maskandscale(False)
        if stored.values is not None:
            variable[...] = stored.values

    @_as_os_errors()
    def write(self, start: int, values: np.ndarray) -> None:
        if self.chunks:
            self.chunks.write(start, values)
        else:
            self.slots.fill(self.file, start, values)

    @_as_os_errors()
    def finish(self, summary: Summary) -> None:
        if self.chunks:
            self.chunks.close()
            self.file, self.chunks = _open(self.path, "r+"), None
        self.file.setncatts(self.header.attributes | summary.attributes)
        for name, figures in summary.layer_attributes.items():
            narrowed = {k: np.int32(v) if isinstance(v, int) else v for k, v in figures.items()}
            self.file[name].setncatts(narrowed)  # CF 1.8 has no 64-bit integers
        if summary.learnt:
            group = self.file.createGroup(LEARNT)
            for name, sizes, dtype, attributes, _, values in packed(summary.learnt):
                # Uncompressed, so that it is rewritten in place and the file gathers no dead space.
                along = group.createDimension(next(iter(sizes)), None)
                pack = group.createVariable(name, dtype, (along,), chunksizes=[CHUNK])
                pack.setncatts(attributes)
                pack[: len(values)] = values

    @_as_os_errors()
    def close(self) -> None:
        (self.chunks or self.file).close()

    @classmethod
    def reopen(cls, path: Path) -> Any:
        import xarray

        return xarray.open_dataset(netcdf_path(path), engine="netcdf4")

    @classmethod
    def recall(cls, path: Path) -> dict[str, np.ndarray]:
        with _open(path) as file:
            file.set_auto_maskandscale(False)
            packs = file[LEARNT].variables.values() if LEARNT in file.groups else []
            return {k: v for one in packs for k, v in unpacked(one[:], one.contents).items()}

    @classmethod
    def append(cls, path: Path, addition: Path) -> None:
        """To a copy, because a kill while HDF5 is writing can leave a whole file unreadable."""
        with atomic_write(path) as copy, _as_os_errors():
            shutil.copyfile(path, copy)
            with _open(copy, "r+") as cube, _open(addition) as new:
                for file in cube, new:
                    file.set_auto_maskandscale(False)
                _add_times(cube, new)
                cube["distance"][:] = new["distance"][:]
                for name, pack in new[LEARNT].variables.items():
                    cube[LEARNT][name][: len(pack)] = pack[:]
                    _update_attributes(cube[LEARNT][name], pack)
                _update_attributes(cube, new)


def _open(path: Path, mode: Any = "r") -> Any:
    return netCDF4.Dataset(netcdf_path(path), mode)


def _add_times(cube: Any, new: Any) -> None:
    count = len(cube.dimensions["time"])
    for name, variable in new.variables.items():
        if "time" in variable.dimensions:
            for index in np.ndindex(variable.shape[: variable.dimensions.index("time") + 1]):
                cube[name][*index[:-1], count + index[-1]] = variable[index]
            _update_attributes(cube[name], variable)


def _update_attributes(old: Any, new: Any) -> None:
    """Only those that differ, since HDF5 may not reuse the room of one that is rewritten."""
    for name in {*new.ncattrs()} - {"_FillValue"}:
        value = new.getncattr(name)
        if name not in old.ncattrs() or not np.array_equal(old.getncattr(name), value):
            old.setncattr(name, value)


@nnkit.hookimpl
def nnkit_writer() -> type[nnkit.Writer]:
    return NetcdfWriter
