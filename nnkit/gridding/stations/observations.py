"""From placed rows to a network of sites, and each variable's reports."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.gridding.settings import Screening
from nnkit.gridding.space import Space
from nnkit.gridding.stations import colocated, schedule
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.history import History
from nnkit.gridding.stations.rows import PlacedRows
from nnkit.gridding.stations.screening import Screen
from nnkit.gridding.stations.totals import with_totals
from nnkit.gridding.stations.variables import Variable
from nnkit.numerics.types import Array
from nnkit.tables.roles import DECLINED, Roles


@dataclass(frozen=True)
class Observations:
    """Every variable, with one report to a site and time."""

    #: The distinct places: x, y and, where the tables have them, elevation and station.
    sites: pd.DataFrame
    times: pd.Index | None
    histories: list[History]
    #: What the times were rounded to, such as "1h".
    step: str | None
    #: Whether each site has a station that the user trusts.
    trusted: np.ndarray

    @property
    def slices(self) -> int:
        return 1 if self.times is None else len(self.times)


def observe(
    roles: Roles,
    variables: list[Variable],
    placed: PlacedRows,
    time_step: str | None,
    screening: Screening,
    findings: Findings,
) -> Observations:
    """Screen the values, and leave one report to a site and time."""
    sites, positions = _sites(placed.rows, placed.space)
    rows, times, step = placed.rows.assign(site=sites, slice=0), None, None
    if not roles.named_time:
        _refuse_hidden_keys(roles, rows, placed.columns)
    if "time" in rows:
        stamps, named = pd.Index(rows["time"]), bool(roles.named_time)
        rows["slice"], times, step = schedule.assign_slices(stamps, sites, named, time_step)
    screen, found = Screen(roles.table, rows, positions, screening, findings), []
    for variable in variables:
        values, below = screen.read(variable)
        if not (usable := np.isfinite(values).all(axis=1)).any():
            problem = f"{roles.table.path} has no usable value of {variable.name}"
            raise InputError(problem, setting="value")
        found.append(History(variable, rows, values, below).where(usable))
    if times is not None and step and time_step:
        found, times = with_totals(found, times, step, findings)
    if screening != "off":
        found = _without_contradicted(found, positions, screening == "reject", findings)
    reporting = np.concatenate([history.rows.index for history in found])
    table = _site_table(rows[rows.index.isin(reporting)])
    histories = [_merged(history, table.index, findings) for history in found]
    trusted = table.index.isin(rows["site"][rows["trusted"]])
    return Observations(table.reset_index(drop=True), times, histories, step, trusted)


def _sites(rows: pd.DataFrame, space: Space) -> tuple[np.ndarray, Array]:
    """Each row's site number, which does not depend on row order, and each site's position."""
    x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
    if space.geographic:  # 350 is -10, and a pole has every longitude
        x = np.where(np.abs(y) == 90, 0, np.round(x % 360, 9) % 360)
    numbers, places = pd.factorize(x + 1j * y, sort=True)
    return numbers, space.positions(places.real, places.imag)


def _refuse_hidden_keys(roles: Roles, rows: pd.DataFrame, used: list[str]) -> None:
    """Averaging over hours or variables in a column that went unrecognised would be wrong."""
    keys, table = rows[rows.columns.intersection(["site", "time"])], roles.table
    if rows["site"].nunique() == 1 or keys.duplicated().mean() < 1 / 3:
        return
    for name in table.frame.columns.difference([*roles.values, *used]):
        labels = table.frame[name].to_numpy()[rows.index]
        repeated = keys.assign(label=labels).duplicated().mean()
        if len(pd.unique(labels)) <= len(rows) / 2 and repeated < 0.01:
            when = " at a time" if "time" in rows else ""
            raise InputError(
                f"{table.path}: each place has several rows{when}, which column {name!r} tells ",
                *("apart. Is it time? Name it with ", Setting("time")),
                *(". To choose among them, give ", Setting("where", {name: str(labels[0])})),
                ". To average the rows, give ",
                Setting("time", ",".join(roles.time) or DECLINED),
            )


def _without_contradicted(
    found: list[History], positions: Array, drop: bool, findings: Findings
) -> list[History]:
    """Of the reports that share a place and a time, drop those that the neighbours contradict.

    Unless `drop`, they are only listed.
    """
    gaps = [
        colocated.disagreement(
            one.rows["slice"].to_numpy(), one.rows["site"].to_numpy(), one.values[:, :2], positions
        )
        * ~one.rows["trusted"].to_numpy()
        for one in found
    ]
    misplaced = [
        pair
        for history, gap in zip(found, gaps, strict=True)
        if gap.any() and "station" in history.rows
        for pair in colocated.misplaced(history.rows, gap)
    ]
    kept, action = [], "dropped" if drop else "suspect"
    for history, gap in zip(found, gaps, strict=True):
        wrong = gap > colocated.TOLERANCE
        rows, name, elsewhere = history.rows, history.variable.name, np.zeros_like(wrong)
        if misplaced:
            elsewhere = pd.MultiIndex.from_frame(rows[["site", "station"]]).isin(misplaced)
            reason = "has another station's coordinates, and does not match its neighbours there"
            findings.add_stations(action, reason, rows[elsewhere], variable=name)
            # The station that belongs there cannot be wrong for disagreeing with it.
            wrong = wrong & ~rows["site"].isin([site for site, _ in misplaced]).to_numpy()
        reason = "another report at this place matches the neighbours far better"
        findings.add(action, reason, rows[wrong], variable=name, value=history.values[wrong, 0])
        kept.append(history.where(~wrong & ~elsewhere) if drop else history)
    return kept


def _site_table(rows: pd.DataFrame) -> pd.DataFrame:
    summary = {"x": "first", "y": "first", "elevation": "mean", "station": "first"}
    return rows.groupby("site").agg({name: how for name, how in summary.items() if name in rows})


def _merged(history: History, sites: pd.Index, findings: Findings) -> History:
    """One report for each site and time, with sites numbered as in `sites`."""
    variable = history.variable
    rows = history.rows.assign(site=sites.get_indexer(history.rows["site"]))
    keys = rows["slice"].to_numpy() * len(sites) + rows["site"].to_numpy()
    merged, groups = replace(history, rows=rows).averaged(keys)
    reason, shared = "averaged with other reports at the same place", np.bincount(groups) > 1
    findings.add_stations("merged", reason, rows[shared[groups]], variable=variable.name)
    return merged
