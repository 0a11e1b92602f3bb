"""What a writer is told: a `Header` before any fitting, and a `Summary` at the end."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nnkit.numerics.types import Array

__all__ = ["Field", "Header", "Layer", "MapOptions", "MapStyle", "Summary", "VariableSummary"]

#: The central intervals whose coverage is counted.
NOMINAL = np.arange(1000) / 1000


class Field(NamedTuple):
    """An array with its dimensions and CF attributes, as xarray takes one."""

    dims: tuple[str, ...]
    values: Any
    attributes: dict[str, Any]


@dataclass(frozen=True)
class Layer:
    """One array of the result, such as a variable or its standard error."""

    #: As a netCDF variable, and as the user's column spells it.
    name: str
    column: str
    #: By the CF conventions: long_name and, where they are known, units and standard_name.
    attributes: dict[str, str]
    #: For formats with more dimensions: the array that this is a slice of, and where it lies along
    #: which of the header's coordinates, such as "rain_quantile" and {"quantile": 0.9}.
    part_of: str | None = None
    position: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class MapStyle:
    """How one variable is shaded."""

    #: Where its colour changes, if the user fixed that.
    levels: list[float]
    #: The name of one Matplotlib colour map, or several colours.
    colours: list[str]
    #: Whether 0 means dry, and whether the sum over the times is the period's total.
    may_be_dry: bool
    accumulates: bool


@dataclass(frozen=True)
class MapOptions:
    """What the user asks of maps. The last five are the settings `maps`, `map_title` and so on."""

    #: By the name of the layer that a map of each variable shades.
    styles: dict[str, MapStyle] = field(default_factory=dict)
    kinds: list[str] = field(default_factory=list)
    title: str | None = None
    coasts: bool | None = None
    borders: bool = True
    station_values: bool | None = None


@dataclass(frozen=True)
class Header:
    """The shape and meaning of a result."""

    title: str
    #: A few sentences on the stations, the targets and what is blank.
    description: str
    #: The settings that decide the result, as JSON values.
    settings: dict[str, Any]
    #: The centres of a grid's columns and rows, which may fall; or each point's coordinates;
    #: or those of a point inside each area.
    x: Array
    y: Array
    #: The user's rows if values are wanted at points; of areas, their names as the column
    #: `area`; and None for a grid.
    points: pd.DataFrame | None
    #: Whether x and y are longitude and latitude.
    geographic: bool
    #: The coordinate system as WKT or an EPSG code, if it is known.
    crs: str | None
    #: UTC times or step numbers; None if the result has no time axis.
    times: pd.Index | None
    layers: list[Layer]
    #: By the CF conventions: the coordinates, what does not change with time (`distance` and
    #: perhaps `terrain` and `crs`), and the global attributes.
    coordinates: dict[str, Field]
    fixed: dict[str, Field]
    attributes: dict[str, str]
    #: A polygon is a list of closed rings, each (vertices, 2) in x and y: shells run anticlockwise,
    #: and holes clockwise. These are each area, if means are wanted; the mask, outside which all is
    #: blank; and the rings of any other polygons that a map should show.
    areas: list[list[Array]] | None = None
    mask: list[Array] | None = None
    outlines: list[Array] = field(default_factory=list)
    #: Only of a curvilinear or rotated-pole grid, whose `coordinates` have each cell's lon and lat
    #: too. Stations are then placed in degrees, and this gives their x and y.
    on_axes: Callable[[Array, Array], tuple[Array, Array]] | None = None
    maps: MapOptions = field(default_factory=MapOptions)

    @property
    def is_grid(self) -> bool:
        return self.points is None

    @property
    def axis_names(self) -> tuple[str, str]:
        return ("lon", "lat") if self.geographic else ("x", "y")

    @property
    def map_shape(self) -> tuple[int, ...]:
        """Of one layer at one time: (y, x), (points,) or (areas,)."""
        return self.fixed["distance"].values.shape

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one layer."""
        return self.map_shape if self.times is None else (len(self.times), *self.map_shape)

    @property
    def dims(self) -> tuple[str, ...]:
        """The names of the axes of `shape`."""
        across = self.fixed["distance"].dims
        return across if self.times is None else ("time", *across)

    @property
    def arrays(self) -> dict[str, list[Layer]]:
        """The layers by the array that holds them: one alone, or several along its first axis."""
        found: dict[str, list[Layer]] = {}
        for layer in self.layers:
            found.setdefault(layer.part_of or layer.name, []).append(layer)
        return found

    @property
    def dtype(self) -> type:
        """Single precision halves a cube, and is finer than any measurement."""
        return np.float32 if len(self.shape) == 3 else np.float64


