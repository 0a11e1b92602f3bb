"""The output formats. Each is a module with an `opened(path, plan)` context, loaded on demand."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import numpy as np

from nnkit.errors import InputError, require
from nnkit.files import atomic_write
from nnkit.gridding.outcome import Outcome
from nnkit.gridding.plan import Plan
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.targets import Grid

FORMATS = {
    ".nc": "netcdf",
    ".tif": "geotiff",
    ".tiff": "geotiff",
    ".csv": "table",
    ".png": "picture",
    ".html": "report",
}
MAX_VALUES = 20_000_000_000
MAX_CSV_ROWS = 100_000_000
MAX_BANDS = 65_535


class Writer:
    def write(self, start: int, values: np.ndarray) -> None:
        """Take (layers, times, *shape) values, for consecutive times from `start`."""

    def finish(self, outcome: Outcome) -> None:
        """Take what is only known at the end."""


@contextmanager
def opened(path: Path, plan: Plan) -> Iterator[Writer]:
    """A writer whose file appears under its name only once it is whole."""
    module = import_module(f"{__name__}.{FORMATS[path.suffix.lower()]}")
    with atomic_write(path) as scratch, module.opened(scratch, plan) as writer:
        yield writer


def check_names(settings: GridSettings) -> None:
    for path in settings.output:
        if path.suffix.lower() not in FORMATS:
            raise InputError(f"the output {path} must end in one of {', '.join(FORMATS)}")
    if len({path.resolve() for path in settings.outputs}) < len(settings.outputs):
        raise InputError("two outputs have the same name")


def check_sizes(plan: Plan) -> None:
    formats = {FORMATS[path.suffix.lower()] for path in plan.settings.output}
    cells, layers = math.prod(plan.shape), len(plan.layers)
    _check(cells * layers, MAX_VALUES, "values in all")
    if "table" in formats:
        _check(cells, MAX_CSV_ROWS, "rows of CSV")
    if "geotiff" in formats:
        require("rasterio", "geo")
        if not isinstance(plan.targets, Grid):
            raise InputError("a GeoTIFF holds a grid: write points to .csv or .nc")
        for steps in map(np.diff, (plan.targets.x, plan.targets.y)):
            if not np.allclose(steps, steps.mean(), rtol=0.01, atol=0):
                raise InputError("a GeoTIFF needs evenly spaced cells, unlike the template's")
        _check(layers * plan.observations.slices, MAX_BANDS, "GeoTIFF bands")


def _check(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(
            f"this makes {size:,} {what}, and the limit is {limit:,}: choose a coarser "
            "resolution, fewer times or another format"
        )
