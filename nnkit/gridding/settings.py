"""Every gridding setting, declared once for Python, the command line and YAML."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
)

from nnkit.errors import InputError, Setting, suggestion
from nnkit.files import expanded
from nnkit.gridding.kinds import KINDS
from nnkit.gridding.setting_types import (
    Aggregates,
    Colours,
    Factors,
    File,
    Files,
    Ids,
    KindNames,
    Levels,
    MapKinds,
    Names,
    Numbers,
    Probabilities,
    QualityControl,
    Sources,
    Wanted,
)
from nnkit.gridding.sources import RasterName

#: What quality control does with a report that it takes for an error.
Screening = Literal["reject", "list", "off"]
POLYGONS = ("areas", "mask", "outlines")
INPUTS = ("file", "stations", "at", "template", "terrain", *POLYGONS)
RASTERS = ("template", "terrain")
#: These hold lists, of columns and rasters.
PREDICTORS = ("background", "background_terrain", "covariates")
#: Those that change only how maps look.
MAP_SETTINGS = {"maps", "map_time", "map_title", "levels", "colours", "station_values"}
MAP_SETTINGS |= {"coasts", "borders", "outlines", "outlines_layer"}
MAX_MEMBERS = 1000
PLUGIN_SETTINGS = {"reader": "reader_options", "model": "parameters"}


def _setting(default: Any, doc: str, **bounds: Any) -> Any:
    return Field(default, description=doc, **bounds)


class GridSettings(BaseModel):
    """What to grid, onto what, and where to write it."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    file: File | list[File] | None = _setting(
        None, "The table of observations; or several files, or a pattern such as 'data/*.csv'."
    )
    value: Names = Field(
        min_length=1, description="The columns to grid. Wind takes a pair, written 'u,v'."
    )
    kind: KindNames = _setting(
        [],
        f"The kind of each value: {', '.join(KINDS)}. By default, what its name and values imply.",
    )
    units: Names = _setting([], "The units of each value, which its output keeps.")
    scale: Factors = _setting(
        [], "A factor for each value's numbers, such as 0.1 if they are in tenths of its units."
    )
    direction: str | None = _setting(
        None, "The column of wind direction, in degrees; the wind's value is then its speed."
    )
    direction_as: Literal["from", "to", "tens"] | None = _setting(
        None, "If in doubt: the wind comes 'from' the direction, goes 'to' it, or it is in 'tens'."
    )
    output: Files = _setting(
        [], "Files to write, each by the writer plugin for its ending: .nc, .png and others."
    )
    append: bool = _setting(
        False, "Add the new times to the netCDF or Zarr output, with what it has learnt."
    )
    rounding: bool | None = _setting(
        None, "Round a cube far below its errors, to halve its file. Large ones are by default."
    )
    findings: File | None = _setting(None, "A CSV file to list what quality control found.")

    stations: File | None = _setting(None, "A second table, with each station's coordinates.")
    lon: str | None = _setting(None, "The column of longitude, in degrees.")
    lat: str | None = _setting(None, "The column of latitude, in degrees.")
    x: str | None = _setting(None, "The column of planar x.")
    y: str | None = _setting(None, "The column of planar y.")
    planar: bool = _setting(False, "Take the coordinates as planar, whatever their names.")
    elevation: str | None = _setting(None, "The column of elevation in metres, or 'none'.")
    station: str | None = _setting(None, "The column of station ids, or 'none'.")
    time: Names = _setting([], "The column of time, its parts (year, month, ...), or 'none'.")
    time_format: str | None = _setting(
        None, "How times are written: '%d/%m/%Y %H:%M', 'unix', 'spreadsheet', 'hours since DATE'."
    )
    time_zone: str | None = _setting(
        None, "The zone of times that state none, and of a step's days, such as Asia/Bangkok."
    )
    time_step: str | None = _setting(
        None, "Combine reports over this, such as 3h, 1D or 1month; or 'none' to keep exact times."
    )
    aggregate: Aggregates = _setting(
        [],
        "How a step combines each value: mean, sum, min or max. By default, as its name implies.",
    )
    day_start: str | None = _setting(None, "When a step's day starts, such as 09:00.")
    period_ending: bool | None = _setting(
        None, "Whether a report covers the interval up to its time, so that 00:00 ends a day."
    )
    day_first: bool | None = _setting(None, "Whether 01/02/2024 is in February, if in doubt.")
    where: dict[str, Wanted] = _setting(
        {}, "Use only the rows with this value in this column, or with one of these values."
    )
    columns: Names = _setting([], "Names for the file's columns, if it has none.")
    missing: Names = _setting([], "Markers that stand for a missing value, such as -999.")
    reader: str | None = _setting(None, "The file's reader plugin; by default, by extension.")
    reader_options: dict[str, Any] = _setting({}, "Options for that reader.")

    at: File | None = _setting(None, "A table of points to estimate, in place of a grid.")
    areas: File | None = _setting(
        None, "Polygons whose means to give, in place of a grid: GeoJSON, GeoPackage or shapefile."
    )
    area_name: str | None = _setting(None, "The column that names the areas.")
    mask: File | None = _setting(None, "Polygons to fill to their edge; all else is blank.")
    outlines: File | None = _setting(None, "Polygons to draw on maps, such as provinces.")
    areas_layer: str | None = _setting(None, "The layer of the areas, if their file has several.")
    mask_layer: str | None = _setting(None, "The same for the mask.")
    outlines_layer: str | None = _setting(None, "The same for the outlines.")
    region: tuple[float, float, float, float] | None = _setting(
        None, "West, east, south and north; by default, the stations and a margin."
    )
    resolution: float | None = _setting(
        None, "The cell size, in the grid's units; with areas, the spacing of their samples.", gt=0
    )
    template: File | None = _setting(None, "A raster whose grid to copy.")
    terrain: File | None = _setting(None, "Elevations on a grid: a raster or a table.")
    crs: str | None = _setting(
        None, "The projection of the grid and of x and y columns, such as 'EPSG:2154'."
    )
    max_distance: float | None = _setting(
        None, "Blank what is farther from a report: km on the sphere, else the grid's units.", gt=0
    )

    background: Sources = _setting(
        [],
        "A first guess of each value: a raster, as FILE or FILE:VARIABLE, or a column of the "
        "stations and the points.",
    )
    background_units: Names = _setting([], "The units of each background, if it does not say.")
    background_terrain: Annotated[Sources, Field(max_length=1)] = _setting(
        [], "The terrain of the model that made the background; by default, that in its file."
    )
    covariates: Sources = _setting([], "Further predictors, each a raster or a column.")

    model: str | None = _setting(None, "The model plugin; by default, the analysis's own.")
    parameters: dict[str, Any] = _setting({}, "Parameters for that model.")
    quantiles: Probabilities = _setting(
        [], "Probabilities, such as 0.9, at which to give quantiles of a new observation."
    )
    thresholds: Numbers = _setting([], "Values whose chance of being exceeded is wanted.")
    members: int = _setting(0, "How many equally likely fields to draw.", ge=0, le=MAX_MEMBERS)
    seed: int = _setting(0, "Seeds the members.", ge=0)
    quality_control: QualityControl = _setting(
        True, "Look for gross errors and undeclared markers. With the value 'list', only list them."
    )
    trust: Ids = _setting([], "The ids of stations whose reports are never rejected.")
    map_time: str | None = _setting(None, "The time to draw; by default the last well observed.")
    maps: MapKinds = _setting(
        [],
        "The maps in a picture: value, error, exceedance, members, or over all the times the "
        "total, the mean or, with period, whichever suits. By default, value and exceedance.",
    )
    levels: Levels = _setting(
        {}, "Where maps change colour, such as 1,5,20; for one value of several, rain=1,5,20."
    )
    colours: Colours = _setting(
        {}, "A Matplotlib colour map, or several colours; for one value of several, rain=Blues."
    )
    map_title: str | None = _setting(None, "A heading for the picture and the report.")
    coasts: bool | None = _setting(
        None, "Draw coasts and borders; by default, if the geo extra is installed."
    )
    borders: bool = _setting(True, "Draw national borders with the coasts.")
    station_values: bool | None = _setting(
        None, "Write each station's report on maps; by default, if there are few."
    )
    jobs: int | None = _setting(
        None, "How many local processes analyse times; by default, one a core if that pays.", ge=1
    )
    scheduler: str | None = _setting(None, "The address of a Dask scheduler to use instead.")

    @classmethod
    def checked(cls, settings: Mapping[str, Any]) -> Self:
        """An instance, or an `InputError` that lists what is wrong."""
        try:
            return cls(**settings)
        except ValidationError as error:
            problems = error.errors()
        parts = [part for problem in problems for part in ("; ", *cls._explain(problem))]
        raise InputError(*parts[1:], setting=str(problems[0]["loc"][0]))

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> list[str | Setting]:
        name = problem["loc"][0]
        if problem["type"] == "extra_forbidden":
            return [f"no setting is named {name!r}. {suggestion(name, cls.model_fields)}"]
        given = "" if problem["type"] == "missing" else f", not {problem['input']!r}"
        return [Setting(name), f": {problem['msg']}{given}"]

    def relative_to(self, folder: Path) -> Self:
        """These settings, with relative paths starting at `folder`."""
        paths: dict[str, Any] = {
            name: folder / path for name, path in self if isinstance(path, Path)
        }
        if isinstance(self.file, list):
            paths["file"] = [folder / path for path in self.file]
        for name in PREDICTORS:
            texts = getattr(self, name)
            paths[name] = [str(RasterName.unless_column(text, folder) or text) for text in texts]
        return self.model_copy(update={**paths, "output": [folder / path for path in self.output]})

    def portable(self) -> dict[str, Any]:
        """The settings that decide the result, as JSON values."""
        incidental = {"output", "append", "findings", "jobs", "scheduler", *MAP_SETTINGS}
        return self.model_dump(mode="json", exclude_defaults=True, exclude=incidental)

    @property
    def screening(self) -> Screening:
        if isinstance(self.quality_control, bool):
            return "reject" if self.quality_control else "off"
        return self.quality_control

    @property
    def inputs(self) -> list[Path]:
        return [path for _, path in self.named_inputs]

    @property
    def named_inputs(self) -> list[tuple[str, Path]]:
        """Each file that is read, after the setting that names it."""
        given = ((name, paths) for name in INPUTS if (paths := getattr(self, name)))
        files = [(name, Path(path)) for name, paths in given for path in expanded(paths)]
        found = [(k, RasterName.parse(path).path if k in RASTERS else path) for k, path in files]
        for name in PREDICTORS:
            rasters = map(RasterName.unless_column, getattr(self, name))
            found += [(name, raster.path) for raster in rasters if raster]
        return found

    @property
    def outputs(self) -> list[Path]:
        return [*self.output, *filter(None, [self.findings])]
