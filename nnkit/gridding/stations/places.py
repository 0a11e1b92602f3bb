"""Numbers the distinct places among some rows."""

import numpy as np

from nnkit.numerics.types import Array, Indices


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


def order_if_distinct(keys: Indices) -> Indices | None:
    """The order that sorts whole numbers from 0 up, or None if any is repeated."""
    if keys.max(initial=0) > 4 * len(keys):
        order = keys.argsort()
        return order if np.diff(keys[order]).all() else None
    rows = np.full(keys.max(initial=0) + 1, -1)
    rows[keys] = np.arange(len(keys))
    return order if len(order := rows[rows >= 0]) == len(keys) else None
