"""Gathers what is known once every time has been analysed, and says it in a few lines."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nnkit.contracts.gridded import Summary, VariableSummary
from nnkit.errors import InputError, Setting
from nnkit.gridding.analysis.analyser import Analysis
from nnkit.gridding.analysis.estimates.gains import Gain
from nnkit.gridding.output.layers import layers_of
from nnkit.gridding.output.scores import CheckSums
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.history import History
from nnkit.pages import number
from nnkit.tables import as_times, time_text

log = logging.getLogger("nnkit")
SHOWN_FINDINGS, SHOWN_ALIKE = 10, 3
GRAVE = ["rejected", "dropped", "down-weighted", "suspect"]
HARMLESS = ["changed", "censored", "merged", "matched", "unused"]


def summarise(
    history: History,
    analyses: list[Analysis],
    sums: CheckSums,
    gains: list[Gain],
    sites: pd.DataFrame,
) -> VariableSummary:
    """`analyses` has one for each time at which the variable has reports."""
    variable, layers = history.variable, layers_of(history.variable)
    rates = pd.Series([analysis.lapse_rate for analysis in analyses])
    return VariableSummary(
        name=variable.name,
        label=str(variable),
        components=layers.components,
        errors=layers.errors,
        shaded=layers.shaded,
        colours=variable.kind.colours,
        method=Counter(analysis.method for analysis in analyses).most_common(1)[0][0],
        lapse_rate=float(rates.fillna(0).median()),
        sites=sites,
        reports=history.rows,
        values=history.values[:, : len(layers.components)],
        residuals=np.concatenate([analysis.residuals for analysis in analyses]),
        expected_errors=np.concatenate([analysis.expected_errors for analysis in analyses]),
        weights=np.concatenate([analysis.weights for analysis in analyses]),
        scores=sums.scores(),
        predictors=pd.DataFrame(gains, columns=Gain._fields),
    )


def all_findings(
    earlier: Sequence[pd.DataFrame],
    variables: list[VariableSummary],
    axis_names: tuple[str, str],
    only_listed: bool,
) -> pd.DataFrame:
    """Those from before the analysis and its own suspects, the gravest first."""
    findings = Findings(list(earlier))
    for variable in variables:
        _list_suspects(variable, only_listed, findings)
    found = findings.table()
    # Among the grave ones, whole stations come before single reports, and counts come last.
    is_count, is_single = found["x"].isna() & found["station"].isna(), found["time"].notna()
    rank = found["action"].map([*GRAVE, *HARMLESS].index)
    order = np.lexsort((rank, is_single, is_count, rank.where(rank >= len(GRAVE), 0)))
    found = found.iloc[order].reset_index(drop=True)
    if (timed := found["time"].notna()).any():
        times = pd.Index(found["time"][timed].infer_objects())
        found["time"] = pd.Series(time_text(times), found.index[timed])
    return found.rename(columns=dict(zip("xy", axis_names, strict=True)))


def _list_suspects(variable: VariableSummary, only_listed: bool, findings: Findings) -> None:
    suspect = variable.weights < 1
    values, weights = variable.values[suspect], variable.weights[suspect]
    expected = values - variable.residuals[suspect]
    expected[np.abs(expected) < 1e-12 * np.abs(values)] = 0  # the subtraction's rounding
    if values.shape[1] > 1:  # of a wind, the speed is listed
        values, expected = (np.linalg.norm(v, axis=1)[:, None] for v in (values, expected))
    rows = variable.reports[suspect].assign(value=values[:, 0])
    reasons = np.array([f"the other stations suggest {guess:.6g}" for guess in expected[:, 0]])
    for action, chosen in ("rejected", weights == 0), ("down-weighted", weights > 0):
        findings.add(
            "suspect" if only_listed else action,
            reasons[chosen],
            rows[chosen],
            variable=variable.name,
        )


def announce(summary: Summary) -> None:
    for variable in summary.variables:
        log.info("%s: %s.", variable.name, _verdict(variable))
        for name, slope, rmse, without in variable.predictors.itertuples(index=False):
            message = "  %s: slope %s; the RMSE between stations is %s with it, and %s without."
            log.info(message, name, *map(number, (slope, rmse, without)))
    if (findings := summary.findings).empty:
        return
    counts = findings["reports"].fillna(1).groupby(findings["action"], sort=False).sum()
    log.info("Quality control: %s.", ", ".join(f"{n:,} {action}" for action, n in counts.items()))
    alike = findings.groupby(["action", "variable"], dropna=False)
    shown = alike.head(SHOWN_ALIKE).head(SHOWN_FINDINGS)
    for finding in shown.to_dict("records"):
        log.info("  %s", _sentence(finding))
    if rest := len(findings) - len(shown):
        log.info("  and %s more: see %s, or an .html report.", f"{rest:,}", Setting("findings"))


def _verdict(variable: VariableSummary) -> str:
    figures = variable.figures
    stations = "1 station" if figures["stations"] == 1 else f"{figures['stations']:,} stations"
    text = f"{stations}, {variable.method}"
    if np.isfinite(variable.scores.rmse):
        text += f"; cross-validated RMSE {number(figures['cross_validated_rmse'])}"
        text += f", 90% intervals cover {figures['coverage_90']:.0%}"
    if figures["lapse_rate_per_km"]:
        text += f"; lapse rate {number(figures['lapse_rate_per_km'])} per km"
    return text


def _sentence(finding: dict) -> str:
    known = {key: value for key, value in finding.items() if pd.notna(value) and value != ""}
    place = ", ".join(f"{known[axis]:g}" for axis in ("lon", "lat", "x", "y") if axis in known)
    parts = [
        known.get("station") or (place and f"({place})"),
        known.get("time"),
        f"{known['variable']} = {known['value']:g}" if "value" in known else known.get("variable"),
        f"{known['reports']:,} reports" if known.get("reports", 1) > 1 else None,
        f"line {known['line']}" if "line" in known and known.get("reports") == 1 else None,
    ]
    return f"{known['action']} {', '.join(filter(None, parts))}: {known['reason']}"


def time_to_draw(times: pd.Index | None, histories: list[History], wanted: str | None) -> int:
    """The number of the wanted time, or else of the last with nearly as many reports as any."""
    if times is None:
        return 0
    if not wanted:
        counts = np.bincount(np.concatenate([history.rows["slice"] for history in histories]))
        return int(np.flatnonzero(counts >= 0.9 * counts.max())[-1])
    written = pd.Series([wanted], name="map_time")
    dated = isinstance(times, pd.DatetimeIndex)
    time = as_times(written) if dated else pd.to_numeric(written, errors="coerce")
    if (found := int(times.get_indexer(time)[0])) < 0:
        first, last = time_text(times)[[0, -1]]
        problem = f" is not one of the times, from {first} to {last}"
        raise InputError(Setting("map_time", wanted), problem)
    return found
