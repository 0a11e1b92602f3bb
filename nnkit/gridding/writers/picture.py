"""A PNG with a map of each variable."""

import math
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from nnkit import pages
from nnkit.gridding import maps
from nnkit.gridding.outcome import Outcome
from nnkit.gridding.plan import Plan
from nnkit.gridding.writers import Writer


def opened(path: Path, plan: Plan) -> nullcontext[Writer]:
    return nullcontext(Picture(path))


@dataclass
class Picture(Writer):
    path: Path

    def finish(self, outcome: Outcome) -> None:
        count = len(outcome.scores)
        width, height = maps.panel_size(outcome.plan, 7.5 if count == 1 else 5.5)
        columns = min(count, 3 if height > 0.8 * width and count != 4 else 2)
        rows = math.ceil(count / columns)
        with pages.figure(columns * width, rows * height) as figure:
            for number, scores in enumerate(outcome.scores, 1):
                maps.draw_field(figure.add_subplot(rows, columns, number), outcome, scores)
            figure.savefig(self.path, format="png", bbox_inches="tight")
