"""Splits of single rows: at random, in their order, or in time."""

import numpy as np
from numpy.random import Generator

import nnkit
from nnkit import InputError, Setting, param
from nnkit.contracts.splitter import NEVER_TESTED, Folds, SampleInfo, need_at_least
from nnkit.numerics.statistics import deal
from nnkit.numerics.types import Indices

SIZE = "Test rows: a fraction below 1, or else a count."
GAP = "Time steps left out before each test set."


class InFolds(nnkit.Splitter):
    """A split with a given number of test sets."""

    folds: int = param(5, "How many test sets.", ge=2)


class KFold(InFolds):
    """Each row is tested once."""

    shuffle: bool = param(True, "Draw test rows at random; false keeps them consecutive.")

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        count = len(samples)
        need_at_least(self.folds, count, "rows")
        if self.shuffle:
            return Folds(deal(rng.permutation(count), self.folds))
        return Folds(np.arange(count) * self.folds // count)

    def shuffles(self) -> bool:
        return self.shuffle

    def keeps_order(self) -> bool:
        return not self.shuffle


class Stratified(InFolds):
    """Each row is tested once, with the classes in proportion."""

    needs = ("classes",)

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        need_at_least(self.folds, len(samples), "rows")
        return Folds(deal(_shuffled_by_class(samples, rng), self.folds))

    def shuffles(self) -> bool:
        return True


class Holdout(nnkit.Splitter):
    """One test set, with the classes in proportion; without shuffling, the last rows."""

    test_size: float = param(0.2, SIZE, gt=0)
    shuffle: bool = param(True, "Draw test rows at random; false takes the last.")
    gap: int = param(0, GAP, ge=0)

    def check_params(self) -> None:
        super().check_params()
        if self.shuffle and self.gap:
            raise InputError("a gap needs ", Setting("shuffle", False))

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        if not self.shuffle:
            return _in_time(samples, 1, self.test_size, self.gap)
        order, size = _shuffled_by_class(samples, rng), _count(self.test_size, len(samples))
        need_at_least(size + 1, len(order), "rows")
        tested_in = np.full(len(order), NEVER_TESTED)
        # Even intervals along the order keep the classes in proportion.
        tested_in[order[(2 * np.arange(size) + 1) * len(order) // (2 * size)]] = 0
        return Folds(tested_in)

    def shuffles(self) -> bool:
        return self.shuffle

    def follows_time(self) -> bool:
        return not self.shuffle


class Rolling(InFolds):
    """Test sets one after another in time, each trained on what is known at its start.

    This is rolling-origin evaluation with an expanding window, as scikit-learn's `TimeSeriesSplit`.
    """

    test_size: float | None = param(None, f"{SIZE} By default, 1 / (folds + 1).", gt=0)
    gap: int = param(0, GAP, ge=0)

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        return _in_time(samples, self.folds, self.test_size, self.gap)

    def follows_time(self) -> bool:
        return True


def _count(test_size: float, available: int) -> int:
    return max(round(test_size * available if test_size < 1 else test_size), 1)


def _shuffled_by_class(samples: SampleInfo, rng: Generator) -> Indices:
    order, classes = rng.permutation(len(samples)), samples.classes
    return order if classes is None else order[np.argsort(classes[order], kind="stable")]


def _in_time(samples: SampleInfo, folds: int, test_size: float | None, gap: int) -> Folds:
    times, rank = np.unique(samples.time, return_inverse=True)
    size = _count(test_size or max(len(times) // (folds + 1), 1), len(times))
    need_at_least(folds * size + 1, len(times), "time steps")
    tested_in = np.maximum((rank - (len(times) - folds * size)) // size, NEVER_TESTED)
    return Folds(tested_in, (samples.time, samples.known_at + gap))
