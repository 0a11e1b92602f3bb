"""Opens every input that the settings name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnkit.errors import InputError, Setting, blame
from nnkit.files import expanded, names_files
from nnkit.gridding.inputs.rasters import Assumed, Mesh, Raster, RasterFile, open_rasters
from nnkit.gridding.inputs.selection import as_one_parameter, by_parameter, rows_where
from nnkit.gridding.inputs.tables import open_other_table, open_table
from nnkit.gridding.inputs.wide import by_station
from nnkit.gridding.settings import POLYGONS, PREDICTORS, GridSettings
from nnkit.gridding.sources import RasterName
from nnkit.tables import Markers, Table
from nnkit.tables.roles import Roles
from nnkit.tables.table import TIME_OPTIONS
from nnkit.tables.titles import with_title_columns

if TYPE_CHECKING:
    from nnkit.gridding.inputs.polygons import Polygons

NAMED_ROLES = ("lon", "lat", "x", "y", "elevation", "station")
#: A predictor: the name of a column, or a raster.
Source = str | RasterFile


@dataclass(frozen=True)
class GridInputs:
    """The tables, each with the user's names for its columns, and the rasters."""

    reports: Roles
    station_list: Roles | None
    points: Roles | None
    template: Mesh | None
    #: In metres.
    terrain: Raster | None
    #: By the names of the settings that gave them.
    polygons: dict[str, Polygons]
    background: list[Source]
    background_terrain: list[Source]
    covariates: list[Source]


@contextmanager
def open_inputs(settings: GridSettings, given: Mapping[str, Any]) -> Iterator[GridInputs]:
    """`given` has a path or an object under the name of each input's setting."""
    missing, named = Markers.of(settings.missing), settings.model_dump(include={*NAMED_ROLES})

    def timed(table: Table) -> Table:
        return replace(table, **settings.model_dump(include={*TIME_OPTIONS}, exclude_none=True))

    def with_roles(table: Table, strict: bool) -> Roles:
        return Roles(timed(table), (), named, settings.time, settings.planar, strict)

    def other_table(setting: str, strict: bool) -> Roles | None:
        if setting not in given:
            return None
        roles = with_roles(open_other_table(given[setting], setting, missing), strict)
        # A list of stations has dates of its own kind, unlike the points.
        return replace(roles, table=replace(roles.table, time_format=None)) if strict else roles

    def rasters(setting: str, item: Any) -> RasterFile:
        def open_cells(cells: Any) -> Roles:
            return with_roles(open_other_table(cells, setting, missing), False)

        return open_rasters(
            item, setting, Assumed(settings.planar, settings.crs), open_cells, files
        )

    def terrain() -> Raster:
        found = rasters("terrain", given["terrain"])
        with blame("terrain"):
            return found.heights()

    def sources(setting: str) -> list[Source]:
        items = [_source(item, setting) for item in given.get(setting, getattr(settings, setting))]
        return [item if isinstance(item, str) else rasters(setting, item) for item in items]

    table = timed(_open_reports(_without_others(given), settings, missing))
    table = rows_where(table, settings.where)
    reports, listed = with_roles(table, strict=True), other_table("stations", strict=True)
    with ExitStack() as files:
        yield GridInputs(
            _with_titled_place(_with_value_columns(reports, listed, settings)),
            listed,
            other_table("at", strict=False),
            rasters("template", given["template"]).mesh if "template" in given else None,
            terrain() if "terrain" in given else None,
            {
                name: _open_polygons(given[name], name, settings)
                for name in POLYGONS
                if name in given
            },
            *map(sources, PREDICTORS),
        )


def _source(item: Any, setting: str) -> Any:
    if isinstance(item, str | PathLike):
        return RasterName.unless_column(item if isinstance(item, str) else Path(item)) or item
    if not hasattr(item, "coords"):
        problem = f" takes a column's name, a file or an xarray object, not {type(item).__name__}"
        raise InputError(Setting(setting), problem, setting=setting)
    return item


def _with_value_columns(reports: Roles, listed: Roles | None, settings: GridSettings) -> Roles:
    """With a row for each report and a column for each value, however the table was laid out."""
    table = reports.table
    values = table.split_names([*settings.value, *filter(None, [settings.direction])])
    if found := [name for value in values for name in table.matching(value)]:
        return replace(reports, table=as_one_parameter(table, found))
    if (spread := by_parameter(reports, values)) is not table:
        return replace(reports, table=spread)
    return replace(reports, table=by_station(reports, listed, values))


def _open_polygons(given: Any, setting: str, settings: GridSettings) -> Polygons:
    from nnkit.gridding.inputs.polygons import open_polygons  # only now is shapely imported

    return open_polygons(given, setting, getattr(settings, f"{setting}_layer"))


def _with_titled_place(reports: Roles) -> Roles:
    """Titles place a file only if it can be one station's: its rows have different times."""
    table = reports.table
    if not table.titles or reports.coordinates:
        return reports
    series = reports.time and table.frame.duplicated(reports.time).mean() < 0.5
    return (
        replace(reports, table=with_title_columns(table)) if series or len(table) == 1 else reports
    )


def _without_others(given: Mapping[str, Any]) -> Any:
    """The reports. A pattern for them may also match the station list or the points."""
    if not names_files(reports := given["file"]) or len(files := expanded(reports)) == 1:
        return reports
    others = {path.resolve() for n, path in given.items() if n != "file" and isinstance(path, Path)}
    return [file for file in files if Path(file).resolve() not in others] or files


def _open_reports(given: Any, settings: GridSettings, missing: Markers) -> Table:
    """The `columns` setting is short for the reader's option of that name."""
    names = [name for text in settings.columns for name in text.split(",")]
    options = ({"columns": names} if names else {}) | settings.reader_options
    try:
        return open_table(given, "file", missing, settings.reader, options)
    except InputError as error:
        if error.setting == "columns" and "columns" in options:
            in_full = "columns" in settings.reader_options
            error.blamed = ("reader_options", "columns") if in_full else ("columns",)
        raise
