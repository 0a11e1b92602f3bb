"""Gives each observation the place that a second table lists for its station."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting, listing, near_miss
from nnkit.gridding.inputs.ids import loosely, match
from nnkit.gridding.inputs.locations import Located, locate
from nnkit.gridding.inputs.tables import announce
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.moves import SEVERAL, with_moves
from nnkit.tables.names import usual_for
from nnkit.tables.roles import Roles

SUGGESTED_IDS = 20  # a suggestion compares an id with the whole list


def look_up(observed: Roles, listed: Roles, crs: str | None, findings: Findings) -> Located:
    """What `locate` gives, for each row of the observations, and a `station` label."""
    ours, theirs = _id_columns(observed, listed)
    places, space, columns = locate(listed, crs)
    announce(listed.table, {"station": theirs, **columns})
    places["station"] = labels(listed, theirs)
    every = places.astype({"problem": object}).set_axis(listed.table.texts(theirs).fillna(""))
    places = _one_place_each(every.drop("", errors="ignore"))
    codes, ids = pd.factorize(observed.table.texts(ours).fillna(""))
    matches = match(ids, places.index)
    if matches.isna().all():
        raise InputError(
            f"no {ours} in {observed.table.path} ({listing(ids, 3)}) matches a {theirs} in "
            f"{listed.table.path} ({listing(places.index, 3)}). Name the column with ",
            Setting("station"),
            setting="stations",
        )
    if respelt := int((matches.notna() & (matches != ids))[codes].sum()):
        reason = "ids differ from the station list's only by leading zeros, case, accents or spaces"
        findings.count("matched", reason, respelt, "")
    found = places.reindex(matches).reset_index(drop=True)
    for count, row in enumerate(np.flatnonzero(matches.isna())):
        hint = near_miss(ids[row], places.index) if count < SUGGESTED_IDS else ""
        cause = f". {hint}" if hint else ""
        found.loc[row, ["station", "problem"]] = ids[row], f"not in the station list{cause}"
    found = found.take(codes).reset_index(drop=True)
    if every.index.has_duplicates:
        found = with_moves(found, matches.take(codes), every, observed, listed)
    return Located(found, space, {"station": ours})


def labels(roles: Roles, id_column: str) -> pd.Series:
    """Station ids, each followed by the station's name if the table has one."""
    ids, name = roles.table.texts(id_column), roles.usual("name")
    return ids if name in (None, id_column) else (ids + " " + roles.table.texts(name)).fillna(ids)


def trusted_rows(observed: Roles, listed: Roles | None, trust: Sequence[str]) -> np.ndarray:
    """Which rows are of these stations. One that is only in the list of stations has none."""
    if not trust:
        return np.zeros(len(observed.table), bool)
    if not (column := _id_columns(observed, listed)[0] if listed else observed.column("station")):
        raise InputError(
            *(Setting("trust"), f" needs station ids, and {observed.table.path} has no such "),
            *("column. Name it with ", Setting("station")),
            setting="trust",
        )
    ids, wanted = observed.table.texts(column), pd.Index(trust, dtype=object)
    known = pd.Index(ids.dropna().unique())
    matches = match(wanted, known)
    unknown = wanted[matches.isna()]
    if listed:
        silent = pd.Index(listed.table.texts(_id_columns(observed, listed)[1]).dropna().unique())
        unknown = unknown[match(unknown, silent).isna()]
    if len(unknown):
        hint = near_miss(unknown[0], known) or f"Its ids are {listing(known, 5)}."
        problem = f" names no station in column {column!r} of {observed.table.path}. {hint}"
        raise InputError(Setting("trust", unknown[0]), problem, setting="trust")
    return ids.isin(matches.dropna()).to_numpy(bool)


def _id_columns(observed: Roles, listed: Roles) -> tuple[str, str]:
    """The two tables may name the column alike or each in its own usual way."""
    ours, names = observed.column("station") or _shared(observed, listed), listed.table.names
    choices = [ours, *usual_for("station", names), *usual_for("name", names)]
    candidates = [name for name in choices if name and name in listed.table.names]
    if not (ours and candidates):
        lacking = (listed if ours else observed).table
        raise InputError(
            f"{lacking.path}: cannot tell which column holds station ids, among "
            f"{lacking.listed}. Name it with ",
            Setting("station"),
            setting="stations",
        )
    ids = loosely(pd.Index(observed.table.texts(ours).dropna().unique()))

    def matched(name: str) -> int:
        return ids.isin(loosely(pd.Index(listed.table.texts(name)))).sum()

    return ours, max(candidates, key=matched)


def _shared(observed: Roles, listed: Roles) -> str | None:
    """The column that both tables have, if it is the only one with no other role."""
    taken = [
        *observed.values,
        *observed.time,
        *(listed.coordinates or ()),
        listed.column("elevation"),
    ]
    shared = {*observed.table.names} & {*listed.table.names} - {*taken}
    return shared.pop() if len(shared) == 1 else None


def _one_place_each(places: pd.DataFrame) -> pd.DataFrame:
    places = places.copy()
    spots = places.groupby(level=0)[["x", "y"]].transform("nunique").max(axis=1)
    places.loc[spots > 1, "problem"] = SEVERAL
    usable_first = places.iloc[np.argsort(places["problem"].to_numpy() != "", kind="stable")]
    return usable_first[~usable_first.index.duplicated()]
