"""Gives each row of the reports a place and a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.inputs.locations import locate
from nnkit.gridding.inputs.tables import announce
from nnkit.gridding.space import Space, nearest
from nnkit.gridding.stations import station_list
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.places import numbered
from nnkit.numerics.types import Array
from nnkit.tables.clock import RowTimes, read_times
from nnkit.tables.roles import Roles


@dataclass(frozen=True)
class PlacedRows:
    """The rows of a table that have a usable place and time."""

    #: x, y, line, trusted and perhaps elevation, station and time, by position in the table.
    rows: pd.DataFrame
    space: Space
    #: The table's columns that these came from.
    columns: list[str]
    #: Whether the times are dates alone, and whether each ends the interval that it stands for.
    dates: bool = False
    ending: bool = False


def place_rows(
    reports: Roles, listed: Roles | None, crs: str | None, trust: Sequence[str], findings: Findings
) -> PlacedRows:
    """With places from the rows themselves, or from a list of stations."""
    table = reports.table
    if listed:
        rows, space, chosen = station_list.look_up(reports, listed, crs, findings)
    else:
        rows, space, chosen = locate(reports, crs)
        if ids := reports.column("station"):
            rows["station"], chosen["station"] = station_list.labels(reports, ids), ids
    announce(table, chosen | ({"time": " + ".join(reports.time)} if reports.time else {}))
    rows["trusted"] = station_list.trusted_rows(reports, listed, trust)
    rows["line"] = np.nan if table.lines is None else table.lines
    unplaced = (problem := rows.pop("problem")) != ""
    findings.add_stations("dropped", problem[unplaced].astype(str), rows[unplaced])
    if unplaced.all():
        raise InputError(f"{table.path} has no row with a usable place: {problem.iloc[0]}")
    times, dates, ending = _times(reports, rows)
    if times.notna().any():
        rows["time"] = times
        findings.add("dropped", "no time", rows[times.isna() & ~unplaced])
        unplaced |= times.isna()
    return PlacedRows(rows[~unplaced], space, [*chosen.values(), *reports.time], dates, ending)


def _times(reports: Roles, rows: pd.DataFrame) -> RowTimes:
    if not reports.time:
        return RowTimes(pd.Index([]))
    return read_times(
        reports.table, reports.time, rows[rows.columns.intersection(["x", "y", "station"])]
    )


def near_region(
    placed: PlacedRows, space: Space, extent: tuple[Array, Array] | None, findings: Findings
) -> PlacedRows:
    """The rows that bear on the x and y of `extent`, if there is one, moved to this space."""
    x, y = placed.rows["x"].to_numpy(), placed.rows["y"].to_numpy()
    x, y = placed.space.convert(x, y, space, "the template")
    rows = placed.rows.assign(x=x, y=y)
    near = np.isfinite(x + y)  # a projection does not reach the whole Earth
    if not near.any():
        raise InputError("the projection reaches none of the stations", setting="crs")
    if extent:
        near[near] = _influential(x[near], y[near], space, extent)
    findings.add_stations("unused", "far outside the region", rows[~near])
    return replace(placed, rows=rows[near], space=space)


def _influential(x: Array, y: Array, space: Space, axes: tuple[Array, Array]) -> np.ndarray:
    """Which places are near enough to a grid to matter: overseas stations only mislead a fit."""
    if all(a.min() <= v.min() and v.max() <= a.max() for v, a in zip((x, y), axes, strict=True)):
        return np.ones(len(x), bool)
    lattice = np.meshgrid(*(np.linspace(axis.min(), axis.max(), 9) for axis in axes))
    outline = space.positions(*(axis.ravel() for axis in lattice))
    rows, x, y = numbered(x, y)
    distance = nearest(outline, space.positions(x, y))[0][:, 0]
    tenth_nearest = np.sort(distance)[:10][-1]
    extent = np.linalg.norm(np.ptp(outline, axis=0))
    return (distance <= max(extent, 10 * tenth_nearest))[rows]
