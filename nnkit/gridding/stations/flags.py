"""Reports what a provider's quality flags did, and points out flags that no reader knows."""

import logging
import re

import numpy as np
import pandas as pd

from nnkit.errors import Setting, listing
from nnkit.gridding.stations.findings import Findings
from nnkit.numerics.types import Array
from nnkit.tables import Table
from nnkit.tables.names import plain

FLAG = r"(data)?(quality|qualitaet|qualitat|qualite|calidad|q[acf]?|qaqc)?(flags?|code|status)?"
MOST_CODES = 12


def flagged_rows(
    table: Table, name: str, values: Array, rows: pd.DataFrame, findings: Findings
) -> np.ndarray:
    """Which of the rows the reader has blanked or changed for their flags. Each is reported."""
    if (column := table.flags.get(name)) not in table.frame:
        if column is None:
            _point_out(table, name, rows.index)
        return np.zeros(len(rows), bool)
    reasons = table.frame[column].set_axis(range(len(table))).iloc[rows.index]
    flagged = reasons.notna().to_numpy()
    dropped = flagged & np.isnan(values)
    findings.add("dropped", reasons[dropped].astype(str), rows[dropped], variable=name)
    for reason, count in reasons[flagged & ~dropped].astype(str).value_counts().items():
        findings.count("changed", reason, count, name)
    return flagged


def _point_out(table: Table, name: str, rows: pd.Index) -> None:
    """What a code means differs between providers, so the user must choose."""
    own = re.escape(plain(name))
    for column in table.names:
        if plain(column) in ("", "q", "code", "data", plain(name), f"{plain(name)}code"):
            continue
        if not re.fullmatch(rf"({own})?{FLAG}|{FLAG}{own}", plain(column)):
            continue
        counts = table.texts(column).iloc[rows].fillna("").value_counts()
        if 1 < len(counts) <= MOST_CODES:
            codes = [f"{code or 'blank'} in {count:,} rows" for code, count in counts.items()]
            logging.getLogger("nnkit").warning(
                "Column %r may hold quality flags (%s), but all its rows are used. To use only "
                "some, give %s.",
                *(column, listing(codes), Setting("where", {column: counts.index[0]})),
            )
