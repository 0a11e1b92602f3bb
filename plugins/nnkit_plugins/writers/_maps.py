"""Draws fields on maps."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nnkit.contracts.gridded import Header, Layer, Summary, VariableSummary
from nnkit.numerics.spatial import longitude_span, wrapped
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array
from nnkit.tables import time_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

UNIT_SIGNS = {"degC": "°C", "degF": "°F", "m s-1": "m/s", "km h-1": "km/h", "1": ""}
INK, BLANK, ALARM = "#22282e", "#e9ecef", "#e0009c"
DRAWN_CELLS = 700  # along a side: a picture shows no more
DRAWN_STATIONS = 20_000
ARROWS = 22  # along the longer side


def panel_size(header: Header, longest: float) -> tuple[float, float]:
    """Inches for one map with its colour bar, in the shape of the region."""
    x, y = _target_axes(header)
    width, height = np.nanmax(x) - np.nanmin(x), (np.nanmax(y) - np.nanmin(y)) * _stretch(header)
    ratio = float(np.clip(height / width, 0.35, 2.2)) if width else 1.0
    return longest / max(ratio, 1) + 1.7, longest * min(ratio, 1) + 0.8


@dataclass(frozen=True)
class Maps:
    """One variable's maps, at the time that the summary holds."""

    header: Header
    summary: Summary
    variable: VariableSummary

    def draw_field(self, axes: Axes) -> None:
        """The variable, with the stations that reported then."""
        variable, times = self.variable, self.header.times
        is_wind = len(variable.components) > 1
        self._shade(axes, variable.shaded, variable.colours, isolines=not is_wind)
        if is_wind:
            east, north = (self.summary.snapshot[layer.name] for layer in variable.components)
            _arrows(axes, self.header, east, north)
        self._stations(axes)
        when = "" if times is None else f", {time_text(times)[self.summary.drawn]}"
        axes.set_title(f"{'wind' if is_wind else variable.shaded.column}{when}")

    def draw_error(self, axes: Axes) -> None:
        layer = self.variable.errors[0]
        self._shade(axes, layer, "Purples", isolines=False)
        self._stations(axes)
        axes.set_title(layer.attributes["long_name"])

    def draw_residuals(self, axes: Axes) -> None:
        """Each station's mean cross-validated residual."""
        stations = self.variable.by_station().dropna(subset="residual")
        stations = stations.iloc[evenly(len(stations), DRAWN_STATIONS)][::-1]  # the worst on top
        limit = stations["residual"].abs().quantile(0.98) or 1
        dots = axes.scatter(
            *_on_map(self.header, stations),
            c=stations["residual"],
            s=5 * _dot_size(len(stations)),
            cmap="RdBu_r",
            vmin=-limit,
            vmax=limit,
            edgecolors=INK,
            linewidths=0.3 if len(stations) < 1000 else 0,
        )
        _frame(axes, self.header, dots, self.variable.components[0], extend="both")
        axes.set_title("report minus prediction")

    def _shade(self, axes: Axes, layer: Layer, palette: str, isolines: bool) -> None:
        field = self.summary.snapshot[layer.name]
        (x, y), levels = _target_axes(self.header), _levels(field)
        colours = ListedColormap(colormaps[palette](np.linspace(0.04, 0.96, len(levels) - 1)))
        shading: Any
        if self.header.is_grid:
            thin = _thinning(field, DRAWN_CELLS)
            drawn = x[thin], y[thin], np.ma.masked_invalid(field[thin, thin])
            shading = axes.contourf(*drawn, levels=levels, cmap=colours)
            if isolines and drawn[2].count() and np.ma.ptp(drawn[2]):
                _isolines(axes, drawn, levels, rugged="terrain" in self.header.fixed)
        else:
            norm = BoundaryNorm(levels, colours.N, clip=True)
            shading = axes.scatter(x, y, c=field, s=8 * _dot_size(len(x)), cmap=colours, norm=norm)
        _frame(axes, self.header, shading, layer)

    def _stations(self, axes: Axes) -> None:
        header, reports = self.header, self.variable.reports
        now = (reports["slice"] == self.summary.drawn).to_numpy() | (header.times is None)
        shown = reports[now].iloc[evenly(now.sum(), DRAWN_STATIONS)]
        size = _dot_size(len(shown))
        axes.scatter(*_on_map(header, shown), s=size, c=INK, linewidths=0, label="station")
        if len(suspects := reports[now & (self.variable.weights < 1)]):
            style: dict[str, Any] = {"facecolors": "none", "edgecolors": ALARM, "linewidths": 0.9}
            axes.scatter(*_on_map(header, suspects), s=6 * size + 6, label="suspect", **style)
            axes.legend(loc="lower left", frameon=True, fontsize=7, handletextpad=0.1)


