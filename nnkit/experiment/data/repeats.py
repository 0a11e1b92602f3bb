"""Finds rows that repeat others. A model that has seen one is not tested by its copy."""

from typing import Any

import numpy as np
import pandas as pd

from nnkit.contracts.validation import is_sparse
from nnkit.numerics.types import Indices

#: Inputs with fewer distinct rows are categories, which new data would repeat as well.
MANY_INPUTS = 50


def same_inputs(X: Any, are_places: bool) -> Indices | None:
    """A number that rows with the same inputs share, if there are such rows to keep together."""
    numbers, distinct = pd.factorize(_fingerprints(X))
    matters = are_places or len(distinct) >= MANY_INPUTS
    return numbers if matters and len(distinct) < len(numbers) else None


def copies_of_training(input_numbers: Indices, y: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """Whether each row is a test row with the inputs and the targets of a training row.

    `input_numbers` come from `same_inputs`.
    """
    rows = _fingerprints(pd.DataFrame(y).assign(inputs=input_numbers))
    return tested & np.isin(rows, rows[~tested])


def _fingerprints(table: Any) -> np.ndarray:
    if is_sparse(table):  # it sums each row in order, so equal rows give equal results
        return table @ np.random.default_rng(0).random(table.shape[1])
    return pd.util.hash_pandas_object(pd.DataFrame(table, copy=False), index=False).to_numpy()
