"""Sparse rows as a network's inputs. They are scaled and never centred, so they stay sparse."""

from typing import Any

import numpy as np

from nnkit.numerics.types import Array, Indices

__all__ = ["dense_rows", "divided", "peak_spreads", "peaks", "sparse_rows", "worth_keeping_sparse"]

DENSE_SHARE = 0.1  # with more of their cells filled, rows gain little from staying sparse


def worth_keeping_sparse(X: Any) -> bool:
    """Whether X is sparse, and so much of it is zero that it should stay so."""
    return not isinstance(X, np.ndarray) and X.nnz < DENSE_SHARE * X.shape[0] * X.shape[1]


def dense_rows(X: Any) -> Array:
    """X as an array."""
    return X if isinstance(X, np.ndarray) else X.toarray()


def sparse_rows(X: Any) -> Any:
    """X as a CSR array, checked, since native code will follow its indices."""
    from nnkit.numerics.spatial import as_csr

    return as_csr(X)


def peaks(X: Any) -> Array:
    """Each column's largest magnitude."""
    found = np.zeros(X.shape[1])
    np.maximum.at(found, X.indices, np.abs(X.data))
    return found


def peak_spreads(peaks: Array) -> Array:
    """Divisors that bring each column within 1 and magnify no rare word; 0 for an empty one."""
    return np.where(peaks, np.maximum(peaks, min(peaks.max(), 1)), 0)


def divided(X: Any, spreads: Array, limit: float = np.inf) -> Any:
    """Each column over its spread, within a limit. One with no spread gives zero."""
    X = sparse_rows(X).copy()
    X.data = np.clip(X.data / np.where(spreads, spreads, np.inf)[X.indices], -limit, limit)
    return X


def native_parts(X: Any) -> tuple[np.ndarray, Indices | None, Indices | None]:
    """X for a kernel: its values, and for sparse rows their columns and where each row starts."""
    if isinstance(X, np.ndarray):
        return X, None, None
    values = np.append(X.data, X.dtype.type(0))  # never empty, so that it has an address
    return values[:, None], np.append(X.indices, np.intp(0)), X.indptr.astype(np.intp)
