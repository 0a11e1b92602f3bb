"""Maps as a picture."""

import math
from functools import partial

import nnkit
from nnkit import pages
from nnkit.contracts.gridded import Summary
from nnkit_plugins.writers._maps.panels import Panel
from nnkit_plugins.writers._maps.series import draw_series
from nnkit_plugins.writers._maps.sheet import MapSheet
from nnkit_plugins.writers._maps.writer import MapWriter

SERIES_HEIGHT = 2.8  # inches


class PngWriter(MapWriter):
    """The maps of each variable that `maps` names; of areas, with their series."""

    def finish(self, summary: Summary) -> None:
        sheet, kinds = MapSheet(self.header), self.header.maps.kinds or ["value", "exceedance"]
        variables = self.maps(sheet, summary)
        panels = [panel for maps in variables for kind in kinds for panel in maps.panels(kind)]
        series: list[Panel] = [
            partial(draw_series, maps) for maps in variables if self.record.has_series
        ]
        self._draw(sheet, panels, series)

    def _draw(self, sheet: MapSheet, panels: list[Panel], series: list[Panel]) -> None:
        count = len(panels)
        width, height = sheet.panel_size(7.5 if count == 1 else 5.5)
        columns = min(count, 3 if height > 0.8 * width and count != 4 else 2)
        columns = max(columns, math.isqrt(count))
        heights = [height] * math.ceil(count / columns) + [SERIES_HEIGHT] * len(series)
        with pages.figure(max(columns * width, 8 if series else 0), sum(heights)) as figure:
            cells = figure.add_gridspec(len(heights), columns, height_ratios=heights)
            for number, draw in enumerate(panels):
                draw(figure.add_subplot(cells[number]))
            for row, draw in enumerate(series, len(heights) - len(series)):
                draw(figure.add_subplot(cells[row, :]))
            if title := self.header.maps.title:
                figure.suptitle(title, fontsize=14, fontweight="bold")
            figure.savefig(self.path, format="png", bbox_inches="tight")


@nnkit.hookimpl
def nnkit_writer() -> type[nnkit.Writer]:
    return PngWriter
