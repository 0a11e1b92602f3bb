"""Divides samples into training and test rows. Every model gets the same division."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnkit.errors import InputError, Setting
from nnkit.experiment.config.sections import Split
from nnkit.numerics.statistics import deal
from nnkit.numerics.types import Array, Indices

#: The keys that each method reads.
METHOD_KEYS = {
    "holdout": {"test_size", "shuffle", "gap"},
    "kfold": {"folds", "shuffle"},
    "stratified": {"folds"},
    "group": {"folds", "column"},
    "blocks": {"folds", "block_size"},
    "rolling": {"folds", "test_size", "gap"},
    "column": {"column"},
    "test": set[str](),
}
BLOCKS_ACROSS = 8  # along the longest side of the data, unless a size is given
NEVER_TESTED = -1


@dataclass(frozen=True)
class SampleInfo:
    """What splits know of each sample."""

    time: Indices  # steps from the start, or else the row's position
    known_at: Indices  # the first time at which its target is known
    classes: Indices | None = None
    groups: Indices | None = None  # group or fold numbers
    places: Array | None = None
    same_inputs: Indices | None = None  # a number that samples with the same inputs share
    chain_known_at: Indices | None = None  # the same as `known_at`, for a chain's last target

    def __getitem__(self, rows: Indices) -> Self:
        return replace(self, **{k: v[rows] for k, v in vars(self).items() if v is not None})


@dataclass(frozen=True)
class Folds:
    """Gives (training rows, test rows) for each fold."""

    tested_in: Indices  # each sample's fold
    #: For splits in time: each sample's time, and when its target becomes known.
    clock: tuple[Indices, Indices] | None = None

    def __len__(self) -> int:
        return max(int(self.tested_in.max()), 0) + 1

    def __getitem__(self, fold: int) -> tuple[Indices, Indices]:
        test = self.tested_in == fold
        train = ~test
        if self.clock and test.any():
            time, known_at = self.clock
            train &= known_at <= time[test].min()
        if not (train.any() and test.any()):
            raise InputError(f"fold {fold} has no {'training' if test.any() else 'test'} rows")
        return np.flatnonzero(train), np.flatnonzero(test)

    def __iter__(self) -> Iterator[tuple[Indices, Indices]]:
        return (self[fold] for fold in range(len(self)))


def with_method(split: Split, default: str, is_series: bool) -> Split:
    """The split with its method decided, after checking that the method reads every key given."""
    given = split.model_fields_set - {"method"}
    implied = {"block_size": "blocks", "column": "column", "test_size": "holdout", "gap": "rolling"}
    guesses = [default, *(method for key, method in implied.items() if key in given)]
    guesses += ["rolling", "kfold", "group"] if is_series else ["kfold", "group", "rolling"]
    method: str = split.method
    if method == "auto":
        method = next((guess for guess in guesses if given <= METHOD_KEYS[guess]), default)
    if unread := sorted(given - METHOD_KEYS[method]):
        takes = " and ".join(sorted(METHOD_KEYS[method])) or "no other key"
        raise InputError(f"the {method} split takes {takes}, not {unread[0]}")
    split = split.model_copy(update={"method": method})
    if is_series and method == "holdout" and "shuffle" not in given:
        split = split.model_copy(update={"shuffle": False})
    if is_series and (method in ("kfold", "stratified") or (method == "holdout" and split.shuffle)):
        raise InputError(f"a {method} split would train on a series' future: use rolling")
    if method == "holdout" and split.shuffle and split.gap:
        raise InputError("a gap needs ", Setting("shuffle", False))
    if split.test_size > 1 and split.test_size % 1:
        raise InputError(Setting("test_size"), " is a fraction below 1, or a whole count")
    return split


def follows_time(split: Split) -> bool:
    """Whether test rows come after the training rows in time."""
    return split.method == "rolling" or (split.method == "holdout" and not split.shuffle)


def shuffles(split: Split) -> bool:
    """Whether single rows are drawn at random, here or in tuning."""
    return split.shuffle and split.method not in ("rolling", "group", "blocks")


def keeps_order(split: Split) -> bool:
    """Whether test sets are runs of consecutive rows, or the user's own choice."""
    return split.method in ("rolling", "column", "test", "group") or not split.shuffle


