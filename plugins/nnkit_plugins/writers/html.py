"""One self-contained HTML page: maps, cross-validation, suspects and settings."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

import nnkit
from nnkit import pages
from nnkit.contracts.gridded import Summary, VariableSummary
from nnkit.numerics.statistics import evenly
from nnkit.tables import append_csv
from nnkit_plugins.writers._maps import DRAWN_STATIONS, INK, Maps, panel_size

TEMPLATE = Path(__file__).with_name("report.html")
SHOWN_ROWS = 1000


class HtmlWriter(nnkit.Writer):
    """A self-contained report: maps, scores, coverage, findings and each station's residuals."""

    def finish(self, summary: Summary) -> None:
        header, findings = self.header, summary.findings
        append_csv(findings, download := io.BytesIO())
        page = pages.render(
            TEMPLATE,
            title=header.title,
            scope=header.description,
            summary=pd.DataFrame(map(_scores, summary.variables)),
            findings=_readable(findings.head(SHOWN_ROWS)),
            finding_count=len(findings),
            download=pages.data_url(download.getvalue(), "text/csv"),
            sections=[_section(Maps(header, summary, one)) for one in summary.variables],
            settings=yaml.safe_dump(
                {"grid": header.settings},
                sort_keys=False,
                default_flow_style=None,
                allow_unicode=True,
            ),
        )
        self.path.write_text(page, encoding="utf-8")


def _scores(variable: VariableSummary) -> dict[str, Any]:
    figures = variable.figures
    return {
        "variable": variable.label,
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


def _section(maps: Maps) -> dict[str, Any]:
    header, variable = maps.header, maps.variable
    names = ("lon", "lat") if header.on_axes else header.axis_names
    stations = variable.by_station().rename(columns=dict(zip("xy", names, strict=True)))
    stations = stations[sorted(stations, key=lambda name: name != "station")]
    charts = [partial(_agreement, variable), partial(_coverage, variable)]
    if variable.reports["slice"].nunique() > 2:
        charts.append(partial(_through_time, variable))
    judged, small = variable.judged.any(), panel_size(header, 4.2)
    return {
        "name": variable.label,
        "field": _picture(panel_size(header, 6.5), maps.draw_field),
        "errors": judged and _picture(small, maps.draw_error, maps.draw_residuals),
        "charts": judged and _picture((3.7, 3.3), *charts),
        "stations": _readable(stations.head(SHOWN_ROWS)),
        "station_count": len(stations),
    }


def _picture(size: tuple[float, float], *panels: Callable[[Axes], None]) -> str:
    with pages.figure(size[0] * len(panels), size[1]) as figure:
        for number, draw in enumerate(panels, 1):
            draw(figure.add_subplot(1, len(panels), number))
        return pages.embedded(figure)


def _agreement(variable: VariableSummary, axes: Axes) -> None:
    thin = evenly(variable.judged.sum(), DRAWN_STATIONS)
    reported = variable.values[variable.judged][thin].ravel()
    predicted = reported - variable.residuals[variable.judged][thin].ravel()
    axes.scatter(reported, predicted, s=9, alpha=0.6 if len(reported) < 2000 else 0.15, lw=0)
    axes.axline((reported[0], reported[0]), slope=1, color=INK, lw=0.7)
    axes.set(title="held-out reports", xlabel="reported", ylabel="predicted")


def _coverage(variable: VariableSummary, axes: Axes) -> None:
    nominal = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
    axes.plot(nominal, [variable.coverage(level) for level in nominal], marker="o", ms=3)
    axes.plot([0, 1], [0, 1], color=INK, lw=0.7)
    axes.set(title="interval coverage", xlabel="nominal", ylabel="measured")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


def _through_time(variable: VariableSummary, axes: Axes) -> None:
    squares = pd.Series((variable.residuals**2).mean(axis=1)).where(variable.judged)
    rmse = np.sqrt(squares.groupby(variable.reports["time"].to_numpy()).mean())
    axes.plot(rmse.index, rmse, lw=0.7)
    axes.set(title="RMSE at each time", ylim=(0, None))


@nnkit.hookimpl
def nnkit_writer() -> type[nnkit.Writer]:
    return HtmlWriter
