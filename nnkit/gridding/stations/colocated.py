"""Judges reports that share a place and a time, by what the neighbours report."""

import numpy as np
import pandas as pd

from nnkit.gridding.settings import Screening
from nnkit.gridding.space import nearest
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.history import History
from nnkit.gridding.stations.places import repeated
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array, Indices

NEIGHBOURS = 6
SAMPLED_SITES = 2000  # enough to tell how much neighbours usually differ
TOLERANCE = 6.0  # a report with a wider gap, of about four deviations, is contradicted
MISPLACED_SHARE, MISPLACED_REPORTS = 0.2, 3
STEADY_GAP, SIGN_TEST = 2.0, 3.0


def without_contradicted(
    found: list[History], positions: Array, mode: Screening, findings: Findings
) -> list[History]:
    """Of the reports that share a place and a time, drop those that the neighbours contradict.

    In the mode "list" they stay, unless they would be averaged with a trusted one.
    """
    if mode == "off":
        return found
    gaps = [_disagreement(history, positions) for history in found]
    misplaced = [
        pair
        for history, gap in zip(found, gaps, strict=True)
        if gap.any() and "station" in history.rows
        for pair in _misplaced(history.rows, gap)
    ]
    return [
        _without(history, gap > TOLERANCE, misplaced, mode == "reject", findings)
        for history, gap in zip(found, gaps, strict=True)
    ]


def _without(
    history: History, wrong: np.ndarray, misplaced: list, drop: bool, findings: Findings
) -> History:
    rows, name, elsewhere = history.rows, history.variable.name, np.zeros_like(wrong)
    if not (misplaced or wrong.any()):
        return history
    outranked = rows.groupby(["slice", "site"])["trusted"].transform("any").to_numpy()
    if misplaced:
        elsewhere = pd.MultiIndex.from_frame(rows[["site", "station"]]).isin(misplaced)
        # The station that belongs there cannot be wrong for disagreeing with it.
        wrong = wrong & ~rows["site"].isin([site for site, _ in misplaced]).to_numpy()
    leaves = outranked | drop
    for action, chosen in ("dropped", leaves), ("suspect", ~leaves):
        reason = "has another station's coordinates, and does not match its neighbours there"
        findings.add_stations(action, reason, rows[elsewhere & chosen], variable=name)
        chosen = chosen & wrong
        reason = "another report at this place matches the neighbours far better"
        findings.add(action, reason, rows[chosen], variable=name, value=history.values[chosen, 0])
    return history.where(~(leaves & (wrong | elsewhere)))


def _disagreement(history: History, positions: Array) -> Array:
    """Each report's gap from the one at its site and time that suits the neighbours best.

    Gaps are multiples of how much a station then usually differs from its neighbours.
    """
    slices, sites, trusted = (history.rows[key].to_numpy() for key in ("slice", "site", "trusted"))
    values = history.values[:, :2]
    gaps = np.zeros(len(sites))
    keys = slices * len(positions) + sites
    if (shared := repeated(keys)).any():
        differ = pd.DataFrame(values[shared]).groupby(keys[shared]).transform("nunique") > 1
        shared[shared] = differ.any(axis=1)
        rows_at = pd.Series(slices).groupby(slices).indices
        for number in np.unique(slices[shared]):
            rows = rows_at[number]
            gaps[rows[shared[rows]]] = _judge(sites[rows], values[rows], shared[rows], positions)
    return gaps * ~trusted


def _judge(sites: Indices, values: Array, disputed: np.ndarray, positions: Array) -> Array:
    undisputed, first = np.unique(sites[~disputed], return_index=True)
    if len(undisputed) < 3:
        return np.zeros(disputed.sum())
    places, others = positions[undisputed], values[~disputed][first]
    sample = evenly(len(places), SAMPLED_SITES)
    around = nearest(places, places[sample], NEIGHBOURS + 1)[1][:, 1:]
    usual = np.median(_size(others[sample] - np.median(others[around], axis=1)))

    sites, values = sites[disputed], values[disputed]
    expected = np.median(others[nearest(places, positions[sites], NEIGHBOURS)[1]], axis=1)
    order = np.lexsort((*values.T, _size(values - expected), sites))
    best = order[np.searchsorted(sites[order], sites)]
    # Where most neighbours agree exactly, as on a dry day, they say nothing about wet gauges.
    return _size(values - values[best]) / (usual or np.ptp(others) or np.inf)


def _size(differences: Array) -> Array:
    return np.linalg.norm(differences, axis=1)


def _misplaced(reports: pd.DataFrame, gaps: Array) -> pd.MultiIndex:
    """(site, station) of each station that, time after time, suits a shared site the worse.

    It is either often contradicted or, by a sign test over a long series, steadily further from
    the other station there than stations at different places are from each other.
    """
    tally = (
        reports.assign(wrong=gaps > TOLERANCE, gap=np.where(gaps > 0, gaps, np.nan))
        .groupby(["site", "station"])
        .agg(
            wrong=("wrong", "sum"),
            share=("wrong", "mean"),
            losses=("gap", "count"),
            gap=("gap", "median"),
        )
    )
    best_there = tally.groupby(level="site").transform("min")
    often = (tally["wrong"] >= MISPLACED_REPORTS) & (tally["share"] > MISPLACED_SHARE)
    lead = (tally["losses"] - best_there["losses"]) / np.sqrt(
        tally["losses"] + best_there["losses"]
    )
    steadily = (lead > SIGN_TEST) & (tally["gap"] > STEADY_GAP)
    return tally.index[(often & (tally["wrong"] > 10 * best_there["wrong"])) | steadily]
