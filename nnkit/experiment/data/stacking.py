"""A data set's training table and its test table, if it has one, as one run of rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nnkit.contracts.validation import is_sparse
from nnkit.numerics.types import Array, Indices
from nnkit.tables import Table


@dataclass(frozen=True)
class StackedTables:
    """The training rows, and then any test rows. Their columns are matched by name."""

    tables: list[Table]

    def joined(self, take: Callable[[Table], Any]) -> Any:
        """What `take` gives for each table, as one array."""
        parts = [take(table) for table in self.tables]
        if is_sparse(parts[0]):
            from scipy.sparse import vstack

            return vstack(parts, format="csr")
        return np.concatenate(parts)

    def numbers(self, name: str) -> Array:
        """A column as floats."""
        return self.joined(lambda table: table.numbers(table.find(name, loosely=False)))

    def codes(self, name: str) -> tuple[Array, pd.Index]:
        """A number for each row's value, NaN where there is none, and the values."""
        columns = [table.column(table.find(name, loosely=False)) for table in self.tables]
        codes, values = pd.factorize(pd.concat(columns))
        return np.where(codes < 0, np.nan, codes), values

    def texts(self, name: str) -> pd.Series:
        """A column as text, by position."""
        parts = [table.texts(table.find(name, loosely=False)) for table in self.tables]
        return pd.concat(parts, ignore_index=True)

    @property
    def frame(self) -> pd.DataFrame:
        """All the rows, under the first table's names and with what is known of it."""
        first, *others = self.tables
        spelt = {name.casefold(): name for name in first.names}
        renamed = [t.frame.rename(columns=lambda n: spelt.get(n.casefold(), n)) for t in others]
        return replace(first, frame=pd.concat([first.frame, *renamed])).to_frame()

    def __len__(self) -> int:
        return sum(map(len, self.tables))

    @property
    def is_test(self) -> np.ndarray:
        """Whether each row is from the test table."""
        return np.arange(len(self)) >= len(self.tables[0])

    @property
    def lines(self) -> Indices:
        """Each row's line in its file, or else its position in its table."""
        return self.joined(
            lambda table: np.arange(len(table)) if table.lines is None else table.lines
        ).astype(np.intp)

    def where(self, row: int) -> str:
        """Where a row came from, for a message."""
        first = len(self.tables[0])
        return self.tables[0].where(row) if row < first else self.tables[1].where(row - first)
