"""The levels at which a map changes colour, and the colours between them."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import (
    LinearSegmentedColormap,
    is_color_like,
    to_rgba,
    to_rgba_array,
)
from matplotlib.ticker import MaxNLocator

import nnkit
from nnkit.contracts.gridded import MapStyle
from nnkit.errors import suggestion
from nnkit.numerics.types import Array

DRY = "#fdf3df"
LEAST_RAIN = 0.1  # less counts as dry, unless the reports are finer
MOST_BANDS = 22
#: Round numbers that grow by steps of about a half, for amounts, which are mostly small.
LADDER = [1, 1.5, 2, 3, 4, 5, 7.5]


@dataclass(frozen=True)
class ColourScale:
    levels: Array
    #: (levels + 1, 4): below the first level, from each level up to the next, and from the last.
    colours: Array
    #: Which of the two open bands are shown.
    extend: Literal["neither", "min", "max", "both"] = "neither"
    #: Whether the lowest of them is no rain.
    dry: bool = False

    @classmethod
    def between(cls, levels: Array, colours: list[str]) -> Self:
        return cls(levels, _padded(_ramp(colours, len(levels) - 1)))

    @classmethod
    def plain(cls, values: Array, palette: str, most: int) -> Self:
        """Even levels that span the values."""
        return cls.between(_even_levels(*_span(values), most), [palette])

    @classmethod
    def of(cls, style: MapStyle, values: Array, reports: Array) -> Self:
        """For these values of a variable: as the user fixed it, or else as suits them."""
        low, high = _span(values)
        wet = _least_wet(reports) if style.may_be_dry else None
        if style.levels:
            return cls._fixed(style, wet)
        if wet is None or low >= wet:
            return cls.between(_even_levels(low, high, MOST_BANDS), style.colours)
        levels = _amount_levels(wet, high)
        return cls(levels, _padded(_ramp(style.colours, len(levels) - 1, 0.14), DRY), "min", True)

    @classmethod
    def _fixed(cls, style: MapStyle, wet: float | None) -> Self:
        """It does not depend on the values, so that one day's map compares with another's."""
        levels, names = np.array(style.levels), style.colours
        if len(names) == len(levels) + 1:
            return cls(levels, to_rgba_array(names), "both")
        if len(names) > 1 and len(names) in (len(levels) - 1, len(levels)):
            colours = _padded(to_rgba_array(names), DRY if wet and levels[0] > 0 else None)
            return cls(levels, colours[: len(levels) + 1], "both")
        if wet is None:
            return cls(levels, _ramp(names, len(levels) + 1), "both")
        if not 0 < levels[0] <= LEAST_RAIN and levels[-1] > wet:
            levels = np.append(wet, levels[levels > wet])
        return cls(levels, _padded(_ramp(names, len(levels), 0.14), DRY)[:-1], "both", True)

    def bands(self, values: Array) -> np.ndarray:
        """The row of `colours` for each value."""
        return np.searchsorted(self.levels, values, side="right")


def check_colours(names: list[str]) -> None:
    if len(names) == 1 and names[0] not in colormaps:
        hint = suggestion(names[0], colormaps)
        raise nnkit.InputError(f"{names[0]!r} is not a colour map. {hint}", setting="colours")
    if len(names) > 1 and (wrong := [name for name in names if not is_color_like(name)]):
        problem = f"{wrong[0]!r} is not a colour: give a name such as 'navy', or '#1f5f99'"
        raise nnkit.InputError(problem, setting="colours")


def _ramp(names: list[str], count: int, palest: float = 0.04) -> Array:
    """From a colour map's name, or running through the colours that are named."""
    if len(names) == 1:
        return colormaps[names[0]](np.linspace(palest, 0.96, count))
    return LinearSegmentedColormap.from_list("", names)(np.linspace(0, 1, count))


def _padded(colours: Array, below: str | None = None) -> Array:
    return np.vstack([to_rgba(below) if below else colours[0], colours, colours[-1]])


def _span(values: Array) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    return (float(known.min()), float(known.max())) if known.size else (0, 1)


def _even_levels(low: float, high: float, most: int) -> Array:
    if high - low <= 1e-6 * abs(high):
        margin = min(abs(low), 1)  # so that no amount's scale runs below zero
        low, high = (low - margin, high + margin) if low else (0, 1)
    return np.asarray(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))


def _least_wet(reports: Array) -> float:
    wet = reports[reports > 0]
    finest = float(np.quantile(wet, 0.05)) if wet.size else LEAST_RAIN
    return min(10.0 ** math.floor(math.log10(finest) + 1e-9), LEAST_RAIN)


def _amount_levels(wet: float, high: float) -> Array:
    """Fine over the top twentyfold of the range, and coarse below."""
    high = max(high, 10 * wet)
    powers = 10.0 ** np.arange(round(math.log10(wet)), math.log10(high) + 2)
    ladder = np.array([float(f"{step:.2g}") for step in np.outer(powers, LADDER).ravel()])
    steps = np.tile(LADDER, len(powers))
    kept = (ladder >= max(high / 12, 10 * wet)) | (
        np.isin(steps, [1, 2, 5]) & (ladder >= high / 300)
    )
    levels = np.union1d(ladder[kept], ladder[0])
    return levels[: np.searchsorted(levels, high) + 1]
