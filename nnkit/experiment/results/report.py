"""One self-contained HTML page for a run."""

import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup, escape

from nnkit import pages
from nnkit.errors import listing
from nnkit.experiment.config import sweeps
from nnkit.experiment.results import (
    charts,
    comparison_charts,
    forecast_chart,
    ranking_text,
    summary,
)
from nnkit.experiment.results.figures import FOLDER, Chart, Gallery
from nnkit.experiment.results.friedman import FriedmanTest
from nnkit.experiment.results.opening import Results

MOST_CHARTED = 12  # data sets, and sweeps
MOST_PANELS = 8
MOST_FORECASTERS = 6
MOST_ROWS = 200
MOST_POOLED = 20  # trials whose predictions one panel shows
WIDE = (10.0, 3.2)
ImageAndCaption = tuple[Chart, str]
MOST_IN_DIAGRAM = 40


def write_report(results: Results, path: Path | None, formats: Sequence[str] = ()) -> None:
    """Write the rankings, charts, failures and provenance of a run, and any charts as files."""
    gallery = Gallery(results.folder / FOLDER, formats)

    def hung(subject: str, found: Iterable[ImageAndCaption]) -> list[tuple[str, str]]:
        return [(gallery.add(subject, chart), caption) for chart, caption in found]

    trials, manifest = results.trials, results.manifest
    families = trials.drop_duplicates("model").set_index("model")["family"]
    ranking = results.ranking.assign(family=lambda table: table["model"].map(families))
    compared = trials.dropna(subset="plugin")["family"].unique()
    colours = dict.fromkeys(families, "grey") | {f: f"C{i}" for i, f in enumerate(compared)}
    # Of a swept data set, only the last case is illustrated.
    shown = set(trials.drop_duplicates("source", keep="last")["data"][:MOST_CHARTED])
    sections, by_part = [], {part: results.scores_by(part) for part in ("time", "station")}
    with results.arrays() as array, warnings.catch_warnings(action="ignore", category=UserWarning):
        for data in manifest["data"]:
            rows = ranking[ranking["data"] == data["name"]]
            ranked = rows.dropna(subset="rank")
            pictures = []
            if data["name"] in shown and len(ranked) > 1:
                entries = _entries(trials[trials["data"] == data["name"]], ranked, colours, array)
                pictures = hung(data["name"], _pictures(data, ranked, entries, colours))
                pictures += hung(data["name"], _breakdowns(by_part, data["name"], entries))
            table = ranking_text.for_reading(rows.head(MOST_ROWS))
            sections.append(
                {
                    "data": data,
                    "table": table,
                    "models": len(rows),
                    "pictures": pictures,
                    "left_out": _left_out(data),
                }
            )
        swept = hung("", islice(_sweeps(trials, results.ranking), MOST_CHARTED))
        overall = [
            (title, rows.head(MOST_ROWS), str(test), hung(test.task, _diagram(test)))
            for test, (title, rows) in zip(
                results.friedman, ranking_text.overall(ranking), strict=True
            )
        ]
    if path is None:
        return
    pages.write_page(
        path,
        "experiment.html",
        title=manifest["name"],
        manifest=manifest,
        trials=len(trials),
        note=ranking_text.NOTE,
        overall=overall,
        summary=summary.cells(ranking, escape, Markup("<b>{}</b>").format)[: MOST_ROWS + 1],
        summary_note=summary.NOTE,
        sections=sections,
        sweeps=swept,
        troubles=_troubles(trials),
        config=json.dumps(manifest["config"], indent=2, ensure_ascii=False, default=repr),
    )


def _diagram(test: FriedmanTest) -> Iterator[ImageAndCaption]:
    if len(test.mean_ranks) <= MOST_IN_DIAGRAM:
        size = comparison_charts.diagram_size(test)
        caption = (
            "Mean ranks, with the best on the left. A bar joins models that cannot be told apart."
        )
        yield _drawn(size, comparison_charts.critical_difference, test), caption


def _breakdowns(
    by_part: dict[str, pd.DataFrame], data: str, entries: list[charts.Entry]
) -> Iterator[ImageAndCaption]:
    colours = {entry.name: entry.colour for entry in entries[: charts.MOST_LINES]}
    for part, chart, caption in [
        ("time", comparison_charts.score_by_time, "The score at each time."),
        (
            "station",
            comparison_charts.score_by_station,
            "The score at each station, in order of the best model's.",
        ),
    ]:
        scores = by_part[part][by_part[part]["data"] == data]
        if scores[part].nunique() > 1:
            yield _drawn(WIDE, chart, scores, colours), caption


def _left_out(data: dict[str, Any]) -> pd.DataFrame:
    parts = [part | {"rows": listing(part["rows"], 12)} for part in data.get("left_out", [])]
    return pd.DataFrame(parts[:MOST_ROWS]).dropna(axis=1, how="all")


