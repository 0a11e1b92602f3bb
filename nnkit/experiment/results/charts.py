"""The report's charts. Each draws on the figure that it is given."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nnkit.experiment.config.metrics import confusion
from nnkit.numerics.statistics import ceil_div, evenly

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PANELS_ACROSS = 4
MOST_POINTS = 3000
MOST_CLASSES = 30
MOST_LINES = 10
LEGEND_START = 0.7  # of the figure's width
MARKERS = "osD^v<>PX*"
DASHES = (":", "--", "-.")  # for the baselines, which are all grey


@dataclass(frozen=True)
class Entry:
    """One model's results on one data set."""

    name: str
    colour: str
    observed: np.ndarray
    predicted: np.ndarray
    array: Callable[[str], Any]  # an array from its first trial, or None
    pooled: Callable[[str], Any]  # an array from all of its trials, joined


def error_against_time(figure: Figure, ranking: pd.DataFrame, colours: dict[str, str]) -> None:
    [axes] = beside_legend(figure, 1)
    timed = ranking[ranking["fit_seconds"] > 0]
    seconds = timed["fit_seconds"] + timed["predict_seconds"]
    handles: dict[str, Any] = {}
    for family, rows in timed.groupby("family", sort=False):
        marker = MARKERS[list(colours).index(family) % len(MARKERS)]
        style: dict[str, Any] = {"color": colours[family], "marker": marker}
        handles[family] = axes.scatter(seconds[rows.index], rows["mean"], **style)
        # A logarithmic axis has no zero, so an interval that reaches it runs off the chart.
        axes.vlines(seconds[rows.index], rows["low"], rows["high"], colours[family], alpha=0.5)
    for row, dash in zip(ranking[ranking["fit_seconds"] == 0].itertuples(), cycle(DASHES)):
        handles[row.model] = axes.axhline(row.mean, color="grey", linestyle=dash)
    axes.set(xlabel="seconds to fit and predict", ylabel=ranking["metric"].iloc[0])
    _scale(axes, "x", seconds)
    _scale(axes, "y", ranking["mean"])
    add_legend(figure, handles)


def sweep(figure: Figure, results: pd.DataFrame, parameter: str) -> None:
    """The score and the time to fit against the column "value", with a line for each "line"."""
    numeric = results["value"].dtype.kind in "if"
    codes, values = pd.factorize(results["value"])
    results = results.assign(across=results["value"] if numeric else codes).sort_values("across")
    lines = list(zip(MARKERS, results.groupby("line", sort=True, observed=True), strict=False))
    labels = {"mean": results["metric"].iloc[0], "fit_seconds": "seconds to fit"}
    handles = {}
    for axes, column in zip(beside_legend(figure, 2), labels, strict=True):
        shown = results[column].where((results[column] > 0) | (column == "mean"))
        for marker, (name, rows) in lines:
            (handles[name],) = axes.plot(rows["across"], shown[rows.index], marker=marker, ms=4)
        if numeric:
            _scale(axes, "x", values)
        else:
            ticks = np.arange(len(values))[evenly(len(values), MOST_LINES)]
            axes.set_xticks(
                ticks, [shortened(str(v), 20) for v in values[ticks]], rotation=20, ha="right"
            )
        axes.set(xlabel=parameter, ylabel=labels[column])
        _scale(axes, "y", shown)
    add_legend(figure, handles)


def convergence(figure: Figure, entries: list[Entry]) -> None:
    for axes, entry in _panels(figure, entries):
        curve = entry.array("loss_curve")
        axes.plot(np.arange(1, len(curve) + 1), curve, color=entry.colour)
        axes.set(xlabel="iteration", ylabel="loss")
        _scale(axes, "y", curve)


def error_by_step(figure: Figure, entries: list[Entry], targets: int) -> None:
    [axes], handles = beside_legend(figure, 1), {}
    dashes = cycle(DASHES)
    for entry in entries:
        style = "." + (next(dashes) if entry.colour == "grey" else "-")
        errors = (entry.observed - entry.predicted).reshape(len(entry.observed), -1, targets)
        rmse = np.sqrt((errors**2).mean(axis=(0, 2)))
        (handles[entry.name],) = axes.plot(
            np.arange(len(rmse)) + 1, rmse, style, color=entry.colour
        )
    axes.set(xlabel="forecast step", ylabel="rmse")
    axes.locator_params("x", integer=True)
    _scale(axes, "y", np.concatenate([line.get_ydata() for line in handles.values()]))
    add_legend(figure, handles)


def predicted_against_observed(figure: Figure, entries: list[Entry]) -> None:
    for axes, entry in _panels(figure, entries):
        shown = evenly(len(entry.observed), MOST_POINTS)
        observed, predicted = entry.observed[shown, 0], entry.predicted[shown, 0]
        axes.plot(observed, predicted, ".", color=entry.colour, markersize=3, alpha=0.6)
        axes.axline((observed[0], observed[0]), slope=1, color="grey", linewidth=0.7)
        axes.set(xlabel="observed", ylabel="predicted")


