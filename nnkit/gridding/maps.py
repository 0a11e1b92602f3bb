"""Draws fields on maps."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nnkit.gridding.geometry import longitude_span, wrapped
from nnkit.gridding.layers import Layer, layers_of
from nnkit.gridding.outcome import Outcome
from nnkit.gridding.plan import Plan
from nnkit.gridding.scores import Scores
from nnkit.gridding.targets import Grid
from nnkit.gridding.times import time_text
from nnkit.numerics.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = {
    "generic": "Spectral_r",
    "temperature": "RdYlBu_r",
    "pressure": "Spectral_r",
    "rain": "YlGnBu",
    "humidity": "BrBG",
    "wind": "YlOrRd",
    "speed": "YlOrRd",
    "amount": "YlGnBu",
}
UNIT_SIGNS = {"degC": "°C", "degF": "°F", "m s-1": "m/s", "km h-1": "km/h", "1": ""}
INK, BLANK, ALARM = "#22282e", "#e9ecef", "#e0009c"
DRAWN_CELLS = 700  # along a side: a picture shows no more
DRAWN_STATIONS = 20_000
ARROWS = 22  # along the longer side


def panel_size(plan: Plan, longest: float) -> tuple[float, float]:
    """Inches for one map with its colour bar, in the shape of the region."""
    x, y = _target_axes(plan)
    width, height = np.nanmax(x) - np.nanmin(x), (np.nanmax(y) - np.nanmin(y)) * _stretch(plan)
    ratio = float(np.clip(height / width, 0.35, 2.2)) if width else 1.0
    return longest / max(ratio, 1) + 1.7, longest * min(ratio, 1) + 0.8


def draw_field(axes: Axes, outcome: Outcome, scores: Scores) -> None:
    """The variable at the drawn time, with the stations that reported then."""
    variable, plan = scores.series.variable, outcome.plan
    layers = layers_of(variable)
    layer = layers[-2] if variable.kind == "wind" else layers[0]
    _shade(axes, outcome, layer, COLOURS[variable.kind], isolines=variable.kind != "wind")
    if variable.kind == "wind":
        _arrows(axes, plan, *(outcome.snapshot[component.name] for component in layers[:2]))
    _stations(axes, outcome, scores)
    when = "" if plan.times is None else f", {time_text(plan.times)[outcome.drawn]}"
    axes.set_title(f"{'wind' if variable.kind == 'wind' else layer.column}{when}")


def draw_error(axes: Axes, outcome: Outcome, scores: Scores) -> None:
    layer = layers_of(scores.series.variable)[scores.series.values.shape[1]]
    _shade(axes, outcome, layer, "Purples", isolines=False)
    _stations(axes, outcome, scores)
    axes.set_title(layer.attributes["long_name"])


def draw_residuals(axes: Axes, outcome: Outcome, scores: Scores) -> None:
    """Each station's mean cross-validated residual."""
    stations = scores.by_station(outcome.plan.observations.sites).dropna(subset="residual")
    stations = stations.iloc[:: -math.ceil(len(stations) / DRAWN_STATIONS) or 1]
    limit = stations["residual"].abs().quantile(0.98) or 1
    dots = axes.scatter(
        *_on_map(outcome.plan, stations),
        c=stations["residual"],
        s=5 * _dot_size(len(stations)),
        cmap="RdBu_r",
        vmin=-limit,
        vmax=limit,
        edgecolors=INK,
        linewidths=0.3 * (len(stations) < 1000),
    )
    _frame(axes, outcome.plan, dots, layers_of(scores.series.variable)[0], extend="both")
    axes.set_title("report minus prediction")


def _shade(axes: Axes, outcome: Outcome, layer: Layer, palette: str, isolines: bool) -> None:
    plan, field = outcome.plan, outcome.snapshot[layer.name]
    (x, y), levels = _target_axes(plan), _levels(field)
    colours = ListedColormap(colormaps[palette](np.linspace(0.04, 0.96, len(levels) - 1)))
    rugged = plan.coverage.elevation is not None
    shading: Any
    if isinstance(plan.targets, Grid):
        thin = _thinning(field, DRAWN_CELLS)
        drawn = x[thin], y[thin], np.ma.masked_invalid(field[thin, thin])
        shading = axes.contourf(*drawn, levels=levels, cmap=colours)
        if isolines and drawn[2].count() and np.ma.ptp(drawn[2]):
            lines = axes.contour(
                *drawn,
                levels[:: 2 if rugged else 1],
                colors=INK,
                linewidths=0.45,
                linestyles="solid",
                alpha=0.75,
            )
            if not rugged:  # else labels would bury the map
                axes.clabel(lines, fmt="%g", fontsize=7)
    else:
        norm = BoundaryNorm(levels, colours.N, clip=True)
        shading = axes.scatter(x, y, c=field, s=8 * _dot_size(len(x)), cmap=colours, norm=norm)
    _frame(axes, plan, shading, layer)


