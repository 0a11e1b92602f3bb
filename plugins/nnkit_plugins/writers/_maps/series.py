"""The chart of areas' means through time."""

import numpy as np
from matplotlib.axes import Axes

from nnkit_plugins.writers._maps.labels import shortened
from nnkit_plugins.writers._maps.margins import UNIT_SIGNS
from nnkit_plugins.writers._maps.panels import Maps


def draw_series(maps: Maps, axes: Axes) -> None:
    """The means of the first few areas through time."""
    header, layer, series = maps.sheet.header, maps.variable.shaded, maps.record.series
    assert header.points is not None and header.times is not None
    means, names = series[layer.name], header.points["area"]
    lines = axes.plot(header.times, means, lw=1.1, marker="o" if len(means) < 40 else "", ms=2.5)
    title = f"mean {layer.column}"
    if len(lines) <= 5:
        title += ", with one standard error"
        for line, mean, spread in zip(lines, means.T, series[maps.error.name].T, strict=True):
            low = (mean - spread).clip(0 if maps.style.may_be_dry else -np.inf)
            axes.fill_between(
                header.times, low, mean + spread, color=line.get_color(), alpha=0.2, lw=0
            )
    if len(lines) < len(names):
        title += f" in the first {len(lines)} of {len(names):,} areas"
    # A legend hides names that begin with an underscore.
    shown = [f"\u200b{shortened(name)}" for name in names[: len(lines)]]
    axes.legend(lines, shown, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    axes.set(title=title, ylabel=UNIT_SIGNS.get(maps.units, maps.units))
    axes.grid(alpha=0.3)
