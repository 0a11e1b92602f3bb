"""What is known once every time has been analysed, and how to say it in a few lines."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.plan import Plan
from nnkit.gridding.scores import Scores
from nnkit.gridding.times import time_text
from nnkit.pages import number
from nnkit.tables import as_times

log = logging.getLogger("nnkit")
SHOWN_FINDINGS, SHOWN_ALIKE = 10, 3
GRAVE, HARMLESS = (
    ["rejected", "dropped", "down-weighted"],
    ["changed", "merged", "matched", "unused"],
)


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    scores: list[Scores]
    findings: pd.DataFrame
    #: The time that maps show, and each layer then.
    drawn: int
    snapshot: dict[str, np.ndarray]

    @classmethod
    def of(
        cls, plan: Plan, scores: list[Scores], drawn: int, snapshot: dict[str, np.ndarray]
    ) -> "Outcome":
        for score in scores:
            score.list_suspects(plan.findings)
        found = plan.findings.table()
        # Among the grave ones, whole stations come before single reports, and counts come last.
        scope = 2 * found["x"].isna() * found["station"].isna() + found["time"].notna()
        rank = found["action"].map([*GRAVE, *HARMLESS].index)
        order = np.lexsort((rank, scope, rank.where(rank >= len(GRAVE), 0)))
        found = found.iloc[order].reset_index(drop=True)
        if (timed := found["time"].notna()).any():
            times = pd.Index(found["time"][timed].infer_objects())
            found["time"] = pd.Series(time_text(times), found.index[timed])
        found = found.rename(columns=dict(zip("xy", plan.space.axis_names, strict=True)))
        return cls(plan, scores, found, drawn, snapshot)

    def announce(self) -> None:
        for scores in self.scores:
            log.info("%s: %s.", scores.series.variable.name, _verdict(scores))
        if self.findings.empty:
            return
        counts = self.findings["reports"].fillna(1).groupby(self.findings["action"], sort=False)
        log.info(
            "Quality control: %s.", ", ".join(f"{n:,} {act}" for act, n in counts.sum().items())
        )
        alike = self.findings.groupby(["action", "variable"], dropna=False)
        shown = alike.head(SHOWN_ALIKE).head(SHOWN_FINDINGS)
        for finding in shown.to_dict("records"):
            log.info("  %s", _sentence(finding))
        if rest := len(self.findings) - len(shown):
            log.info("  and %s more: see --findings, or an .html report.", f"{rest:,}")


def _verdict(scores: Scores) -> str:
    figures = scores.summary()
    text = f"{figures['stations']:,} station{'s' * (figures['stations'] != 1)}, {figures['method']}"
    if scores.judged.any():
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


def time_to_draw(plan: Plan) -> int:
    """The time that the settings name, or else the last with nearly as many reports as any."""
    observations, wanted = plan.observations, plan.settings.map_time
    if plan.times is None:
        return 0
    if not wanted:
        slices = np.concatenate([series.rows["slice"] for series in observations.series])
        counts = np.bincount(slices)
        return int(np.flatnonzero(counts >= 0.9 * counts.max())[-1])
    written = pd.Series([wanted], name="map_time")
    dated = isinstance(plan.times, pd.DatetimeIndex)
    time = as_times(written) if dated else pd.to_numeric(written, errors="coerce")
    if (found := int(plan.times.get_indexer(time)[0])) < 0:
        first, last = time_text(plan.times)[[0, -1]]
        raise InputError(f"map_time {wanted} is not one of the times, from {first} to {last}")
    return found