def divide(split: Split, samples: SampleInfo, seed: int) -> Folds:
    """The folds of a split whose method is decided. The same seed gives the same folds."""
    rng, count = np.random.default_rng(seed), len(samples.time)
    if follows_time(split):
        return _in_time(split, samples)
    if samples.same_inputs is not None and split.method in ("holdout", "kfold", "stratified"):
        # Divide one sample of each set with the same inputs; the others follow it.
        _, firsts, members = np.unique(samples.same_inputs, return_index=True, return_inverse=True)
        _require(1 if split.method == "holdout" else split.folds, len(firsts), "distinct inputs")
        distinct = replace(samples[firsts], same_inputs=None)
        return Folds(divide(split, distinct, seed).tested_in[members])
    if split.method == "holdout":
        return Folds(_holdout(_shuffled(samples.classes, count, rng), _test_count(split, count)))
    if split.method in ("kfold", "stratified"):
        _require(split.folds, count, "rows")
        if not split.shuffle:
            return Folds(np.arange(count) * split.folds // count)
        order = _shuffled(samples.classes if split.method == "stratified" else None, count, rng)
        return Folds(deal(order, split.folds))
    if split.method == "blocks":
        return Folds(
            _group_folds(_blocks(samples.places, split.block_size), split.folds, rng, "blocks")
        )
    assert samples.groups is not None
    if split.method == "group":
        return Folds(_group_folds(samples.groups, split.folds, rng, "groups"))
    return Folds(samples.groups)


def inner_split(split: Split, samples: SampleInfo, folds: int, ordered: bool) -> Split:
    """How tuning divides the training rows: as like the outer split as they allow."""
    grouped = samples.groups is not None and len(np.unique(samples.groups)) >= folds
    if split.method == "blocks":
        return Split(method="blocks", folds=folds, block_size=split.block_size)
    if split.method in ("group", "column") and grouped:
        return Split(method="group", folds=folds)
    if ordered or follows_time(split):
        return Split(method="rolling", folds=folds, gap=split.gap)
    if split.method == "group":
        return Split(method="group", folds=2)
    shuffled_classes = samples.classes is not None and split.shuffle
    method = "stratified" if shuffled_classes else "kfold"
    return split.model_copy(update={"method": method, "folds": folds})


def _require(wanted: int, available: int, things: str) -> None:
    if available < wanted:
        raise InputError(f"this split needs {wanted:,} {things}, and there are {available:,}")


def _test_count(split: Split, available: int) -> int:
    size = split.test_size * available if split.test_size < 1 else split.test_size
    return max(round(size), 1)


def _shuffled(classes: Indices | None, count: int, rng: np.random.Generator) -> Indices:
    """The rows at random, class by class."""
    order = rng.permutation(count)
    return order if classes is None else order[np.argsort(classes[order], kind="stable")]


def _holdout(order: Indices, size: int) -> Indices:
    """Test rows at even intervals along the order, which keeps the classes in proportion."""
    _require(size + 1, len(order), "rows")
    tested_in = np.full(len(order), NEVER_TESTED)
    tested_in[order[(2 * np.arange(size) + 1) * len(order) // (2 * size)]] = 0
    return tested_in


def _in_time(split: Split, samples: SampleInfo) -> Folds:
    """Rolling-origin evaluation with an expanding window, as scikit-learn's `TimeSeriesSplit`.

    Test sets come one after another at the end, each trained on what is known at its start.
    """
    times, rank = np.unique(samples.time, return_inverse=True)
    folds = split.folds if split.method == "rolling" else 1
    size = _test_count(split, len(times))
    if split.method == "rolling" and "test_size" not in split.model_fields_set:
        size = max(len(times) // (folds + 1), 1)
    _require(folds * size + 1, len(times), "time steps")
    tested_in = np.maximum((rank - (len(times) - folds * size)) // size, NEVER_TESTED)
    return Folds(tested_in, (samples.time, samples.known_at + split.gap))


def _blocks(places: Array | None, size: float | None) -> Indices:
    """Each sample's square or cube, for spatial block cross-validation."""
    if places is None:
        raise InputError(
            "spatial blocks need coordinates: name them under ", Setting("coordinates")
        )
    size = size or np.ptp(places, axis=0).max() / BLOCKS_ACROSS * (1 + 1e-9) or 1.0
    cells = np.floor((places - places.min(axis=0)) / size)
    blocks = np.zeros(len(cells), np.intp)
    for along_axis in cells.T:  # several times quicker than `np.unique` of whole rows
        steps, step = np.unique(along_axis, return_inverse=True)
        blocks = np.unique(blocks * len(steps) + step, return_inverse=True)[1]
    return blocks


def _group_folds(groups: Indices, folds: int, rng: np.random.Generator, things: str) -> Indices:
    """Whole groups to folds, in random order, each to the fold that is then smallest."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    _require(folds, len(sizes), things)
    fold_of, filled = np.empty(len(sizes), np.intp), np.zeros(folds, np.intp)
    for group in rng.permutation(len(sizes)):
        fold_of[group] = smallest = filled.argmin()
        filled[smallest] += sizes[group]
    return fold_of[members]