def _levels(field: Array) -> Array:
    values = field[np.isfinite(field)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0, 1)
    if high - low <= 1e-6 * abs(high):
        low, high = (low - 1, high + 1) if low else (0, 1)
    return np.asarray(MaxNLocator(22, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))


def _arrows(axes: Axes, plan: Plan, east: Array, north: Array) -> None:
    x, y = _target_axes(plan)
    if isinstance(plan.targets, Grid):
        thin = _thinning(east, ARROWS)
        x, y, east, north = x[thin], y[thin], east[thin, thin], north[thin, thin]
    if fastest := np.nan_to_num(np.hypot(east, north)).max():
        axes.quiver(x, y, east, north, color=INK, pivot="mid", scale=ARROWS * fastest, width=0.0035)


def _stations(axes: Axes, outcome: Outcome, scores: Scores) -> None:
    rows = scores.series.rows
    now = (rows["slice"] == outcome.drawn).to_numpy() | (outcome.plan.times is None)
    shown = rows[now].iloc[:: math.ceil(now.sum() / DRAWN_STATIONS) or 1]
    size = _dot_size(len(shown))
    axes.scatter(*_on_map(outcome.plan, shown), s=size, c=INK, linewidths=0, label="station")
    if len(suspects := rows[now & (scores.weights < 1)]):
        style: dict[str, Any] = {"facecolors": "none", "edgecolors": ALARM, "linewidths": 0.9}
        axes.scatter(*_on_map(outcome.plan, suspects), s=6 * size + 6, label="suspect", **style)
        axes.legend(loc="lower left", frameon=True, fontsize=7, handletextpad=0.1)


def _frame(axes: Axes, plan: Plan, shading: Any, layer: Layer, **bar: Any) -> None:
    """The coast, the axes and the colour bar."""
    x, y = _target_axes(plan)
    if isinstance(plan.targets, Grid):
        if plan.coverage.elevation is not None:
            land = plan.coverage.elevation.reshape(plan.targets.shape)
            if np.count_nonzero(land == 0) > 0.01 * land.size:
                thin = _thinning(land, DRAWN_CELLS)
                axes.contour(x[thin], y[thin], land[thin, thin], [0.5], colors=INK, linewidths=0.9)
        axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    axes.set(facecolor=BLANK, aspect=_stretch(plan))
    axes.locator_params(nbins=6)
    if plan.space.geographic:
        axes.xaxis.set_major_formatter(FuncFormatter(lambda v, _: _degrees(v, "WE")))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda v, _: _degrees(v, "SN")))
    units = layer.attributes.get("units", "")
    strip = axes.inset_axes((1.03, 0, 0.035, 1))
    axes.figure.colorbar(shading, cax=strip, label=UNIT_SIGNS.get(units, units), **bar)


def _degrees(angle: float, sides: str) -> str:
    angle = round((angle + 180) % 360 - 180, 9)
    return f"{abs(angle):g}°{sides[int(angle > 0)] if angle % 180 else ''}"


def _target_axes(plan: Plan) -> tuple[Array, Array]:
    x, y = plan.targets.x, plan.targets.y
    if plan.space.geographic and not isinstance(plan.targets, Grid):
        x = wrapped(x, longitude_span(x[np.isfinite(x)])[0] - 1e-6)
    return x, y


def _on_map(plan: Plan, places: Any) -> tuple[Array, Array]:
    x, y = places["x"].to_numpy(), places["y"].to_numpy()
    if plan.space.geographic:
        shown = _target_axes(plan)[0]
        x = wrapped(x, (np.nanmin(shown) + np.nanmax(shown)) / 2 - 180)
    return x, y


def _stretch(plan: Plan) -> float:
    """How much longer a unit of y is than one of x."""
    middle = (np.nanmin(plan.targets.y) + np.nanmax(plan.targets.y)) / 2
    return 1 / max(math.cos(math.radians(middle)), 0.2) if plan.space.geographic else 1.0


def _thinning(field: Array, most: int) -> slice:
    return slice(None, None, min(math.ceil(max(field.shape) / most), min(field.shape) - 1))


def _dot_size(count: int) -> float:
    return float(np.clip(130 / math.sqrt(max(count, 1)), 0.3, 10))
