"""Matches station ids that two tables may spell differently."""

import numpy as np
import pandas as pd

ACCENTS = "\u0300-\u036f"  # the combining marks


def match(ids: pd.Index, listed: pd.Index) -> pd.Index:
    """For each id, the listed one that is equal or else the only one that is spelt alike."""
    alike = pd.Series(listed, index=loosely(listed), dtype=object)
    alike = alike[~alike.index.duplicated(keep=False)]
    return pd.Index(np.where(ids.isin(listed), ids, alike.reindex(loosely(ids))), dtype=object)


def loosely(ids: pd.Index) -> pd.Index:
    """Without case, accents, spaces or leading zeros."""
    letters = ids.astype(str).str.normalize("NFKD").str.casefold().str.replace("đ", "d")
    return letters.str.replace(f"[\\s{ACCENTS}]", "", regex=True).str.lstrip("0")
