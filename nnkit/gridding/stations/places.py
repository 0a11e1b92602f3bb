"""Numbers the distinct places among many rows, and puts the rows in order."""

import numpy as np
import pandas as pd

from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices

THREADED_ROWS = 100_000
SPARSE = 4  # possible keys for each row, up to which a table of them all is quicker than a search


def numbered(x: Array, y: Array) -> tuple[Indices, Array, Array]:
    """Each row's place number, by x and then y; and each place's x and y."""
    order = x.argsort()
    x, y, new = x[order], y[order], np.ones(len(x) + 1, bool)
    np.not_equal(x[1:], x[:-1], out=new[1:-1])
    tied = np.flatnonzero(~(new[1:] & new[:-1]))
    # Two sorts of plain numbers take a fifth of the time of one by pairs.
    keys = new[tied].cumsum() * len(tied)
    keys[y[tied].argsort()] += np.arange(len(tied))
    moved = tied[keys.argsort()]
    order[tied], y[tied] = order[moved], y[moved]
    new[1:-1] |= y[1:] != y[:-1]
    numbers, first = np.empty(len(x), np.intp), new[:-1]
    numbers[order] = first.cumsum() - 1
    return numbers, x[first], y[first]


def repeated(keys: Indices) -> np.ndarray:
    """Marks the whole numbers, from 0 up, that occur more than once."""
    if keys.max(initial=0) > SPARSE * len(keys):
        return pd.Index(keys).duplicated(keep=False)
    counts = np.bincount(keys)
    return counts[keys] > 1 if counts.max(initial=0) > 1 else np.zeros(len(keys), bool)


def order_if_distinct(keys: Indices) -> Indices | None:
    """The order that sorts whole numbers from 0 up, or None if any is repeated."""
    if keys.max(initial=0) > SPARSE * len(keys):
        order = keys.argsort()
        return order if np.diff(keys[order]).all() else None
    rows = np.full(keys.max(initial=0) + 1, -1)
    rows[keys] = np.arange(len(keys))
    return order if len(order := rows[rows >= 0]) == len(keys) else None


def reordered(rows: pd.DataFrame, order: Indices) -> pd.DataFrame:
    """`rows.take(order)`, with the columns shared among threads."""
    if len(rows) < THREADED_ROWS:
        return rows.take(order)
    parts = [rows.index, *(rows[name].array for name in rows)]
    index, *columns = map_blocks(lambda number, _: parts[number].take(order), len(parts), 1)
    return pd.DataFrame(dict(zip(rows, columns, strict=True)), index, copy=False)
