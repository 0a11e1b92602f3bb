"""Finds rows that repeat others. A model that has seen one is not tested by its copy."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nnkit.contracts.validation import is_sparse
from nnkit.numerics.types import Indices

MANY_INPUTS = 50  # with so many distinct inputs, a random split keeps all of one's rows together
FEW_LEVELS = 10  # of a numeric input that is a factor
FEW_OUTCOMES = 20  # of a numeric target that is a grade or a count
REPLICATED = 1.25  # distinct rows for each distinct input, from which repeats are new trials


class Repeats(NamedTuple):
    """Numbers that samples share. Each is None if no samples do, or if that is natural."""

    together: Indices | None = None  # a random split keeps these on one side
    copies: Indices | None = None  # no split tests one of these after training on another


def find_repeats(
    X: Any, y: np.ndarray, columns: Iterable[pd.Series], when: Any, are_places: bool
) -> Repeats:
    """`columns` are the inputs as the table has them, and `when` tells apart the rows' times.

    New data would repeat rows too where a few outcomes go with the levels of a few factors, or
    where the same few inputs give several outcomes. Only those repeats are not copies.
    """
    inputs, distinct = _numbered(X)
    if distinct == len(inputs):
        return Repeats()
    rows, distinct_rows = _numbered(pd.DataFrame(y).assign(inputs=inputs))
    copies, distinct_copies = _numbered(np.column_stack([rows, when]))
    outcomes, are_labels = _numbered(y)[1], y.ndim == 1
    discrete = are_labels or outcomes <= min(FEW_OUTCOMES, distinct_rows - 1)
    signs = (
        distinct_rows >= REPLICATED * distinct,
        not are_places and _are_factors(columns, distinct),
    )
    many = are_places or distinct >= MANY_INPUTS
    natural = discrete and (all(signs) if many else any(signs))
    found = None if natural or distinct_copies == len(rows) else copies
    return Repeats(inputs if many else found, found)


def _are_factors(columns: Iterable[pd.Series], distinct: int) -> bool:
    """Whether the inputs have few levels each, and at least half of their combinations occur."""
    combinations, is_measured = 1, False
    for column in columns:
        levels, is_numeric = column.nunique(dropna=False), column.dtype.kind in "iuf"
        combinations *= levels
        if combinations > 2 * distinct or (is_numeric and levels > FEW_LEVELS):
            return False
        is_measured |= is_numeric and levels == distinct and bool(np.any(column.dropna() % 1))
    return not is_measured  # one column of fractions fills its own combinations


def _numbered(table: Any) -> tuple[Indices, int]:
    """A number that equal rows share, and how many there are."""
    if is_sparse(table):  # it sums each row in order, so equal rows give equal results
        filled = table.copy()
        filled.data = np.nan_to_num(filled.data, nan=np.pi)
        prints = filled @ np.random.default_rng(0).random(table.shape[1])
    else:
        prints = pd.util.hash_pandas_object(pd.DataFrame(table, copy=False), index=False)
    numbers, distinct = pd.factorize(np.asarray(prints))
    return numbers, len(distinct)
