"""Maps as a picture."""

import math

import nnkit
from nnkit import pages
from nnkit.contracts.gridded import Summary
from nnkit_plugins.writers._maps import Maps, panel_size


class PngWriter(nnkit.Writer):
    """A map of each variable; of a cube, at the last well-observed time or at `map_time`."""

    def finish(self, summary: Summary) -> None:
        count = len(summary.variables)
        width, height = panel_size(self.header, 7.5 if count == 1 else 5.5)
        columns = min(count, 3 if height > 0.8 * width and count != 4 else 2)
        rows = math.ceil(count / columns)
        with pages.figure(columns * width, rows * height) as figure:
            for number, variable in enumerate(summary.variables, 1):
                axes = figure.add_subplot(rows, columns, number)
                Maps(self.header, summary, variable).draw_field(axes)
            figure.savefig(self.path, format="png", bbox_inches="tight")


@nnkit.hookimpl
def nnkit_writer() -> type[nnkit.Writer]:
    return PngWriter
