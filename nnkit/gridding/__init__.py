"""Station reports to grids, maps and reports.

`job.py` passes the data through the subfolders in order: inputs, stations, targets, analysis and
output.
"""

from __future__ import annotations

import inspect
import os
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from nnkit.contracts import docstrings
from nnkit.errors import Setting, nested, spelt_by
from nnkit.files import names_files
from nnkit.gridding.settings import INPUTS, PLUGIN_SETTINGS, PREDICTORS, GridSettings

if TYPE_CHECKING:
    from xarray import Dataset

__all__ = ["GridSettings", "grid"]


def grid(table: Any = None, /, **settings: Any) -> Dataset:
    """Grid a table of station reports, or estimate them at given points.

    `stations` and `at` may be DataFrames as well as paths, and any raster an xarray object.
    `areas`, `mask` and `outlines` may be GeoDataFrames, GeoJSON mappings or anything with
    `__geo_interface__`. Wherever a list is taken, one item will do.

    Parameters
    ----------
    table
        The reports, as a DataFrame, a path, a pattern such as "data/*.csv", or a list of paths.

    Returns
    -------
    xarray.Dataset
        Each variable and its standard error. With a netCDF or Zarr `output` it is that,
        opened lazily, so that a cube never has to fit in memory.

    Examples
    --------
    >>> import nnkit
    >>> stations = {"lon": [0, 2, 0, 2], "lat": [44, 44, 46, 46], "temp": [14.0, 15, 12, 13]}
    >>> nnkit.grid(stations, value="temp", resolution=0.5)["temp"].dims
    ('lat', 'lon')
    """
    from nnkit.gridding import job
    from nnkit.gridding.output import memory

    if table is not None:
        settings["file"] = table
    with spelt_by(_as_keyword), ExitStack() as stack:
        checked, objects = settings_and_objects(settings)
        stack.enter_context(job.in_turn(checked))
        prepared = job.prepare(checked, objects)
        for path, writer in prepared.writers.items():
            if writer.reopens():
                prepared.run()
                return writer.reopen(path)
        values = memory.room_for(prepared.header)
        return memory.as_dataset(prepared.header, values, prepared.run(out=values))


def settings_and_objects(settings: dict[str, Any]) -> tuple[GridSettings, dict[str, Any]]:
    """`grid`'s arguments: the checked settings, and apart from them the inputs in memory."""
    in_memory = [k for k in INPUTS if not (settings.get(k) is None or names_files(settings[k]))]
    objects = {name: settings.pop(name) for name in in_memory}
    for name in PREDICTORS:
        given = settings.pop(name, None)
        items = list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
        settings[name] = [item for item in items if isinstance(item, str | os.PathLike)]
        if len(settings[name]) < len(items):
            objects[name] = items
    return GridSettings.checked(settings), objects


def _as_keyword(setting: Setting) -> str:
    if holder := nested(setting, GridSettings.model_fields, PLUGIN_SETTINGS):
        value = "..." if setting.value is None else repr(setting.value)
        return f"`{holder}={{{setting.name!r}: {value}}}`"
    return str(setting)


def _declared_signature() -> inspect.Signature:
    table = inspect.Parameter("table", inspect.Parameter.POSITIONAL_ONLY, default=None)
    keywords = [
        inspect.Parameter(
            name, table.KEYWORD_ONLY, default=table.empty if field.is_required() else field.default
        )
        for name, field in GridSettings.model_fields.items()
    ]
    return inspect.Signature([table, *keywords])


grid.__signature__ = _declared_signature()  # type: ignore[attr-defined]
grid.__doc__ = docstrings.with_parameters(
    grid.__doc__ or "", docstrings.field_entries(GridSettings.model_fields)
)
