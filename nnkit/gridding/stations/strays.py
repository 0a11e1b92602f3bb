"""Finds the stations far from all the others, and the slips that may have put them there."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from nnkit.gridding.settings import Screening
from nnkit.gridding.space import Space, nearest
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.places import numbered
from nnkit.gridding.stations.rows import PlacedRows
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array

FEWEST = 5  # places, which show where the network is
CORE = 0.75  # the share of places that are taken to be right
REACH = 3.0  # radii of that core, within which the network lies
MARGIN = 1.25  # radii of the network, within which a corrected place must land
SAMPLED = 50_000  # places, which show it well enough
MOST_NAMED = 3  # more remote places than this, with no slip to explain them, are a region


def without_strays(
    placed: PlacedRows, mode: Screening, bounded: bool, findings: Findings
) -> PlacedRows:
    """Drop each remote station that one slip in its coordinates would bring among the others.

    The rest are named too, unless the grid is `bounded` and so cannot stretch to them. Those that
    are named and kept are marked `remote`, for a default grid to leave out.
    """
    rows = placed.rows
    if mode == "off":
        return placed
    codes, x, y = numbered(rows["x"].to_numpy(), rows["y"].to_numpy())
    if len(x) < FEWEST or not (remote := _remote(x, y, placed.space)).any():
        return placed
    reasons = np.full(len(x), "", object)
    reasons[remote] = _slips_of(x, y, remote, placed.space)
    slipped = reasons != ""
    if not bounded and (remote & ~slipped).sum() <= MOST_NAMED:
        reasons[remote & ~slipped] = (
            "far from all the other stations, so no default grid reaches it"
        )
    named = (reasons != "")[codes] & ~rows["trusted"].to_numpy()
    dropped = named & slipped[codes] & (mode == "reject")
    for action, chosen in ("dropped", dropped), ("suspect", named & ~dropped):
        findings.add_stations(action, reasons[codes[chosen]], rows[chosen])
    return replace(placed, rows=rows.assign(remote=named)[~dropped])


def main_places(rows: pd.DataFrame) -> tuple[Array, Array]:
    """The x and y that a default grid covers: of the rows or sites that are not `remote`."""
    if "remote" in rows and not rows["remote"].all():
        rows = rows[~rows["remote"]]
    return rows["x"].to_numpy(), rows["y"].to_numpy()


def _remote(x: Array, y: Array, space: Space) -> np.ndarray:
    positions, some = space.positions(x, y), evenly(len(x), SAMPLED)
    offsets = positions - np.median(positions[some], axis=0)
    squares = np.einsum("ij,ij->i", offsets, offsets)
    remote = squares > REACH**2 * np.quantile(squares[some], CORE, method="lower")
    while remote.any():  # a network may thin out, but no gap in it is as wide as it is
        gaps = nearest(positions[~remote], positions[remote])[0][:, 0]
        if (apart := gaps > np.ptp(positions[~remote], axis=0).max()).all():
            break
        remote[remote] = apart
    for axis in () if space.geographic else (x, y):  # kilometres may lie just outside metres
        low, high = np.quantile(axis[some], [1 - CORE, CORE])
        if low > high - low:
            small = (axis > low / 2000) & (axis < low / 200)
            remote |= small & np.array_equal(small, axis < low / 5)
    return remote


def _slips_of(x: Array, y: Array, remote: np.ndarray, space: Space) -> list[str]:
    """For each remote place, the first slip that explains it, or nothing."""
    network = space.positions(x[~remote], y[~remote])
    middle = (network.min(axis=0) + network.max(axis=0)) / 2
    radius = MARGIN * np.linalg.norm(network - middle, axis=1).max()
    reasons = [""] * remote.sum()
    # Divided by enough, any place lands on a network that surrounds the origin.
    off_origin = np.linalg.norm(middle - space.positions(np.zeros(1), np.zeros(1))) > 2 * radius
    for slip, right_x, right_y in _corrections(x[remote], y[remote], space, bool(off_origin)):
        lands = np.linalg.norm(space.positions(right_x, right_y) - middle, axis=1) <= radius
        for n in np.flatnonzero(lands & (np.abs(right_y) <= (90 if space.geographic else np.inf))):
            place = f"{right_x[n]:.10g}, {right_y[n]:.10g}"
            reasons[n] = reasons[n] or f"far from the others, but not at {place}: {slip}"
    return reasons


def _corrections(
    x: Array, y: Array, space: Space, both: bool
) -> Iterator[tuple[str, Array, Array]]:
    """What may be wrong, and the right coordinates if so. `both` lets the two be out of scale."""
    first, second = space.axis_names
    yield f"{first} may have the wrong sign", -x, y
    yield f"{second} may have the wrong sign", x, -y
    yield f"{first} and {second} may be swapped", y, x
    yield "both signs may be wrong", -x, -y
    slip = "a misplaced decimal point" if space.geographic else "other units than the rest"
    for factor in (10, 100, 0.1, 0.01) if space.geographic else (1000, 0.001):
        yield f"{first} may have {slip}", factor * x, y
        yield f"{second} may have {slip}", x, factor * y
        if both:
            yield f"both may have {slip}", factor * x, factor * y
