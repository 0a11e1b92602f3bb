"""The report's chart of forecasts against time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from nnkit.experiment.results.charts import Entry
from nnkit.numerics.types import Indices

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ORIGINS = 500
LEAST_HISTORY = 60


def caption(entry: Entry, data: dict[str, Any]) -> str:
    """What `draw` shows."""
    text = f"Forecasts of {data['targets'][0]} against time"
    if len(shown := _shown(entry)) < len(entry.observed):
        text += f", from the first {len(shown):,} origins of one series"
    return text + (". Each chain starts at a dot." if data["steps"] > 1 else ".")


def forecasts(
    figure: Figure, entries: list[Entry], baseline: Entry | None, data: dict[str, Any]
) -> None:
    """A panel for each model: the first target's history, its test values and the forecasts."""
    margins = {"left": 0.08, "right": 0.98, "hspace": 0.3}
    margins |= {"bottom": 0.35 / figure.get_figheight(), "top": 1 - 0.25 / figure.get_figheight()}
    panels = figure.subplots(len(entries), sharex=True, squeeze=False, gridspec_kw=margins)[:, 0]
    targets = len(data["targets"])
    for axes, entry in zip(panels, entries, strict=True):
        _observations(axes, entry, targets)
        if baseline:
            _forecasts(axes, baseline, targets, linestyle=":", label=baseline.name)
        _forecasts(axes, entry, targets, label="forecast")
        axes.set_title(entry.name[:80], fontsize=9, loc="left")
        axes.set_ylabel(data["targets"][0][:20])
    panels[0].legend(
        fontsize=8, ncols=3, loc="lower right", bbox_to_anchor=(1, 0.96), frameon=False
    )


def _shown(entry: Entry) -> Indices:
    """The first tested series' earliest forecasts, in order of time."""
    series = entry.pooled("series")
    rows = np.flatnonzero(series == series[0])
    return rows[np.unique(entry.pooled("spans")[rows, 0], return_index=True)[1]][:MOST_ORIGINS]


def _observations(axes: Axes, entry: Entry, targets: int) -> None:
    shown = _shown(entry)
    past = slice(-max(len(shown), LEAST_HISTORY), None)
    times = np.append(entry.array("history_times")[past], entry.pooled("step_times")[shown])
    values = np.append(entry.array("history")[past], entry.observed[shown, ::targets])
    times, firsts = np.unique(times, return_index=True)
    axes.plot(times, values[firsts], color="black", linewidth=0.9, label="observed")


def _forecasts(axes: Axes, entry: Entry, targets: int, label: str, **style: Any) -> None:
    """One line through forecasts of one step; or else chains, each from where the last ended."""
    shown = _shown(entry)
    times, values = entry.pooled("step_times")[shown], entry.predicted[shown, ::targets]
    style |= {"color": entry.colour, "linewidth": 1.3}
    if times.shape[1] == 1:
        lines = axes.plot(times, values, **style)
    else:
        spans = entry.pooled("spans")[shown]
        chosen = np.unique((spans[:, 0] - spans[0, 0]) // np.ptp(spans[0]), return_index=True)[1]
        lines = axes.plot(times[chosen].T, values[chosen].T, marker=".", markevery=[0], **style)
    lines[0].set_label(label)
