"""From tables as published to a network of sites and each variable's reports."""

import logging
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding import repeats, schedule, station_list
from nnkit.gridding.analysis import Reports
from nnkit.gridding.findings import Findings
from nnkit.gridding.geometry import Space
from nnkit.gridding.locations import locate
from nnkit.gridding.screening import screened
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.sources import Source
from nnkit.gridding.times import read_times
from nnkit.gridding.variables import Variable
from nnkit.numerics.types import Array

log = logging.getLogger("nnkit")


@dataclass(frozen=True)
class Series:
    """One variable's reports, one to a site and time, ordered by time and then by site."""

    variable: Variable
    #: Each report's `slice` and `site` numbers, and whatever names it in a finding.
    rows: pd.DataFrame
    values: Array

    def by_time(self, slices: int) -> list[Reports | None]:
        sites = self.rows["site"].to_numpy()
        edges = np.searchsorted(self.rows["slice"].to_numpy(), np.arange(slices + 1))
        return [
            Reports(sites[a:b], self.values[a:b]) if b > a else None for a, b in pairwise(edges)
        ]


@dataclass(frozen=True)
class Observations:
    #: The distinct places: x, y and, where the tables have them, elevation and station.
    sites: pd.DataFrame
    times: pd.Index | None
    series: list[Series]
    #: What the times were rounded to, such as "1h".
    step: str | None

    @property
    def slices(self) -> int:
        return 1 if self.times is None else len(self.times)


def placed_rows(
    source: Source, listed: Source | None, settings: GridSettings, findings: Findings
) -> tuple[pd.DataFrame, Space]:
    """The rows that have a place and a time, indexed by their position in the table."""
    if listed:
        rows, space = station_list.look_up(source, listed, settings, findings)
    else:
        rows, space = locate(source, settings)
        if ids := source.choose("station", settings.station):
            rows["station"] = station_list.labels(source, ids)
    rows["line"] = source.lines
    unplaced = (problem := rows.pop("problem")) != ""
    findings.add_stations("dropped", problem[unplaced].astype(str), rows[unplaced])
    if unplaced.all():
        raise InputError(f"{source.name} has no row with a usable place: {problem.iloc[0]}")
    if (times := read_times(source, settings)) is not None and times.notna().any():
        rows["time"] = times
        findings.add("dropped", "no time", rows[times.isna() & ~unplaced])
        unplaced |= times.isna()
    return rows[~unplaced], space


def observe(
    source: Source,
    variables: list[Variable],
    rows: pd.DataFrame,
    space: Space,
    settings: GridSettings,
    findings: Findings,
) -> Observations:
    """Screen the values, and leave one report to a site and time."""
    sites, positions = _sites(rows, space)
    rows, found = rows.assign(site=sites), []
    if not settings.time:
        _refuse_hidden_keys(source, rows)
    slices, times, step = _slices(rows, settings)
    rows["slice"] = slices
    for variable in variables:
        values = screened(source, variable, rows, findings, settings.quality_control)
        if not (usable := np.isfinite(values).all(axis=1)).any():
            raise InputError(f"{source.name} has no usable value of {variable.name}")
        found.append(Series(variable, rows[usable], values[usable]))
    if settings.quality_control:
        found = _without_outvoted(found, positions, findings)
    sites = _site_table(rows[rows.index.isin(np.concatenate([s.rows.index for s in found]))])
    series = [_merged(series, sites.index, findings) for series in found]
    return Observations(sites.reset_index(drop=True), times, series, step)


def _sites(rows: pd.DataFrame, space: Space) -> tuple[np.ndarray, Array]:
    """Each row's site number, which does not depend on row order, and each site's position."""
    x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
    if space.geographic:  # 350 is -10, and a pole has every longitude
        x = np.where(np.abs(y) == 90, 0, np.round(x % 360, 9) % 360)
    numbers, places = pd.factorize(x + 1j * y, sort=True)
    return numbers, space.positions(places.real, places.imag)


