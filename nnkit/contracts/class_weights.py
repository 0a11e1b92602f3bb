"""A classifier's `class_weight`, as a factor for each class."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nnkit.errors import InputError, listing
from nnkit.numerics.types import Array


def class_factors(
    class_weight: str | Mapping[Any, float], classes: np.ndarray, totals: Array
) -> Array:
    """A factor for each class. `totals` has the weight of each one's samples."""
    if not isinstance(class_weight, Mapping):
        return totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, np.inf)
    if not (factors := _named(class_weight, classes)) @ totals:
        raise InputError("class_weight leaves every sample at zero", setting="class_weight")
    return factors


def _named(class_weight: Mapping[Any, float], classes: np.ndarray) -> Array:
    """A name that is no class is taken for a misspelling, unless every class has its weight."""
    given = {_name(label): weight for label, weight in class_weight.items()}
    names = [_name(label) for label in classes.tolist()]
    if (unknown := sorted(given.keys() - set(names))) and set(names) - given.keys():
        raise InputError(
            f"class_weight names {listing(unknown)}, and the classes are {listing(names)}",
            setting="class_weight",
        )
    return np.array([given.get(name, 1.0) for name in names], dtype=float)


def _name(label: Any) -> str:
    """One text for 1, 1.0, True and "1", since a config and a table may each have any of them."""
    return str(label if isinstance(label, str) or label % 1 else int(label))
