"""The contract of a split plugin, and helpers for writing one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np

from nnkit.contracts.parameters import Configurable
from nnkit.errors import InputError, PluginError
from nnkit.numerics.types import Array, Indices

__all__ = ["NEVER_TESTED", "Fold", "Folds", "SampleInfo", "group_folds", "need_at_least"]

NEVER_TESTED = -1
#: The positions of the training samples, and of the test samples.
Fold = tuple[Indices, Indices]


@dataclass(frozen=True)
class SampleInfo:
    """What splits know of each sample. `Splitter.needs` says which optional fields to fill."""

    time: Indices  # steps from the start, or else the row's position
    known_at: Indices  # the first time at which its target is known
    classes: Indices | None = None
    groups: Indices | None = None  # group or fold numbers, from the split's `column`
    places: Array | None = None  # in km on the sphere, or else in the coordinates' units
    same_inputs: Indices | None = None  # a number that samples which must stay together share
    copies: Indices | None = None  # the same for whole rows, which nnkit takes out of test sets
    chain_known_at: Indices | None = None  # the same as `known_at`, for a chain's last target
    positions: Indices | None = None  # of its row in the table, from 0
    stations: Indices | None = None
    #: The places at which a map will be drawn. This alone has no row for each sample.
    map_places: Array | None = None

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Indices) -> Self:
        own = {k: v[rows] for k, v in vars(self).items() if v is not None and k != "map_places"}
        return replace(self, **own)


@dataclass(frozen=True)
class Folds:
    """Gives (training samples, test samples) for each fold, from each sample's fold number."""

    tested_in: Indices  # from 0, or `NEVER_TESTED`
    #: For splits in time: each sample's time, and when its target becomes known.
    clock: tuple[Indices, Indices] | None = None

    def __len__(self) -> int:
        return max(int(self.tested_in.max()), 0) + 1

    def __getitem__(self, fold: int) -> Fold:
        test = self.tested_in == fold
        train = ~test
        if self.clock and test.any():
            time, known_at = self.clock
            train &= known_at <= time[test].min()
        return np.flatnonzero(train), np.flatnonzero(test)

    def __iter__(self) -> Iterator[Fold]:
        return (self[fold] for fold in range(len(self)))


class Splitter(Configurable):
    """Divides samples into training and test sets. Subclass it, and write `split`.

    A parameter that is named as a key of a config's split, such as `folds` or `column`, is given
    there. Any other goes under the split's `options`.

    Examples
    --------
    >>> import numpy as np
    >>> import nnkit
    >>> class Alternate(nnkit.Splitter):
    ...     def split(self, samples, rng):
    ...         rows = np.arange(len(samples))
    ...         return [(rows[::2], rows[1::2]), (rows[1::2], rows[::2])]
    >>> nnkit.register("alternate", Alternate)
    """

    #: The fields of `SampleInfo` that it cannot do without. With "stations", `time` is real too.
    needs: ClassVar[
        tuple[Literal["classes", "groups", "places", "map_places", "stations"], ...]
    ] = ()
    #: Tuning divides the training samples in the same way, with fewer `folds`.
    nests: ClassVar[bool] = False

    def split(self, samples: SampleInfo, rng: np.random.Generator) -> Iterable[Fold]:
        """A pair of arrays for each fold: the positions of its training and its test samples.

        Test sets may overlap. All that is random must come from `rng`.
        """
        raise PluginError(f"{type(self).__name__} must implement split(samples, rng)")

    def follows_time(self) -> bool:
        """Optional: whether test samples come after the training ones. Samples are then sorted."""
        return False

    def shuffles(self) -> bool:
        """Optional: whether it draws single samples. It is then shown one of each set of copies."""
        return False

    def keeps_order(self) -> bool:
        """Optional: whether test sets are runs of samples, as a model with memory needs."""
        return self.follows_time()


def need_at_least(wanted: int, available: int, things: str) -> None:
    """Refuse a split for which there are too few things, such as "rows"."""
    if available < wanted:
        raise InputError(f"this split needs {wanted:,} {things}, and there are {available:,}")


def group_folds(groups: Indices, folds: int, rng: np.random.Generator, things: str) -> Indices:
    """Each sample's fold. Whole groups go in random order to the fold that is then smallest."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    need_at_least(folds, len(sizes), things)
    fold_of, filled = np.empty(len(sizes), np.intp), np.zeros(folds, np.intp)
    for group in rng.permutation(len(sizes)):
        fold_of[group] = smallest = filled.argmin()
        filled[smallest] += sizes[group]
    return fold_of[members]