def _isolines(axes: Axes, drawn: tuple[Any, ...], levels: Array, rugged: bool) -> None:
    style: dict[str, Any] = {
        "colors": INK,
        "linewidths": 0.45,
        "linestyles": "solid",
        "alpha": 0.75,
    }
    lines = axes.contour(*drawn, levels[:: 2 if rugged else 1], **style)
    if not rugged:  # else labels would bury the map
        axes.clabel(lines, fmt="%g", fontsize=7)


def _levels(field: Array) -> Array:
    values = field[np.isfinite(field)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0, 1)
    if high - low <= 1e-6 * abs(high):
        low, high = (low - 1, high + 1) if low else (0, 1)
    return np.asarray(MaxNLocator(22, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))


def _arrows(axes: Axes, header: Header, east: Array, north: Array) -> None:
    x, y = _target_axes(header)
    if header.is_grid:
        thin = _thinning(east, ARROWS)
        x, y, east, north = x[thin], y[thin], east[thin, thin], north[thin, thin]
    if fastest := np.nan_to_num(np.hypot(east, north)).max():
        axes.quiver(x, y, east, north, color=INK, pivot="mid", scale=ARROWS * fastest, width=0.0035)


def _frame(axes: Axes, header: Header, shading: Any, layer: Layer, **bar: Any) -> None:
    """The coast, the axes and the colour bar."""
    x, y = _target_axes(header)
    if header.is_grid:
        if "terrain" in header.fixed:
            land = header.fixed["terrain"].values
            if np.count_nonzero(land == 0) > 0.01 * land.size:
                thin = _thinning(land, DRAWN_CELLS)
                axes.contour(x[thin], y[thin], land[thin, thin], [0.5], colors=INK, linewidths=0.9)
        axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    axes.set(facecolor=BLANK, aspect=_stretch(header))
    axes.locator_params(nbins=6)
    if header.geographic:
        axes.xaxis.set_major_formatter(FuncFormatter(lambda v, _: _degrees(v, "WE")))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda v, _: _degrees(v, "SN")))
    units = layer.attributes.get("units", "")
    strip = axes.inset_axes((1.03, 0, 0.035, 1))
    axes.figure.colorbar(shading, cax=strip, label=UNIT_SIGNS.get(units, units), **bar)


def _degrees(angle: float, sides: str) -> str:
    angle = round((angle + 180) % 360 - 180, 9)
    return f"{abs(angle):g}°{sides[int(angle > 0)] if angle % 180 else ''}"


def _target_axes(header: Header) -> tuple[Array, Array]:
    x, y = header.x, header.y
    if header.geographic and not header.is_grid:
        x = wrapped(x, longitude_span(x[np.isfinite(x)])[0] - 1e-6)
    return x, y


def _on_map(header: Header, places: Any) -> tuple[Array, Array]:
    x, y = places["x"].to_numpy(), places["y"].to_numpy()
    if header.on_axes:
        return header.on_axes(x, y)
    if header.geographic:
        shown = _target_axes(header)[0]
        x = wrapped(x, (np.nanmin(shown) + np.nanmax(shown)) / 2 - 180)
    return x, y


def _stretch(header: Header) -> float:
    """How much longer a unit of y is than one of x."""
    middle = (np.nanmin(header.y) + np.nanmax(header.y)) / 2
    return 1 / max(math.cos(math.radians(middle)), 0.2) if header.geographic else 1.0


def _thinning(field: Array, most: int) -> slice:
    return slice(None, None, min(math.ceil(max(field.shape) / most), min(field.shape) - 1))


def _dot_size(count: int) -> float:
    return float(np.clip(130 / math.sqrt(max(count, 1)), 0.3, 10))
