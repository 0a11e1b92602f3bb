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
SHOWN_FINDINGS = 8
GRAVEST_FIRST = ["rejected", "dropped", "down-weighted", "changed", "merged", "matched", "unused"]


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
        # Whole stations come before single reports, and plain counts last.
        scope = 2 * found["x"].isna() * found["station"].isna() + found["time"].notna()
        order = np.lexsort((found["action"].map(GRAVEST_FIRST.index), scope))
        found = found.iloc[order].reset_index(drop=True)
        if (timed := found["time"].notna()).any():
            times = pd.Index(found["time"][timed].infer_objects())
            found["time"] = pd.Series(time_text(times), found.index[timed])
        found = found.rename(columns=dict(zip("xy", plan.space.axis_names, strict=True)))
        return cls(plan, scores, found, drawn, snapshot)

    def announce(self) -> None:
        for score in self.scores:
            name, figures = score.series.variable.name, score.summary()
            line = f"{name}: {figures['stations']:,} stations, {figures['method']}"
            if score.judged.any():
                line += f"; cross-validated RMSE {number(figures['cross_validated_rmse'])}"
                line += f", 90% intervals cover {figures['coverage_90']:.0%}"
            if figures["lapse_rate_per_km"]:
                line += f"; lapse rate {number(figures['lapse_rate_per_km'])} per km"
            log.info("%s.", line)
        if len(self.findings):
            counts = self.findings.groupby("action", sort=False)["reports"].agg(
                lambda reports: reports.fillna(1).sum()
            )
            log.info("Quality control: %s.", ", ".join(f"{n:,} {act}" for act, n in counts.items()))
            for finding in self.findings.head(SHOWN_FINDINGS).to_dict("records"):
                log.info("  %s", _sentence(finding))
        if (rest := len(self.findings) - SHOWN_FINDINGS) > 0:
            log.info("  and %s more: see --findings, or an .html report.", f"{rest:,}")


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
