"""From placed rows to a network of sites, and each variable's reports."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.space import Space
from nnkit.gridding.stations.colocated import without_contradicted
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.history import History
from nnkit.gridding.stations.places import numbered, order_if_distinct, reordered
from nnkit.gridding.stations.rows import PlacedRows
from nnkit.gridding.stations.screening import Screen
from nnkit.gridding.stations.time import schedule
from nnkit.gridding.stations.time.aggregation import Aggregator
from nnkit.gridding.stations.time.keys import refuse_hidden_keys
from nnkit.gridding.stations.time.steps import Step, rounded
from nnkit.gridding.stations.variables import Variable
from nnkit.numerics.types import Array
from nnkit.tables.roles import Roles


@dataclass(frozen=True)
class Observations:
    """Every variable, with one report to a site and time."""

    #: The distinct places: x, y and perhaps elevation, station and remote.
    sites: pd.DataFrame
    times: pd.Index | None
    histories: list[History]
    #: What the times were rounded to.
    step: Step | None
    #: Whether each site has a station that the user trusts.
    trusted: np.ndarray
    #: How `time_step` combined each history, as CF's `cell_methods` say it: "mean", "sum",
    #: "minimum", "maximum", or "point" where it only rounded the times. Empty without it.
    time_methods: tuple[str, ...] = ()
    #: The latest dates of the cube that these continue, which show how often reports come.
    earlier: pd.DatetimeIndex | None = None

    @property
    def slices(self) -> int:
        return 1 if self.times is None else len(self.times)

    @property
    def time_bounds(self) -> np.ndarray | None:
        """(times, 2): when each period starts and ends, in UTC, if any reports were combined."""
        if self.step is None or set(self.time_methods) <= {"point"}:
            return None
        return np.column_stack(self.step.bounds(self.times))


def observe(
    roles: Roles,
    variables: list[Variable],
    placed: PlacedRows,
    settings: GridSettings,
    findings: Findings,
) -> Observations:
    """Screen the values, and leave one report to a site and time."""
    sites, positions = _sites(placed.rows, placed.space)
    rows, mode = placed.rows.assign(site=sites, slice=0), settings.screening
    if not roles.named_time:
        refuse_hidden_keys(roles, rows, placed.columns)
    step, methods = schedule.users_step(settings, variables, rows), tuple[str, ...]()
    rows, times, gathering = _sliced(rows, settings, findings)
    mapped = (
        rows.assign(slice=pd.factorize(step.periods(pd.Index(rows["time"])))[0]) if step else rows
    )
    screen = Screen(roles.table, mapped, positions, mode, findings, settings.direction_as)
    found = [_history(screen, variable, rows) for variable in variables]
    # One new hour may well lack a variable, such as a total that comes every sixth.
    if (absent := [one for one in found if one.rows.empty]) and (
        len(absent) == len(found) or not settings.append
    ):
        problem = f"{screen.table.path} has no usable value of {absent[0].variable.name}"
        raise InputError(problem, setting="value")
    found = without_contradicted(found, positions, mode, findings)
    if step:
        ending = placed.ending if settings.period_ending is None else settings.period_ending
        aggregate = Aggregator(step, placed.dates, ending, findings)
        found, times, methods = _over_periods(found, rows, aggregate)
        found = without_contradicted(found, positions, mode, findings)
    reporting = np.concatenate([history.rows.index for history in found])
    table = _site_table(rows[np.isin(rows.index, reporting)])
    histories = [_merged(history, table.index, findings) for history in found]
    trusted = table.index.isin(rows["site"][rows["trusted"]])
    table = table.reset_index(drop=True)
    return Observations(table, times, histories, step or gathering, trusted, methods)


def _sliced(
    rows: pd.DataFrame, settings: GridSettings, findings: Findings
) -> tuple[pd.DataFrame, pd.Index | None, Step | None]:
    """The rows with their `slice`, each slice's time, and the step that gathered staggered ones."""
    if "time" not in rows:
        return rows, None, None
    if not (settings.time or settings.time_step):
        together = schedule.snapshot(rows, findings)
        if together is not None:
            return together, None, None
    step = None if settings.time_step else schedule.gathering_step(rows)
    slices, times = pd.factorize(rounded(pd.Index(rows["time"]), step), sort=True)
    return rows.assign(slice=slices), times, step


def _history(screen: Screen, variable: Variable, rows: pd.DataFrame) -> History:
    values, below = screen.read(variable)
    return History(variable, rows, values, below).where(np.isfinite(values).all(axis=1))


def _over_periods(
    found: list[History], rows: pd.DataFrame, aggregate: Aggregator
) -> tuple[list[History], pd.Index, tuple[str, ...]]:
    """The histories with a `slice` for each period, the periods, and how each was combined."""
    results = list(map(aggregate, found))
    periods = pd.DatetimeIndex(np.concatenate([one.periods for one in results]))
    empty = ~rows.index.isin(np.concatenate([history.rows.index for history in found]))
    times = periods.append(aggregate.periods(pd.DatetimeIndex(rows["time"][empty])))
    times = times.unique().sort_values()
    histories = [
        replace(history, rows=history.rows.assign(slice=times.get_indexer(history.rows["period"])))
        for history, _, _ in results
    ]
    return histories, times, tuple(one.method for one in results)


def _sites(rows: pd.DataFrame, space: Space) -> tuple[np.ndarray, Array]:
    """Each row's site number, which does not depend on row order, and each site's position."""
    numbers, x, y = numbered(*place_keys(rows, space))
    return numbers, space.positions(x, y)


def place_keys(rows: pd.DataFrame, space: Space) -> tuple[Array, Array]:
    """An x and y for each row, which are the same for the same site."""
    x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
    if space.geographic:  # 350 is -10, and a pole has every longitude
        x = np.where(np.abs(y) == 90, 0, np.round(x % 360, 9) % 360)
    return x, y


def _site_table(rows: pd.DataFrame) -> pd.DataFrame:
    summary = {"x": "first", "y": "first", "elevation": "mean", "station": "first", "remote": "all"}
    summary = {name: how for name, how in summary.items() if name in rows}
    if (order := order_if_distinct(rows["site"].to_numpy())) is not None:
        return reordered(rows[["site", *summary]], order).set_index("site")
    return rows.groupby("site").agg(summary)


def _merged(history: History, sites: pd.Index, findings: Findings) -> History:
    """One report for each site and time, with sites numbered as in `sites`."""
    variable = history.variable
    numbers = np.bincount(sites).cumsum() - 1
    rows = history.rows.assign(site=numbers[history.rows["site"].to_numpy()])
    keys = rows["slice"].to_numpy() * len(sites) + rows["site"].to_numpy()
    merged, groups = replace(history, rows=rows).averaged(keys)
    reason, shared = "averaged with other reports at the same place", np.bincount(groups) > 1
    findings.add_stations("merged", reason, rows[shared[groups]], variable=variable.name)
    return merged
