"""Numbers and names on a map, none on top of another."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from nnkit.numerics.types import Array

INK = "#22282e"
FONT_SIZE = 7.0
MOST_LABELS = 400
LONGEST_NAME = 24


def as_numbers(values: Array) -> list[str]:
    """With the decimals that their range calls for."""
    known = values[np.isfinite(values)]
    span = (np.ptp(known) or np.abs(known).max()) if known.size else 0
    decimals = max(2 - math.floor(math.log10(span or 1)), 0)
    return ["" if np.isnan(value) else f"{round(value, decimals) + 0.0:.7g}" for value in values]


def shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


def write_labels(
    axes: Axes, places: Array, texts: Sequence[str], points_per_unit: Array, raised: bool
) -> None:
    """At or just above the places. Of two that would overlap, the earlier stays."""
    taken = np.empty((0, 4))
    halo = [withStroke(linewidth=1.8, foreground="white", alpha=0.85)]
    for place, text in zip(places, texts, strict=True):
        lines = text.split("\n")
        half = FONT_SIZE * np.array([0.33 * max(map(len, lines)), 0.6 * len(lines)])
        centre = place * points_per_unit
        if not text or (np.abs(taken[:, :2] - centre) < taken[:, 2:] + half).all(axis=1).any():
            continue
        axes.annotate(
            text,
            tuple(place),
            (0, 2.5 if raised else 0),
            textcoords="offset points",
            ha="center",
            va="bottom" if raised else "center",
            fontsize=FONT_SIZE,
            color=INK,
            path_effects=halo,
            zorder=8,
            in_layout=False,
        )
        if len(taken := np.vstack([taken, [*centre, *half]])) == MOST_LABELS:
            return