def confusion_matrices(figure: Figure, entries: list[Entry]) -> None:
    """They share their classes, which are named at the outer edges."""
    every = np.unique(np.concatenate([entry.predicted for entry in entries]))
    for number, (axes, entry) in enumerate(_panels(figure, entries)):
        classes, counts = confusion(entry.observed, entry.predicted, every)
        axes.imshow(counts, cmap="Blues", vmin=0)
        ticks, names = range(len(classes)), [shortened(str(name), 12) for name in classes]
        axes.set_xticks(ticks, names, rotation=40, ha="right")
        axes.set_yticks(ticks, names)
        axes.tick_params(labelsize=9 if len(classes) <= 8 else 110 / len(classes))
        is_first, is_lowest = number % PANELS_ACROSS == 0, number + PANELS_ACROSS >= len(entries)
        axes.tick_params(labelleft=is_first, labelbottom=is_lowest)
        axes.set(xlabel="predicted" if is_lowest else "", ylabel="observed" if is_first else "")
        for (row, column), count in np.ndenumerate(counts if len(classes) <= 8 else []):
            ink = "white" if count > counts.max() / 2 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=ink, fontsize=8)


def surfaces(figure: Figure, entries: list[Entry], data: dict[str, Any]) -> None:
    """What each model learnt from one or two inputs, under the training samples."""
    classes = np.unique(entries[0].observed) if data["task"] == "classification" else None
    for axes, entry in _panels(figure, entries):
        grid, inputs = entry.array("surface_axes"), entry.array("sample_inputs")
        fitted, values = entry.array("surface"), entry.array("sample_values")
        if classes is not None:
            classes = np.union1d(classes, np.union1d(fitted, values))
            fitted, values = np.searchsorted(classes, fitted), np.searchsorted(classes, values)
        if len(grid) == 1:
            axes.plot(inputs[:, 0], values, ".", color="grey", markersize=3)
            axes.plot(grid[0], fitted, color=entry.colour)
            axes.set(xlabel=shortened(data["inputs"][0]), ylabel=shortened(data["targets"][0]))
            continue
        shades: dict[str, Any] = {"vmin": values.min(), "vmax": values.max(), "cmap": "viridis"}
        mesh = axes.pcolormesh(*grid, fitted.reshape(len(grid[1]), -1), **shades)
        mesh.set_alpha(None if classes is None else 0.35)
        axes.scatter(
            inputs[:, 0], inputs[:, 1], c=values, s=7, edgecolors="white", linewidths=0.25, **shades
        )
        axes.set(xlabel=shortened(data["inputs"][0]), ylabel=shortened(data["inputs"][1]))
    if len(grid) == 2 and classes is None:
        figure.colorbar(
            mesh,
            ax=figure.axes,
            label=shortened(data["targets"][0]),
            aspect=30,
            pad=0.02,
            fraction=0.04,
        )


def panel_size(count: int) -> tuple[float, float]:
    """The size in inches of a figure of this many panels."""
    return 2.6 * min(count, PANELS_ACROSS) - 0.4, 3.0 * ceil_div(count, PANELS_ACROSS) - 0.7


def _panels(figure: Figure, entries: list[Entry]) -> Iterator[tuple[Axes, Entry]]:
    grid = figure.add_gridspec(
        ceil_div(len(entries), PANELS_ACROSS),
        min(len(entries), PANELS_ACROSS),
        left=0.05,
        right=0.98,
        wspace=0.42,
        hspace=0.5,
    )
    for number, entry in enumerate(entries):
        axes = figure.add_subplot(grid[number])
        axes.set_title(shortened(entry.name), fontsize=9)
        axes.locator_params(nbins=4)
        yield axes, entry


def beside_legend(figure: Figure, count: int) -> list[Axes]:
    margins = {"left": 0.08, "right": LEGEND_START, "bottom": 0.2, "top": 0.96, "wspace": 0.45}
    return list(figure.subplots(1, count, squeeze=False, gridspec_kw=margins)[0])


def _wide(values: Any) -> bool:
    values = np.asarray(values, dtype=float)
    values = values[np.isfinite(values)]
    return bool(values.size and values.min() > 0 and values.max() > 20 * values.min())


def _scale(axes: Axes, which: str, values: Any) -> None:
    """Make an axis logarithmic if its values span a wide range."""
    if _wide(values):
        axes.set(**{f"{which}scale": "log"})
        axis = getattr(axes, f"{which}axis")
        axis.set_major_formatter("{x:g}")
        axis.minorticks_off()


def add_legend(figure: Figure, handles: dict[Any, Any]) -> None:
    # The invisible first character keeps matplotlib from hiding a name that starts with "_".
    names = [f"\N{ZERO WIDTH SPACE}{shortened(str(name), 40)}" for name in handles][
        : MOST_LINES + 2
    ]
    figure.legend(
        [*handles.values()][: len(names)],
        names,
        loc="upper left",
        bbox_to_anchor=(LEGEND_START, 0.98),
        fontsize=8,
    )


def shortened(text: str, most: int = 34) -> str:
    """Cut from the middle, since names often differ only at the end."""
    return (
        text
        if len(text) <= most
        else f"{text[: most // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - most // 2 :]}"
    )
