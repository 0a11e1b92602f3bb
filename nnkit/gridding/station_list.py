"""Gives each observation the place that a second table lists for its station."""

import numpy as np
import pandas as pd

from nnkit.errors import InputError, listing, suggestion
from nnkit.gridding.findings import Findings
from nnkit.gridding.geometry import Space
from nnkit.gridding.locations import locate
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.sources import Source

ACCENTS = "\u0300-\u036f"  # the combining marks
SUGGESTED_IDS = 20  # a suggestion compares an id with the whole list


def look_up(
    observed: Source, listed: Source, settings: GridSettings, findings: Findings
) -> tuple[pd.DataFrame, Space]:
    """What `locate` gives, for each row of the observations, and a `station` label."""
    ours, theirs = _id_columns(observed, listed, settings)
    places, space = locate(listed, settings)
    places["station"] = labels(listed, theirs)
    places = places.set_axis(listed.texts(theirs).fillna("")).drop("", errors="ignore")
    places = _one_place_each(places)
    codes, ids = pd.factorize(observed.texts(ours).fillna(""))
    matches = _match(ids, places.index)
    if matches.isna().all():
        raise InputError(
            f"no {ours} in {observed.name} ({listing(ids, 3)}) matches a {theirs} in "
            f"{listed.name} ({listing(places.index, 3)}). Name the column with --station"
        )
    if respelt := int((matches.notna() & (matches != ids))[codes].sum()):
        reason = "ids differ from the station list's only by leading zeros, case, accents or spaces"
        findings.count("matched", reason, respelt, "")
    found = places.reindex(matches).reset_index(drop=True)
    for count, row in enumerate(np.flatnonzero(matches.isna())):
        hint = suggestion(ids[row], places.index) if count < SUGGESTED_IDS else ""
        cause = f". {hint}" if hint.startswith("Did") else ""
        found.loc[row, ["station", "problem"]] = ids[row], f"not in the station list{cause}"
    return found.take(codes).reset_index(drop=True), space


def labels(source: Source, id_column: str) -> pd.Series:
    """Station ids, each followed by the station's name if the table has one."""
    ids, name = source.texts(id_column), source.find("name", None)
    return ids if name in (None, id_column) else (ids + " " + source.texts(name)).fillna(ids)


def _id_columns(observed: Source, listed: Source, settings: GridSettings) -> tuple[str, str]:
    """The two tables may name the column alike or each in its own usual way."""
    ours = observed.choose("station", settings.station)
    usual = [ours in listed.table and ours, listed.find("station", None), listed.find("name", None)]
    if not ours or not any(usual):
        lacking = listed if ours else observed
        raise InputError(
            f"{lacking.name}: cannot tell which column holds station ids, among "
            f"{lacking.listed}. Name it with --station"
        )
    ids = _loosely(pd.Index(observed.texts(ours).dropna().unique()))
    matches = {c: ids.isin(_loosely(pd.Index(listed.texts(c)))).sum() for c in usual if c}
    listed.chosen["station"] = theirs = max(matches, key=matches.__getitem__)
    return ours, theirs


def _one_place_each(places: pd.DataFrame) -> pd.DataFrame:
    places = places.astype({"problem": object})
    spots = places.groupby(level=0)[["x", "y"]].transform("nunique").max(axis=1)
    places.loc[spots > 1, "problem"] = "the station list gives it more than one place"
    usable_first = places.iloc[np.argsort(places["problem"].to_numpy() != "", kind="stable")]
    return usable_first[~usable_first.index.duplicated()]


def _match(ids: pd.Index, listed: pd.Index) -> pd.Index:
    """For each id, the listed one that is equal or else the only one that is spelt alike."""
    alike = pd.Series(listed, index=_loosely(listed), dtype=object)
    alike = alike[~alike.index.duplicated(keep=False)]
    return pd.Index(np.where(ids.isin(listed), ids, alike.reindex(_loosely(ids))), dtype=object)


def _loosely(ids: pd.Index) -> pd.Index:
    letters = ids.astype(str).str.normalize("NFKD").str.casefold()
    return letters.str.replace(f"[\\s{ACCENTS}]", "", regex=True).str.lstrip("0")
