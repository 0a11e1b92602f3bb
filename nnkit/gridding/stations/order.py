"""Finds the variables that cannot exceed one another, such as dew point and temperature."""

import re
from itertools import combinations
from typing import NamedTuple

import numpy as np

from nnkit.gridding.kinds import DEW_POINT, TEMPERATURE
from nnkit.gridding.stations.history import History
from nnkit.gridding.stations.variables import Variable
from nnkit.tables.names import plain

NEARLY_ALL = 0.95
#: How a name says that it is a minimum, a maximum or a mean; the last form is a code such as "TX".
RANKS = {
    -1: r"min(imum|imale?|ima)?|(?<=^t)n(?=k?$)",
    1: r"max(imum|imale?|ima)?|(?<=^t)x(?=k?$)",
    0: r"mean|average|avg|(?<=^t)[gm](?=k?$)",
}


class Ordering(NamedTuple):
    """One variable gives way where it would cross another. Both are numbers of variables."""

    moved: int
    fixed: int
    #: Whether `moved` is the lower of the two.
    lower: bool


class _Meaning(NamedTuple):
    quantity: str
    rank: int


def orderings(histories: list[History]) -> list[Ordering]:
    """Those that the names imply and the reports obey, in the order in which to apply them.

    A mean stays as it is, a minimum gives way to a maximum, and dew point to temperature.
    """
    meanings = {
        number: _meaning(one.variable)
        for number, one in enumerate(histories)
        if not one.variable.kind.vector
    }

    def firmness(number: int) -> tuple[bool, int]:
        return meanings[number].quantity == DEW_POINT.name, (0, 1, -1).index(meanings[number].rank)

    found = []
    for fixed, moved in combinations(sorted(meanings, key=firmness), 2):
        for low, high in (moved, fixed), (fixed, moved):
            if _is_under(meanings[low], meanings[high]) and _obey(histories[low], histories[high]):
                found.append(Ordering(moved, fixed, lower=low == moved))
    return sorted(found, key=lambda one: firmness(one.moved))


def _meaning(variable: Variable) -> _Meaning:
    name = plain(variable.name)
    rank = next((rank for rank, pattern in RANKS.items() if re.search(pattern, name)), 0)
    stem = re.sub(RANKS[rank], "", name, count=1)
    for kind in DEW_POINT, TEMPERATURE:
        if variable.kind == kind:
            return _Meaning(kind.name, rank)
    return _Meaning(TEMPERATURE.name if re.fullmatch("tk?", stem) else stem, rank)


def _is_under(low: _Meaning, high: _Meaning) -> bool:
    if low.quantity == high.quantity:
        return low.rank < high.rank
    saturation = (low.quantity, high.quantity) == (DEW_POINT.name, TEMPERATURE.name)
    return saturation and low.rank <= high.rank


def _obey(low: History, high: History) -> bool:
    """Whether nearly all the reports that share a site and a time are in this order."""
    if len({low.variable.units, high.variable.units} - {None}) > 1:
        return False
    first, second = ((one.rows["slice"] + 1j * one.rows["site"]).to_numpy() for one in (low, high))
    _, ours, theirs = np.intersect1d(first, second, assume_unique=True, return_indices=True)
    return bool(ours.size and np.mean(low.values[ours] <= high.values[theirs]) >= NEARLY_ALL)
