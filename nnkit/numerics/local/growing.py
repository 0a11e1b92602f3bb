"""Arrays that gain rows one by one without being copied each time."""

import numpy as np

from nnkit.numerics.types import Indices


def appended(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The array with more rows, as a view of a store that leaves room for the next ones."""
    store, total = array.base, len(array) + len(rows)
    if not (isinstance(store, _Store) and store.filled == len(array) and len(store) >= total):
        store = _Store((total + total // 4, *array.shape[1:]), array.dtype)
        store[: len(array)] = array
    store[len(array) : total], store.filled = rows, total
    return np.ndarray((total, *array.shape[1:]), array.dtype, store)


class _Store(np.ndarray):
    filled = 0


def put(array: np.ndarray, rows: np.ndarray, slots: Indices) -> np.ndarray:
    """The array with these rows at these slots: in place, unless it must grow."""
    if (extra := slots.max() + 1 - len(array)) > 0:
        array = appended(array, rows[:extra])
    array = np.require(array, requirements="W")
    array[slots] = rows
    return array
