"""Splits that follow the user's own groups, folds or lists of rows."""

import numpy as np
from numpy.random import Generator

import nnkit
from nnkit import InputError, Setting, param
from nnkit.contracts.splitter import Fold, Folds, SampleInfo, group_folds
from nnkit_plugins.splits.rows import InFolds


class ByGroup(InFolds):
    """Whole groups are tested together."""

    column: str | None = param(None, "The column of groups.")

    needs = ("groups",)

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        assert samples.groups is not None
        return Folds(group_folds(samples.groups, self.folds, rng, "groups"))

    def keeps_order(self) -> bool:
        return True


class ByTestTable(nnkit.Splitter):
    """The data set's `test` rows are the one test set."""

    needs = ("groups",)

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        assert samples.groups is not None
        return Folds(samples.groups)

    def keeps_order(self) -> bool:
        return True


class ByColumn(ByTestTable):
    """A test set for each value in a column."""

    column: str | None = param(None, "The column of folds; by default, the one named so.")


class Supplied(nnkit.Splitter):
    """Your own lists of rows, which may overlap. Rows count from 0, without the header.

    A row that a list repeats counts once. Without `train_rows`, a series trains only on what is
    known at the start of each test set.
    """

    test_rows: list[list[int]] | None = param(None, "The rows of each test set.", ge=0)
    train_rows: list[list[int]] | None = param(
        None, "The rows of each training set; by default, all the others.", ge=0
    )

    def check_params(self) -> None:
        super().check_params()
        if not self.test_rows:
            raise InputError("a supplied split needs ", Setting("test_rows"))
        if self.train_rows and len(self.train_rows) != len(self.test_rows):
            counts = len(self.train_rows), len(self.test_rows)
            raise InputError("there are {} training sets and {} test sets".format(*counts))

    def split(self, samples: SampleInfo, rng: Generator) -> list[Fold]:
        assert samples.positions is not None
        folds = []
        for number, rows in enumerate(self.test_rows or []):
            test = np.isin(samples.positions, rows)
            train = ~test
            if self.train_rows:
                train = np.isin(samples.positions, self.train_rows[number])
            elif samples.chain_known_at is not None and test.any():  # a series
                train &= samples.known_at <= samples.time[test].min()
            folds.append((np.flatnonzero(train), np.flatnonzero(test)))
        return folds

    def keeps_order(self) -> bool:
        return True
