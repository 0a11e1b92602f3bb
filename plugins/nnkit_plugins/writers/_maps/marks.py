"""Stations and wind arrows, over a map's shading."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nnkit.contracts.gridded import VariableSummary
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array
from nnkit_plugins.writers._maps.compass import on_page
from nnkit_plugins.writers._maps.labels import INK, as_numbers, write_labels
from nnkit_plugins.writers._maps.sheet import MapSheet, dot_size, thinning

ALARM = "#e0009c"
DRAWN_STATIONS = 20_000
FEW_STATIONS = 100  # up to which their values are written on the map
ARROWS = 22  # along the longer side


def draw_stations(
    axes: Axes, sheet: MapSheet, variable: VariableSummary, drawn: int, labelled: bool = False
) -> None:
    """Those that reported at the time with this number, and perhaps their values."""
    header = sheet.header
    x, y = sheet.placed(variable.reports)
    now = (variable.reports["slice"] == drawn).to_numpy() | (header.times is None)
    now = np.flatnonzero(now & sheet.shows(x, y))
    shown, size = now[evenly(len(now), DRAWN_STATIONS)], dot_size(len(now))
    faint = 0.55 if len(now) > 1000 else 1
    axes.scatter(x[shown], y[shown], s=size, c=INK, alpha=faint, lw=0, label="station", zorder=6)
    if len(suspects := now[variable.weights[now] < 1]):
        style: dict[str, Any] = {"facecolors": "none", "edgecolors": ALARM, "linewidths": 0.9}
        axes.scatter(x[suspects], y[suspects], s=6 * size + 6, label="suspect", zorder=6, **style)
        axes.legend(loc="lower left", frameon=True, fontsize=7, handletextpad=0.1).set_zorder(9)
    wanted = header.maps.station_values
    if labelled and (header.is_grid and len(now) <= FEW_STATIONS if wanted is None else wanted):
        trusted = shown[variable.weights[shown] > 0]
        values = variable.values[trusted]
        values = np.linalg.norm(values, axis=1) if values.shape[1] > 1 else values[:, 0]
        order = np.argsort(-np.abs(values - values.sum() / max(len(values), 1)), kind="stable")
        texts = as_numbers(values[order])  # the extremes first
        write_labels(
            axes,
            np.column_stack([x, y])[trusted[order]],
            texts,
            sheet.points_per_unit(axes),
            raised=True,
        )


def draw_arrows(axes: Axes, sheet: MapSheet, east: Array, north: Array) -> None:
    x, y, thin = sheet.x, sheet.header.y, slice(None)
    if sheet.header.is_grid:
        thin = thinning(east.shape, ARROWS)
        (x, y), east, north = np.meshgrid(x[thin], y[thin]), east[thin, thin], north[thin, thin]
    if fastest := np.nan_to_num(np.hypot(east, north)).max():
        style: dict[str, Any] = {"color": INK, "pivot": "mid", "width": 0.0035, "zorder": 5}
        arrows = on_page(sheet.header, x, y, thin, east, north)
        axes.quiver(x, y, *arrows, scale=ARROWS * fastest, **style)