class HeldOutScores(NamedTuple):
    """Of reports held out as far from the others as the targets are. NaN if there are none."""

    rmse: float
    bias: float
    #: The share inside each of the `NOMINAL` intervals.
    coverages: Array


@dataclass(frozen=True)
class VariableSummary:
    """One variable's layers, and what cross-validation says of it over all stations and times."""

    #: Its columns; and the same with its kind and units, for a heading.
    name: str
    label: str
    #: Its components (two for wind), their standard errors, and the layer that a map shades.
    components: list[Layer]
    errors: list[Layer]
    shaded: Layer
    #: A Matplotlib colour map that suits it.
    colours: str
    #: A few words on what was fitted, and the median change for each metre of height.
    method: str
    lapse_rate: float
    #: Each place's x, y and, where they are known, elevation and station.
    sites: pd.DataFrame
    #: Each report's x, y, `site` number, `slice` (its time's number) and, where known, time.
    reports: pd.DataFrame
    #: (reports, components): each report, that minus its prediction from the other stations, and
    #: the standard error of that prediction.
    values: Array
    residuals: Array
    expected_errors: Array
    #: 1 for a trusted report, less for a suspect, 0 for an error.
    weights: Array
    scores: HeldOutScores
    #: A row for the background and each covariate: `predictor`, its usual `slope`, and the `rmse`
    #: of each report from the others, with it and as `rmse_without`.
    predictors: pd.DataFrame = field(default_factory=pd.DataFrame)

    @cached_property
    def judged(self) -> np.ndarray:
        """The reports that were cross-validated, apart from those rejected outright."""
        return np.isfinite(self.residuals + self.expected_errors).all(axis=1) & (self.weights > 0)

    def coverage(self, nominal: float) -> float:
        """The share of held-out reports inside their interval."""
        return float(np.interp(nominal, NOMINAL, self.scores.coverages))

    @cached_property
    def figures(self) -> dict[str, Any]:
        """The scores, as attributes for the first of `components`."""
        gains = self.predictors.to_csv(index=False, float_format="%.6g", lineterminator="\n")
        return {
            "method": self.method,
            "stations": self.reports["site"].nunique(),
            "reports": len(self.weights),
            "suspects": int(np.count_nonzero(self.weights < 1)),
            "cross_validated_rmse": self.scores.rmse,
            "cross_validated_bias": self.scores.bias,
            "coverage_90": self.coverage(0.9),
            "lapse_rate_per_km": 1000 * self.lapse_rate,
        } | ({"predictors": gains} if len(self.predictors) else {})

    def by_station(self) -> pd.DataFrame:
        """The sites that reported, with their residuals, the worst first."""
        reports = pd.DataFrame(
            {
                "residual": self.residuals[:, 0],
                "square": (self.residuals**2).mean(axis=1),
                "suspect": self.weights < 1,
            }
        )
        tally = reports.groupby(self.reports["site"].to_numpy()).agg(
            reports=("suspect", "size"),
            suspect=("suspect", "sum"),
            residual=("residual", "mean"),
            rmse=("square", "mean"),
        )
        table = self.sites.join(tally.assign(rmse=np.sqrt(tally["rmse"])), how="inner")
        return table.sort_values("rmse", ascending=False, kind="stable")


@dataclass(frozen=True)
class Summary:
    """What is known once every time has been analysed."""

    variables: list[VariableSummary]
    #: What quality control dropped, merged, changed or distrusted, the gravest first.
    findings: pd.DataFrame
    #: The number of the time that maps show, and each layer then, by name.
    drawn: int
    snapshot: dict[str, np.ndarray]
    #: Of a cube: named arrays of numbers, which a writer that can `append` stores for `recall`.
    learnt: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def attributes(self) -> dict[str, str]:
        """Global attributes to add to the header's."""
        return {"quality_control": self.findings.to_csv(index=False, lineterminator="\n")}

    @property
    def layer_attributes(self) -> dict[str, dict[str, Any]]:
        """Attributes to add to some layers, by their names."""
        return {variable.components[0].name: variable.figures for variable in self.variables}
