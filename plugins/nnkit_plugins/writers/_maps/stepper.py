"""The report's map that steps through a cube's times, in bounded memory and size.

Each time is a small grey picture of where its values lie on the colour scale. The browser smooths
it, colours it with an SVG filter, and lays over it one drawing of the axes, coasts and colour bar.
"""

import io
import math
from typing import Any

import numpy as np
from PIL import Image

from nnkit import pages
from nnkit.contracts.gridded import Header
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.types import Array, Indices
from nnkit.tables import time_text
from nnkit_plugins.writers._maps.compass import is_mirrored
from nnkit_plugins.writers._maps.panels import Maps
from nnkit_plugins.writers._maps.scales import ColourScale

MOST_VALUES = 24_000_000  # over all variables and times, at two bytes in memory and one in the page
MOST_FRAMES = 3000  # over all variables
MOST_CELLS = 120_000  # in one frame
SHADES = 8  # of grey within a band of colour, from which the browser places its edges


class Frames:
    """Each shaded layer, thinned, at evenly spaced times."""

    def __init__(self, header: Header) -> None:
        assert header.times is not None
        layers, times = len(header.maps.styles), len(header.times)
        self.stride = ceil_div(times, max(MOST_FRAMES // layers, 1))
        cells = min(MOST_VALUES // (layers * ceil_div(times, self.stride)), MOST_CELLS)
        share = min(math.sqrt(cells / math.prod(header.map_shape)), 1)
        from_the_top = _evenly(header.y, share)[:: 1 if is_mirrored(header) else -1]
        self.cells = np.ix_(from_the_top, _evenly(header.x, share))
        self.numbers = {
            one.name: n for n, one in enumerate(header.layers) if one.name in header.maps.styles
        }
        #: By layer and time: the least value, the range, and each cell's share of it.
        self.kept: dict[str, dict[int, tuple[float, float, np.ndarray]]] = {
            n: {} for n in self.numbers
        }

    def add(self, start: int, values: np.ndarray) -> None:
        """As `Writer.write`."""
        for name, number in self.numbers.items():
            for time in range(-start % self.stride, values.shape[1], self.stride):
                field = values[number, time][self.cells]
                low, high = np.fmin.reduce(field, None), np.fmax.reduce(field, None)
                shares = (field - low) / (high - low or 1)
                self.kept[name][start + time] = low, high - low, shares.astype(np.float16)

    def stepper(self, maps: Maps) -> dict[str, Any] | None:
        """What the page needs for one variable."""
        kept, times = self.kept[maps.variable.shaded.name], maps.sheet.header.times
        if len(kept) < 2 or times is None:
            return None
        scale = maps.scale(np.array([(low, low + span) for low, span, _ in kept.values()]))
        shades = min(SHADES, 255 // len(scale.colours))
        reports = np.bincount(maps.variable.reports["slice"], minlength=len(times))
        texts = time_text(times)
        fields = (low + span * shares.astype(float) for low, span, shares in kept.values())
        colours = scale.colours[np.minimum(np.arange(256) // shades, len(scale.colours) - 1)]
        return _overlay(maps, scale, self.cells) | {
            "frames": [_picture(maps.sheet.to_the_edge(field), scale, shades) for field in fields],
            "labels": [f"{texts[time]} ({reports[time]:,} reports)" for time in kept],
            "first": int(np.abs(np.array(list(kept)) - maps.summary.drawn).argmin()),
            "stride": self.stride,
            "channels": [" ".join(f"{level:.3f}" for level in part) for part in colours.T[:3]],
        }


def _evenly(axis: Array, share: float) -> Indices:
    """The cells nearest to evenly spaced places, in rising order."""
    order = np.argsort(axis)
    places = np.linspace(axis.min(), axis.max(), max(int(share * len(axis)), 2))
    return order[np.interp(places, axis[order], np.arange(len(axis))).round().astype(np.intp)]


def _picture(field: Array, scale: ColourScale, shades: int) -> str:
    """Grey rises by `shades` through each band. 255 is blank."""
    levels, blank = scale.levels, np.isnan(field)
    below = 0 if scale.dry else 2 * levels[0] - levels[1]
    edges = np.concatenate([[below], levels, [2 * levels[-1] - levels[-2]]])
    position = np.interp(np.where(blank, below, field), edges, np.arange(len(edges)))
    grey = np.minimum(position * shades, shades * len(scale.colours) - 1).astype(np.uint8)
    grey[blank] = 255
    Image.fromarray(grey).save(picture := io.BytesIO(), "png", transparency=255)
    return pages.data_url(picture.getvalue(), "image/png")


def _overlay(maps: Maps, scale: ColourScale, cells: tuple[Indices, ...]) -> dict[str, Any]:
    """A see-through drawing, and the x, y, width and height in it of the map and the frames."""
    sheet = maps.sheet
    x, y = sheet.x, sheet.header.y
    half_x, half_y = np.ptp(x) / (cells[1].size - 1) / 2, np.ptp(y) / (cells[0].size - 1) / 2
    with pages.figure(*sheet.panel_size(6.5)) as figure:
        wide, tall = figure.get_size_inches()
        axes = figure.add_axes((0.85 / wide, 0.4 / tall, 1 - 2.1 / wide, 1 - 0.55 / tall))
        sheet.frame(axes, scale, maps.units, "")
        figure.set_dpi(160)
        figure.set_layout_engine("none")
        figure.savefig(picture := io.BytesIO(), format="png", dpi="figure", transparent=True)
        width, height = figure.bbox.size

    def box(west: float, east: float, south: float, north: float) -> list[float]:
        corners = axes.transData.transform([(west, north), (east, south)])
        (left, bottom), (right, top) = np.sort(corners, axis=0)
        return [round(float(n), 2) for n in (left, height - top, right - left, top - bottom)]

    return {
        "overlay": pages.data_url(picture.getvalue(), "image/png"),
        "size": [int(width), int(height)],
        "map": box(*sheet.view),
        "picture": box(x.min() - half_x, x.max() + half_x, y.min() - half_y, y.max() + half_y),
    }
