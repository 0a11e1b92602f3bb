"""Fills missing inputs with what the training rows say, and marks where it did."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from nnkit.numerics.types import Array, Indices


def has_gaps(X: Any) -> bool:
    """Whether any value of a dense or sparse array is missing."""
    return bool(np.isnan(X if isinstance(X, np.ndarray) else X.data).any())


@dataclass(frozen=True)
class Imputer:
    """Puts each column's median in its gaps, and adds 0/1 columns that say where they were."""

    medians: Array  # NaN for a column that training never saw filled, which stays constant
    #: The columns that get an indicator. Those with the same gaps, as a category's are, share one.
    marked: Indices

    @classmethod
    def of(cls, X: Any) -> Self:
        """From training rows, dense or sparse."""
        if isinstance(X, np.ndarray):
            gappy = np.flatnonzero(np.isnan(X).any(axis=0))
            medians, gaps = pd.DataFrame(X).median().to_numpy(), np.isnan(X[:, gappy])
        else:  # a column that is mostly zero, with no gaps, has a median of 0 and stays sparse
            gappy, medians = np.unique(X.indices[np.isnan(X.data)]), np.zeros(X.shape[1])
            full = np.union1d(gappy, np.flatnonzero(2 * np.bincount(X.indices) >= X.shape[0]))
            medians[full] = pd.DataFrame(X[:, full].toarray()).median()
            gaps = np.isnan(X[:, gappy].toarray())
        patterns = pd.Index([column.tobytes() for column in gaps.T], dtype=object)
        return cls(medians, gappy[~patterns.duplicated() & ~gaps.all(axis=0)])

    def apply(self, X: Any) -> Any:
        """X without gaps, and with the indicators as its last columns."""
        unknown, fill = np.isnan(self.medians), np.nan_to_num(self.medians)
        if isinstance(X, np.ndarray):
            gaps = np.isnan(X)
            return np.hstack([np.where(gaps | unknown, fill, X), gaps[:, self.marked]])
        from scipy.sparse import csr_array, hstack

        filled = X.copy()
        filled.data = np.where(np.isnan(X.data) | unknown[X.indices], fill[X.indices], X.data)
        indicators = csr_array(np.isnan(X[:, self.marked].toarray()), dtype=float)
        return hstack([filled, indicators], format="csr")
