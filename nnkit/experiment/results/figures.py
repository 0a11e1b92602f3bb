"""Draws each chart once: for the report, and as files for a paper."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nnkit import pages
from nnkit.files import atomic_write

FOLDER = "figures"
#: TrueType in PDF, since publishers refuse Type 3 fonts; and text that stays text in SVG.
FOR_PRINT: dict[Any, Any] = {"pdf.fonttype": 42, "svg.fonttype": "none", "savefig.dpi": 300}


@dataclass(frozen=True)
class Chart:
    """A chart that is yet to be drawn."""

    size: tuple[float, float]  # in inches
    draw: Callable[..., None]  # of a figure and the arguments
    arguments: tuple[Any, ...]


@dataclass
class Gallery:
    """Where the figures of a run go, and in which formats."""

    folder: Path
    formats: Sequence[str]
    names: set[str] = field(default_factory=set)

    def add(self, subject: str, chart: Chart) -> str:
        """Write the chart's files, and give it as the `src` of an <img>."""
        from matplotlib import rc_context

        with pages.figure(*chart.size) as figure:
            figure.set_layout_engine("none")  # fitting margins to text would take most of the time
            chart.draw(figure, *chart.arguments)
            name = self._new_name(f"{subject[:80]} {chart.draw.__name__}")
            for suffix in self.formats:
                with rc_context(FOR_PRINT):
                    figure.savefig(content := io.BytesIO(), format=suffix, bbox_inches="tight")
                self.folder.mkdir(exist_ok=True)
                with atomic_write(self.folder / f"{name}.{suffix}") as scratch:
                    scratch.write_bytes(content.getvalue())
            return pages.embedded(figure)

    def _new_name(self, title: str) -> str:
        name = stem = (
            "-".join(re.findall(r"[^\W_]+", title.lower())).encode()[-150:].decode(errors="ignore")
        )
        if name in self.names:
            name = f"{stem}-{sum(taken.startswith(stem) for taken in self.names) + 1}"
        self.names.add(name)
        return name