def _entries(
    trials: pd.DataFrame, ranked: pd.DataFrame, colours: dict[str, str], array: Any
) -> list[charts.Entry]:
    """The best of each model's sweep, with the predictions of the first seed."""
    trials, entries = trials[trials["seed"] == trials["seed"].iloc[0]], []
    for row in ranked.drop_duplicates("family").itertuples():
        keys = trials["trial"][trials["model"] == row.model].tolist()[:MOST_POOLED]
        pooled = partial(_pooled, array, keys)
        observed, predicted = pooled("observed"), pooled("predicted")
        first_array = partial(array, keys[0])
        entries.append(
            charts.Entry(row.model, colours[row.family], observed, predicted, first_array, pooled)
        )
    return entries


def _pooled(array: Any, keys: list[str], name: str) -> np.ndarray:
    return np.concatenate([array(key, name) for key in keys])


def _pictures(
    data: dict[str, Any], ranked: pd.DataFrame, entries: list[charts.Entry], colours: dict[str, str]
) -> Iterator[ImageAndCaption]:
    models = [entry for entry in entries if entry.colour != "grey"][:MOST_PANELS]
    caption = "Score against time, with 95% intervals."
    yield _drawn(WIDE, charts.error_against_time, ranked, colours), caption
    if forecasters := [entry for entry in models if entry.array("history") is not None]:
        drawn, baseline = forecasters[:MOST_FORECASTERS], _best_baseline(entries)
        chart = _drawn(
            (10, 1.9 * len(drawn) + 0.4), forecast_chart.forecasts, drawn, baseline, data
        )
        yield chart, forecast_chart.caption(drawn[0], data)
    if data["task"] == "regression":
        if entries[0].observed.shape[1] > len(data["targets"]):
            chart = _drawn(WIDE, charts.error_by_step, entries, len(data["targets"]))
            yield chart, "Error at each step of a chain of forecasts."
        caption = f"Predicted against observed {data['targets'][0]}, on test rows."
        yield from _in_panels(caption, charts.predicted_against_observed, models)
    elif len(np.unique(entries[0].observed)) <= charts.MOST_CLASSES:
        yield from _in_panels(
            "Confusion matrices, on test rows.", charts.confusion_matrices, models
        )
    drawable = [entry for entry in models if entry.array("surface") is not None]
    caption = "The fit on the first fold, under a sample of its training rows."
    yield from _in_panels(caption, charts.surfaces, drawable, data)
    iterative = [entry for entry in models if entry.array("loss_curve") is not None]
    caption = "Convergence on the first fold. Each model has its own measure of loss."
    yield from _in_panels(caption, charts.convergence, iterative)


def _best_baseline(entries: list[charts.Entry]) -> charts.Entry | None:
    return next((entry for entry in entries if entry.colour == "grey"), None)


def _sweeps(trials: pd.DataFrame, ranking: pd.DataFrame) -> Iterator[ImageAndCaption]:
    """A chart for each swept parameter, with a line for each setting of the others."""
    swept = [name for name in trials.columns if name.startswith(("data.", "model."))]
    settings = trials[["data", "model", "source", "family", *swept]].drop_duplicates()
    ranked = settings.merge(ranking.dropna(subset="mean"))
    for (source, rows), column in product(ranked.groupby("source", sort=False), swept):
        if (varied := rows.dropna(subset=column))[column].nunique() < 2:
            continue
        others, parameter = [name for name in swept if name != column], column.partition(".")[2]
        caption = f"{source}: score and time as {parameter} varies."
        if len(varied[["family", *others]].drop_duplicates()) > charts.MOST_LINES:
            others = [name for name in others if name.startswith("data.")]
            varied = (
                varied.sort_values("rank").drop_duplicates(["family", column, *others]).sort_index()
            )
            caption += " Each point is a model's best over its other parameters."
        names = pd.Series(_line_name(row, others) for row in varied.to_dict("records"))
        if names.nunique() > charts.MOST_LINES:
            caption += f" The first {charts.MOST_LINES} lines."
        lines = pd.Categorical(names, names.unique())
        table = varied.assign(value=varied[column].infer_objects(), line=lines)
        yield _drawn(WIDE, charts.sweep, table, parameter), caption


def _line_name(row: dict[Any, Any], columns: list[str]) -> str:
    values = {name.partition(".")[2]: row[name] for name in columns if pd.notna(row[name])}
    short = {name: f"{v:g}" if isinstance(v, float) else v for name, v in values.items()}
    return sweeps.labelled(row["family"], short)


def _in_panels(
    caption: str, chart: Callable[..., None], entries: list[charts.Entry], *more: Any
) -> Iterator[ImageAndCaption]:
    if entries:
        yield _drawn(charts.panel_size(len(entries)), chart, entries, *more), caption


def _drawn(size: tuple[float, float], chart: Callable[..., None], *arguments: Any) -> Chart:
    return Chart(size, chart, arguments)


def _troubles(trials: pd.DataFrame) -> pd.DataFrame:
    """Each distinct failure or warning, with how many trials met it."""
    messages = trials.melt(["data", "model"], ["error", "warnings"], "kind", "message").dropna()
    counts = messages.groupby(list(messages.columns), sort=False).size()
    return counts.reset_index(name="trials").head(MOST_ROWS)
