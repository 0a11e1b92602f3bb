"""What lies around a map: the labels of its axes, and its colour bar."""

import math

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.ticker import FuncFormatter

from nnkit.contracts.gridded import Header
from nnkit_plugins.writers._maps.scales import ColourScale

UNIT_SIGNS = {"degC": "°C", "degF": "°F", "m s-1": "m/s", "km h-1": "km/h", "1": ""}


def label_axes(axes: Axes, header: Header, narrow: bool) -> None:
    axes.spines[:].set_zorder(9)
    axes.locator_params("x", nbins=4 if narrow else 6)
    axes.locator_params("y", nbins=6)
    if header.geographic:
        axes.xaxis.set_major_formatter(FuncFormatter(lambda v, _: _degrees(v, "WE")))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda v, _: _degrees(v, "SN")))
    elif header.coordinates["x"].attributes.get("units") == "m":
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FuncFormatter(lambda v, _: f"{v / 1000:.8g} km"))


def colour_bar(axes: Axes, scale: ColourScale, units: str) -> None:
    below, *between, above = scale.colours
    colours = ListedColormap(between).with_extremes(under=below, over=above)
    shown = ScalarMappable(BoundaryNorm(scale.levels, len(between)), colours)
    strip = axes.inset_axes((1.03, 0, 0.035, 1))
    ticks, most = scale.levels, 13 if scale.extend == "neither" else 21
    if len(ticks) > most:  # every other one, and of even levels the rounder half
        ticks = ticks[round(ticks[0] / (ticks[1] - ticks[0])) % 2 :: math.ceil(len(ticks) / most)]
    label = UNIT_SIGNS.get(units, units)
    axes.figure.colorbar(shown, strip, label=label, extend=scale.extend, ticks=ticks, format="%.7g")
    if scale.dry:
        strip.annotate("dry", (1, -0.035), (7, 0), "axes fraction", "offset points", va="center")


def _degrees(angle: float, sides: str) -> str:
    angle = round((angle + 180) % 360 - 180, 9)
    return f"{abs(angle):g}°{sides[int(angle > 0)] if angle % 180 else ''}"
