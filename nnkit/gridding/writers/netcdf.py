"""CF-netCDF, written a few times at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from nnkit.gridding.outcome import Outcome
from nnkit.gridding.plan import Plan
from nnkit.gridding.writers import Writer, cf

EPOCH = np.datetime64("1970-01-01")
TIME_ATTRIBUTES = {"units": f"seconds since {EPOCH} 00:00:00", "calendar": "proleptic_gregorian"}


@contextmanager
def opened(path: Path, plan: Plan) -> Iterator[Writer]:
    with _as_os_errors():
        file = netCDF4.Dataset(path, "w")
    try:
        yield NetCdf(file, plan)
    finally:
        with _as_os_errors():
            file.close()


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """netCDF4 reports a full disk as a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        raise OSError(f"{error}. Is the disk full?") from error


class NetCdf(Writer):
    @_as_os_errors()
    def __init__(self, file: Any, plan: Plan) -> None:
        self.file, self.plan = file, plan
        dims = cf.dimensions(plan)
        for name, size in zip(dims, plan.shape, strict=True):
            file.createDimension(name, size)
        for name, field in cf.coordinates(plan).items():
            if field.values.dtype.kind == "M":
                seconds = (field.values - EPOCH) / np.timedelta64(1, "s")
                field = cf.Field(field.dims, seconds, field.attributes | TIME_ATTRIBUTES)
            self._create(name, np.float64, field.dims, field.attributes, None)[:] = field.values
        for name, field in cf.fixed_fields(plan).items():
            fill = np.nan if field.dims else None
            variable = self._create(name, field.values.dtype, field.dims, field.attributes, fill)
            variable[...] = field.values
        self.layers = [
            self._create(layer.name, plan.dtype, dims, cf.layer_attributes(plan, layer), np.nan)
            for layer in plan.layers
        ]

    def _create(
        self, name: str, dtype: Any, dims: tuple[str, ...], attributes: dict, fill: float | None
    ) -> Any:
        # One chunk a time, so that each is compressed once and a map is read at once.
        cube = {"compression": "zlib", "complevel": 1, "chunksizes": (1, *self.plan.shape[1:])}
        options = {**cube, "chunk_cache": 1} if len(dims) == 3 else {}
        variable = self.file.createVariable(name, dtype, dims, fill_value=fill, **options)
        variable.setncatts(attributes)
        if "point" in dims and fill is not None:
            variable.coordinates = " ".join(self.plan.space.axis_names)
        variable.set_auto_maskandscale(False)
        return variable

    @_as_os_errors()
    def write(self, start: int, values: np.ndarray) -> None:
        for variable, block in zip(self.layers, values, strict=True):
            if self.plan.times is None:
                variable[:] = block[0]
            else:
                variable[start : start + len(block)] = block

    @_as_os_errors()
    def finish(self, outcome: Outcome) -> None:
        self.file.setncatts(cf.global_attributes(outcome))
        for name, figures in cf.score_attributes(outcome).items():
            narrowed = {k: np.int32(v) if isinstance(v, int) else v for k, v in figures.items()}
            self.file[name].setncatts(narrowed)  # CF 1.8 has no 64-bit integers
