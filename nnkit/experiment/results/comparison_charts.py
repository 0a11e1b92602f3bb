"""Charts that compare models over data sets, stations or times."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nnkit.experiment.results.charts import add_legend, beside_legend, shortened
from nnkit.experiment.results.friedman import FriedmanTest
from nnkit.numerics.statistics import ceil_div, evenly

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_NAMED = 30  # stations along an axis
BAR_GAP = 0.4  # between the bars of a critical-difference diagram, in lines of text


def diagram_size(test: FriedmanTest) -> tuple[float, float]:
    """The size in inches of its critical-difference diagram."""
    return 7.0, 0.22 * (_depth(test) + 3)


def critical_difference(figure: Figure, test: FriedmanTest) -> None:
    """Each model hangs from its mean rank, and bars join those that cannot be told apart."""
    ranks, count = test.mean_ranks, len(test.mean_ranks)
    axes = figure.add_axes((0.25, 0, 0.5, 1 - 3 / (_depth(test) + 3)))
    axes.set(xlim=(1, count), ylim=(_depth(test), 0), yticks=[])
    axes.set_xticks(np.arange(1, count + 1)[evenly(count, 15)])
    axes.xaxis.tick_top()
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    ink: dict[str, Any] = {"color": "black", "clip_on": False}
    margin, top = 0.04 * (count - 1), _depth(test) - ceil_div(count, 2) + 0.5
    for number, (model, rank) in enumerate(ranks.items()):
        is_left = number < count / 2
        x, y = (1 - margin, top + number) if is_left else (count + margin, top + count - 1 - number)
        axes.plot([rank, rank, x], [0, y, y], linewidth=0.7, **ink)
        label = f" {shortened(str(model))} ({rank:.2f}) "
        axes.text(x, y, label, ha="right" if is_left else "left", va="center")
    for row, group in enumerate(test.groups, 1):
        axes.plot(ranks.iloc[list(group)], [BAR_GAP * row] * 2, linewidth=3, **ink)
    end = min(1 + test.critical_difference, count + margin)
    axes.plot(
        [1, end], [-1.7, -1.7], "|-", markevery=[0] if end > count else None, linewidth=1, **ink
    )
    axes.text(1, -2.1, f"critical difference {test.critical_difference:.2f}", va="bottom")


def score_by_time(figure: Figure, scores: pd.DataFrame, colours: dict[str, str]) -> None:
    [axes], handles = beside_legend(figure, 1), {}
    for model, colour in colours.items():
        rows = scores[scores["model"] == model]
        style = ".-" if len(rows) < 60 else "-"
        (handles[model],) = axes.plot(rows["time"], rows["score"], style, color=colour, linewidth=1)
    axes.set(ylabel=scores["metric"].iloc[0])
    add_legend(figure, handles)


def score_by_station(figure: Figure, scores: pd.DataFrame, colours: dict[str, str]) -> None:
    """The stations are in order of the first model's score."""
    [axes], handles = beside_legend(figure, 1), {}
    table = scores.pivot(index="station", columns="model", values="score")
    table = table.sort_values(next(iter(colours)))
    for order, (model, colour) in enumerate(colours.items()):
        layer = len(colours) + 2 - order
        (handles[model],) = axes.plot(
            table[model].to_numpy(), ".", color=colour, ms=4, zorder=layer
        )
    if len(table) <= MOST_NAMED:
        axes.set_xticks(
            range(len(table)), [shortened(name, 12) for name in table.index], rotation=90
        )
    axes.set(xlabel="stations", ylabel=scores["metric"].iloc[0])
    add_legend(figure, handles)


def _depth(test: FriedmanTest) -> float:
    """Below the axis, in lines of text."""
    return BAR_GAP * (len(test.groups) + 1) + ceil_div(len(test.mean_ranks), 2)
