"""Nearest neighbours among sparse rows, and rows as directions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnkit.errors import InputError
from nnkit.numerics.sites import Sites, distinct_sites
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext.knn import Estimate

BLOCK_PAIRS = 1 << 20


class SparseIndex:
    """`NeighborIndex` for CSR arrays: every query meets every row, in blocks."""

    def __init__(self, points: Any) -> None:
        self._columns = points.T.tocsr()
        self._squares = _squared_lengths(points)

    def query(self, queries: Any, k: int) -> tuple[Array, Indices]:
        parts = self._map(queries, lambda block: self._nearest(queries[block], k))
        distances, rows = zip(*parts, strict=True)
        return np.vstack(distances), np.vstack(rows)

    def stream(self, queries: Any, k: int, sink: Callable[[slice], Estimate]) -> None:
        self._map(queries, lambda block: sink(block).feed(*self._nearest(queries[block], k)))

    def _map(self, queries: Any, work: Callable[[slice], Any]) -> list[Any]:
        block = max(BLOCK_PAIRS // len(self._squares), 1)
        return map_blocks(lambda start, stop: work(slice(start, stop)), queries.shape[0], block)

    def _nearest(self, queries: Any, k: int) -> tuple[Array, Indices]:
        partial = (-2 * queries @ self._columns).toarray()
        partial += self._squares
        rows = partial.argpartition(k - 1, axis=1)[:, :k]
        rows = np.take_along_axis(rows, np.take_along_axis(partial, rows, 1).argsort(axis=1), 1)
        lengths = _squared_lengths(queries)[:, None]
        squared = np.take_along_axis(partial, rows, 1) + lengths
        squared[squared < 1e-14 * lengths] = 0  # what cancellation leaves of a zero
        return np.sqrt(squared), np.ascontiguousarray(rows)


def as_csr(rows: Any, shape: tuple[int, int] | None = None) -> Any:
    """A checked CSR array, from anything that SciPy can make one of."""
    from scipy.sparse import csr_array

    try:
        array = csr_array(rows, shape=shape)
        array.check_format()
    except ValueError as error:
        raise InputError(f"the sparse rows are damaged: {error}") from error
    return array


def sparse_sites(X: Any, Y: Array, weights: Array | None) -> Sites:
    """`distinct_sites` for CSR rows, which are told apart by two random projections."""
    columns, compact = np.unique(X.indices, return_inverse=True)
    packed = as_csr((X.data, compact, X.indptr), (X.shape[0], max(len(columns), 1)))
    axes = np.random.default_rng(0).normal(size=(packed.shape[1], 2))
    sites = distinct_sites(packed @ axes, Y, weights)
    return sites._replace(points=X[np.unique(sites.labels, return_index=True)[1]])


def directions(X: Any) -> Any:
    """Rows of length one. An added column sets rows of zeros at a right angle to all others."""
    lengths = np.sqrt(_squared_lengths(X))[:, None]
    empty = (lengths == 0).astype(np.float64)
    if isinstance(X, np.ndarray):
        return np.hstack([X / (lengths + empty), empty])
    from scipy.sparse import hstack

    return hstack([X.multiply(1 / (lengths + empty)), as_csr(empty)], format="csr")


def _squared_lengths(X: Any) -> Array:
    return (X * X).sum(axis=1)
