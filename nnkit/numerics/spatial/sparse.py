"""Nearest neighbours among sparse rows, and rows as directions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nnkit.errors import InputError
from nnkit.numerics.spatial.neighbors import tabulate
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext.neighbors import Sink
from nnkit_ext.sparse import Compressed, search

BLOCK_WORK = 1 << 24


class SparseIndex:
    """`NeighborIndex` for CSR arrays: every query meets every row, in blocks."""

    def __init__(self, points: Any) -> None:
        self.size, self.dims = points.shape
        self._columns = Compressed(points.T.tocsr())
        self._squares = _squared_lengths(points)
        self._block = max(BLOCK_WORK // (self.size + points.nnz // 8), 1)

    def query(self, queries: Any, k: int) -> tuple[Array, Indices]:
        return tabulate(partial(self.stream, queries, k), queries.shape[0], k)

    def stream(self, queries: Any, k: int, sink: Callable[[slice], Sink], work: int = 0) -> None:
        if queries.shape[1] != self.dims:
            raise InputError(f"queries must have {self.dims} columns, not {queries.shape[1]}")
        rows = Compressed(as_csr(queries))

        def find(start: int, stop: int) -> None:
            search(self._columns, self._squares, rows, start, stop, sink(slice(start, stop)))

        map_blocks(find, queries.shape[0], min(self._block, max(BLOCK_WORK // (k * k + work), 1)))


def as_csr(rows: Any, shape: tuple[int, int] | None = None) -> Any:
    """A checked CSR array, from anything that SciPy can make one of."""
    from scipy.sparse import csr_array

    try:
        array = csr_array(rows, shape=shape)
        array.check_format()
    except ValueError as error:
        raise InputError(f"the sparse rows are damaged: {error}") from error
    return array


def fingerprints(X: Any) -> Array:
    """Two random projections of each CSR row, which tell unequal rows apart."""
    columns, compact = np.unique(X.indices, return_inverse=True)
    packed = as_csr((X.data, compact, X.indptr), (X.shape[0], max(len(columns), 1)))
    return packed @ np.random.default_rng(0).normal(size=(packed.shape[1], 2))


def directions(X: Any) -> Any:
    """The rows at length one, for cosine distance.

    An added column sets rows of zeros at a right angle to all others.
    """
    lengths = np.sqrt(_squared_lengths(X))[:, None]
    empty = (lengths == 0).astype(np.float64)
    if isinstance(X, np.ndarray):
        return np.hstack([X / (lengths + empty), empty])
    from scipy.sparse import hstack

    return hstack([X.multiply(1 / (lengths + empty)), as_csr(empty)], format="csr")


def _squared_lengths(X: Any) -> Array:
    return (X * X).sum(axis=1)
