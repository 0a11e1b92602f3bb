"""Station reports to grids, maps and reports."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from nnkit.gridding.settings import INPUTS, GridSettings

if TYPE_CHECKING:
    from xarray import Dataset

__all__ = ["GridSettings", "grid"]


def grid(table: Any = None, /, **settings: Any) -> Dataset:
    """Grid a table of station reports, given as a path or a DataFrame.

    The keywords are the fields of `GridSettings`. `stations` and `at` may be DataFrames too, and
    `terrain` and `template` xarray objects. With a netCDF `output`, the result is that file, opened
    lazily, so that a cube never has to fit in memory.
    """
    import xarray

    from nnkit.gridding import job
    from nnkit.gridding.writers.memory import Memory

    if table is not None:
        settings["file"] = table
    in_memory = [k for k in INPUTS if not isinstance(settings.get(k), str | os.PathLike | None)]
    objects = {name: settings.pop(name) for name in in_memory}
    plan = job.check(GridSettings.checked(settings), objects)
    for path in plan.settings.output:
        if path.suffix.lower() == ".nc":
            job.execute(plan, [])
            return xarray.open_dataset(path, engine="netcdf4")
    job.execute(plan, [memory := Memory(plan)])
    return memory.dataset
