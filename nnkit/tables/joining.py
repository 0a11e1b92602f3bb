"""Puts columns and tables end to end."""

from collections.abc import Sequence

import pandas as pd


def end_to_end(columns: Sequence[pd.Series], decimal: str | None) -> pd.Series:
    """One column of them all. Beside text, numbers are spelt with the `decimal` mark."""
    if len({column.dtype.kind in "iuf" for column in columns}) > 1:
        columns = [_spelt(column, decimal) for column in columns]
    return pd.concat(columns)


def _spelt(column: pd.Series, decimal: str | None) -> pd.Series:
    text = column.astype("string[pyarrow]")
    if column.dtype.kind != "f":
        return text
    return text.str.removesuffix(".0").str.replace(".", decimal or ".", regex=False)