def _slices(
    rows: pd.DataFrame, settings: GridSettings
) -> tuple[np.ndarray | int, pd.Index | None, str | None]:
    """Each row's slice number, the time of each slice, and the step that times were rounded to."""
    if "time" not in rows:
        return 0, None, None
    stamps, sites = pd.Index(rows["time"]), rows["site"].to_numpy()
    if not (settings.time or settings.time_step) and schedule.one_snapshot(stamps, sites):
        log.warning("Each place reports once, so all times make one map. For a cube, name --time.")
        return 0, None, None
    step = schedule.choose_step(stamps, sites, settings.time_step)
    if step and not settings.time_step:
        log.warning("Stations report at staggered times, which are rounded: --time-step %s.", step)
    slices, times = pd.factorize(schedule.rounded(stamps, step), sort=True)
    return slices, times, step


def _refuse_hidden_keys(source: Source, rows: pd.DataFrame) -> None:
    """Averaging over hours or variables in a column that went unrecognised would be wrong."""
    keys = rows[rows.columns.intersection(["site", "time"])]
    if rows["site"].nunique() == 1 or keys.duplicated().mean() < 1 / 3:
        return
    for name in source.table.columns.difference([*source.reserved, *source.chosen.values()]):
        labels = source.table[name].to_numpy()[rows.index]
        repeated = keys.assign(label=labels).duplicated().mean()
        if len(pd.unique(labels)) <= len(rows) / 2 and repeated < 0.01:
            time = source.chosen.get("time", "none").replace(" + ", ",")
            raise InputError(
                f"{source.name}: each place has several rows{' at a time' * ('time' in rows)}, "
                f"which column {name!r} tells apart. Is it time? Name it with --time. If it names "
                f"variables, give each a column. To average the rows, give --time {time}"
            )


def _without_outvoted(found: list[Series], positions: Array, findings: Findings) -> list[Series]:
    verdicts = [
        repeats.disagreement(
            s.rows["slice"].to_numpy(), s.rows["site"].to_numpy(), s.values, positions
        )
        for s in found
    ]
    impostors = [
        pair
        for series, gaps in zip(found, verdicts, strict=True)
        if gaps.any() and "station" in series.rows
        for pair in repeats.misplaced(series.rows, gaps)
    ]
    kept = []
    for series, gaps in zip(found, verdicts, strict=True):
        wrong = gaps > repeats.TOLERANCE
        rows, name, elsewhere = series.rows, series.variable.name, np.zeros_like(wrong)
        if impostors:
            elsewhere = pd.MultiIndex.from_frame(rows[["site", "station"]]).isin(impostors)
            reason = "has another station's coordinates, and does not match its neighbours there"
            findings.add_stations("dropped", reason, rows[elsewhere], variable=name)
            # Its rival cannot be wrong for disagreeing with it.
            wrong = wrong & ~rows["site"].isin([site for site, _ in impostors]).to_numpy()
        reason = "another report at this place matches the neighbours far better"
        findings.add("dropped", reason, rows[wrong], variable=name, value=series.values[wrong, 0])
        keep = ~wrong & ~elsewhere
        kept.append(Series(series.variable, rows[keep], series.values[keep]))
    return kept


def _site_table(rows: pd.DataFrame) -> pd.DataFrame:
    summary = {"x": "first", "y": "first", "elevation": "mean", "station": "first"}
    return rows.groupby("site").agg({name: how for name, how in summary.items() if name in rows})


def _merged(series: Series, sites: pd.Index, findings: Findings) -> Series:
    """The mean of the reports at each site and time, with sites numbered as in `sites`."""
    rows = series.rows.assign(site=sites.get_indexer(series.rows["site"]))
    keys = rows["slice"].to_numpy() * len(sites) + rows["site"].to_numpy()
    _, first, group, count = np.unique(keys, True, True, True)
    values = np.column_stack([np.bincount(group, column) / count for column in series.values.T])
    reason = "averaged with other reports at the same place"
    findings.add_stations("merged", reason, rows[count[group] > 1], variable=series.variable.name)
    return Series(series.variable, rows.iloc[first], values)
