"""A data set's training table and its test table, if it has one, as one run of rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nnkit.numerics.types import Array, Indices
from nnkit.tables import as_numbers, find_column, locate
from nnkit.validation import is_sparse


@dataclass(frozen=True)
class Rows:
    tables: list[pd.DataFrame]

    def joined(self, take: Callable[[pd.DataFrame], Any]) -> Any:
        parts = [take(table) for table in self.tables]
        if is_sparse(parts[0]):
            from scipy.sparse import vstack

            return vstack(parts, format="csr")
        return np.concatenate(parts)

    def numbers(self, name: str) -> Array:
        return self.joined(lambda table: as_numbers(table[find_column(table, name)]))

    def codes(self, name: str) -> tuple[Array, pd.Index]:
        """A number for each row's value, NaN where there is none, and the values."""
        codes, values = pd.factorize(pd.concat(t[find_column(t, name)] for t in self.tables))
        return np.where(codes < 0, np.nan, codes), values

    @property
    def owners(self) -> Indices:
        """Each row's table: 0 for training, 1 for test."""
        return np.repeat(range(len(self.tables)), [len(table) for table in self.tables])

    @property
    def lines(self) -> Indices:
        """Each row's line in its file, or else its position in its table."""
        return self.joined(
            lambda t: t.index.to_numpy(np.intp) if t.index.name == "line" else np.arange(len(t))
        )

    def where(self, row: int) -> str:
        first = len(self.tables[0])
        return locate(self.tables[0], row) if row < first else locate(self.tables[1], row - first)
