"""One self-contained HTML page: maps, cross-validation, suspects and settings."""

import io
import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from nnkit import pages
from nnkit.gridding import maps
from nnkit.gridding.outcome import Outcome
from nnkit.gridding.plan import Plan
from nnkit.gridding.scores import Scores
from nnkit.gridding.times import time_text
from nnkit.gridding.writers import Writer, cf
from nnkit.tables import append_csv

SHOWN_ROWS = 1000
Drawing = Callable[[Axes, Outcome, Scores], None]


def opened(path: Path, plan: Plan) -> nullcontext[Writer]:
    return nullcontext(Report(path))


@dataclass
class Report(Writer):
    path: Path

    def finish(self, outcome: Outcome) -> None:
        plan, findings = outcome.plan, outcome.findings
        append_csv(findings, download := io.BytesIO())
        page = pages.render(
            "gridding.html",
            title=cf.title(plan),
            scope=_scope(plan),
            summary=pd.DataFrame(map(_summary, outcome.scores)),
            findings=_readable(findings.head(SHOWN_ROWS)),
            finding_count=len(findings),
            download=pages.data_url(download.getvalue(), "text/csv"),
            sections=[_section(outcome, scores) for scores in outcome.scores],
            settings=yaml.safe_dump(
                {"grid": plan.settings.portable()},
                sort_keys=False,
                default_flow_style=None,
                allow_unicode=True,
            ),
        )
        self.path.write_text(page, encoding="utf-8")


def _scope(plan: Plan) -> str:
    size = " by ".join(f"{length:,}" for length in plan.targets.shape[::-1])
    text = f"{len(plan.network.positions):,} stations onto {size} {plan.targets.noun}"
    if plan.times is not None:
        first, last = time_text(plan.times)[[0, -1]]
        text += f", at {len(plan.times):,} times from {first} to {last}" if first != last else ""
    if math.isfinite(reach := plan.coverage.reach):
        text += f". Anything farther than {plan.space.describe(reach)} from a report is blank"
    if plan.network.elevation is not None and plan.coverage.elevation is None:
        text += ". No terrain was given, so values follow the stations' heights"
    return f"{text}."


def _summary(scores: Scores) -> dict[str, Any]:
    figures = scores.summary()
    return {
        "variable": str(scores.series.variable),
        **{name: figures[name] for name in ("method", "stations", "reports", "suspects")},
        "RMSE": figures["cross_validated_rmse"],
        "bias": figures["cross_validated_bias"],
        "% inside the 90% interval": 100 * figures["coverage_90"],
        "lapse rate per km": figures["lapse_rate_per_km"] or np.nan,
    }


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    """Without empty columns, and with coordinates and values in full."""
    table = table.dropna(axis=1, how="all")
    exact = table.columns.intersection(["lon", "lat", "x", "y", "elevation", "value"])
    table = table.assign(**{name: table[name].map("{:.8g}".format, "ignore") for name in exact})
    gaps = table.columns[table.isna().any()]
    return table.astype(dict.fromkeys(gaps, object)).fillna("")


def _section(outcome: Outcome, scores: Scores) -> dict[str, Any]:
    plan = outcome.plan

    def picture(size: tuple[float, float], *drawings: Drawing) -> str:
        with pages.figure(size[0] * len(drawings), size[1]) as figure:
            for number, draw in enumerate(drawings, 1):
                draw(figure.add_subplot(1, len(drawings), number), outcome, scores)
            return pages.embedded(figure)

    stations = scores.by_station(plan.observations.sites)
    stations = stations.rename(columns=dict(zip("xy", plan.space.axis_names, strict=True)))
    stations = stations[sorted(stations, key=lambda name: name != "station")]
    charts = [_agreement, _coverage, *[_through_time] * (len(scores.analyses) > 2)]
    judged, small = scores.judged.any(), maps.panel_size(plan, 4.2)
    return {
        "name": str(scores.series.variable),
        "field": picture(maps.panel_size(plan, 6.5), maps.draw_field),
        "errors": judged and picture(small, maps.draw_error, maps.draw_residuals),
        "charts": judged and picture((3.7, 3.3), *charts),
        "stations": _readable(stations.head(SHOWN_ROWS)),
        "station_count": len(stations),
    }


def _agreement(axes: Axes, outcome: Outcome, scores: Scores) -> None:
    thin = slice(None, None, math.ceil(scores.judged.sum() / maps.DRAWN_STATIONS))
    reported = scores.series.values[scores.judged][thin].ravel()
    predicted = reported - scores.residuals[scores.judged][thin].ravel()
    axes.scatter(reported, predicted, s=9, alpha=0.6 if len(reported) < 2000 else 0.15, lw=0)
    axes.axline((reported[0], reported[0]), slope=1, color=maps.INK, lw=0.7)
    axes.set(title="held-out reports", xlabel="reported", ylabel="predicted")


def _coverage(axes: Axes, outcome: Outcome, scores: Scores) -> None:
    nominal = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
    axes.plot(nominal, [scores.coverage(level) for level in nominal], marker="o", ms=3)
    axes.plot([0, 1], [0, 1], color=maps.INK, lw=0.7)
    axes.set(title="interval coverage", xlabel="nominal", ylabel="measured")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


def _through_time(axes: Axes, outcome: Outcome, scores: Scores) -> None:
    squares = pd.Series((scores.residuals**2).mean(axis=1)).where(scores.judged)
    rmse = np.sqrt(squares.groupby(scores.series.rows["time"].to_numpy()).mean())
    axes.plot(rmse.index, rmse, lw=0.7)
    axes.set(title="RMSE at each time", ylim=(0, None))
