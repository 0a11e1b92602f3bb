"""One self-contained HTML page: maps, cross-validation, suspects and settings."""

import base64
import hashlib
import io
from collections.abc import Sequence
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
from nnkit.contracts.gridded import Header, Summary, VariableSummary
from nnkit.numerics.statistics import ceil_div, evenly
from nnkit.tables import append_csv
from nnkit_plugins.writers._maps.labels import INK
from nnkit_plugins.writers._maps.marks import DRAWN_STATIONS
from nnkit_plugins.writers._maps.panels import Maps, Panel
from nnkit_plugins.writers._maps.series import draw_series
from nnkit_plugins.writers._maps.sheet import MapSheet
from nnkit_plugins.writers._maps.stepper import Frames
from nnkit_plugins.writers._maps.writer import MapWriter

TEMPLATE = Path(__file__).with_name("report.html")
SCRIPT = Path(__file__).with_name("stepper.js")
SHOWN_ROWS = 1000
SHOWN_CHANCES = 12


class HtmlWriter(MapWriter):
    """A self-contained report: maps, scores, coverage, findings and each station's residuals."""

    def __init__(self, path: Path, header: Header) -> None:
        super().__init__(path, header)
        self.timed = header.times is not None and len(header.times) > 1
        self.frames = Frames(header) if self.timed and header.is_grid else None

    def write(self, start: int, values: np.ndarray) -> None:
        super().write(start, values)
        if self.frames:
            self.frames.add(start, values)

    def finish(self, summary: Summary) -> None:
        header, findings, sheet = self.header, summary.findings, MapSheet(self.header)
        append_csv(findings, download := io.BytesIO())
        script = SCRIPT.read_text(encoding="utf-8")
        page = pages.render(
            TEMPLATE,
            title=header.maps.title or header.title,
            scope=header.description,
            summary=pd.DataFrame(map(_scores, summary.variables)),
            findings=_readable(findings.head(SHOWN_ROWS)),
            finding_count=len(findings),
            download=pages.data_url(download.getvalue(), "text/csv"),
            sections=list(map(self._section, self.maps(sheet, summary))),
            has_coasts=sheet.has_coasts,
            timed=self.timed,
            of_areas=bool(header.areas),
            script=script if self.frames else "",
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            settings=yaml.safe_dump(
                {"grid": header.settings},
                sort_keys=False,
                default_flow_style=None,
                allow_unicode=True,
            ),
        )
        self.path.write_text(page, encoding="utf-8")

    def _section(self, maps: Maps) -> dict[str, Any]:
        header, variable, size = self.header, maps.variable, maps.sheet.panel_size
        names = dict(
            zip("xy", ("lon", "lat") if header.on_axes else header.axis_names, strict=True)
        )
        stations = variable.by_station().rename(columns=names)
        stations = stations[sorted(stations, key=lambda name: name != "station")]
        charts = [partial(_agreement, variable), partial(_coverage, variable)]
        if variable.reports["slice"].nunique() > 2:
            charts.append(partial(_through_time, variable))
        fields = [maps.draw_field, *(maps.panels("period") if self.timed else [])]
        judged = variable.judged.any()
        return {
            "variable": variable,
            "field": _picture(size(4.8 if self.timed else 6.5), fields),
            "stepper": self.frames and self.frames.stepper(maps),
            "series": self.record.has_series and _picture((10, 3.4), [partial(draw_series, maps)]),
            "areas": _area_table(maps) if header.areas else None,
            "chances": _picture(size(4.2), maps.panels("exceedance")[:SHOWN_CHANCES]),
            "members": _picture(size(4.2), maps.panels("members")),
            "errors": judged and _picture(size(4.2), [maps.draw_error, maps.draw_residuals]),
            "charts": judged and _picture((3.7, 3.3), charts, columns=3),
            "stations": _readable(stations.head(SHOWN_ROWS)),
            "station_count": len(stations),
        }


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


def _area_table(maps: Maps) -> pd.DataFrame:
    """At the time that is drawn."""
    header, snapshot = maps.sheet.header, maps.summary.snapshot
    assert header.points is not None
    layers = dict.fromkeys(layer.name for layer in (maps.variable.shaded, maps.error))
    columns = {"size": header.fixed["area_size"].values} | {name: snapshot[name] for name in layers}
    return pd.concat([header.points, pd.DataFrame(columns, dtype=float)], axis=1).head(SHOWN_ROWS)


def _picture(size: tuple[float, float], panels: Sequence[Panel], columns: int = 2) -> str | None:
    if not panels:
        return None
    rows, columns = ceil_div(len(panels), columns), min(columns, len(panels))
    with pages.figure(size[0] * columns, size[1] * rows) as figure:
        for number, draw in enumerate(panels, 1):
            draw(figure.add_subplot(rows, columns, number))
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
