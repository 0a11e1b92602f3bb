"""Divides samples by a split plugin. Every model gets the same division."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnkit import host
from nnkit.contracts.splitter import Fold, Folds, SampleInfo, Splitter, need_at_least
from nnkit.errors import InputError, PluginError, Setting
from nnkit.experiment.config.sections import Split
from nnkit.numerics.types import Indices

#: The method that a key stands for, if none is named.
IMPLIED = {
    "block_size": "blocks",
    "column": "column",
    "test_size": "holdout",
    "gap": "rolling",
    "test_rows": "supplied",
    "at": "matched",
    "length": "outages",
}
COPIED = "of the test set that repeat a training row"
ALONE = "of the test set at a time with no training row"
IF_GENUINE = ". If the repeats are separate observations, set ", Setting("allow_copies", True)
NOTHING_LEFT = {
    COPIED: (
        "these repeat the training rows: give other test rows, or another random_state",
        *IF_GENUINE,
    ),
    ALONE: (
        "a network's test rows need training rows at their times: split by stations or outages",
    ),
}


@dataclass(frozen=True)
class Division:
    """Gives (training samples, test samples) for each fold that a plugin made."""

    folds: Folds | list[Fold]
    #: The one that stood for each sample, if the plugin was shown one of each set of copies.
    stand_ins: Indices | None = None
    copies: Indices | None = None  # a number that samples share with their copies
    times: Indices | None = None  # in a network, where only what is reported at a time is known

    def __len__(self) -> int:
        return len(self.folds)

    def __getitem__(self, fold: int) -> Fold:
        train, test = self._as_made(fold)
        for reason, spared in self._spared(train, test).items():
            if not len(test := test[~np.isin(test, spared)]):
                raise InputError(*NOTHING_LEFT[reason])
        return train, test

    def __iter__(self) -> Iterator[Fold]:
        return (self[fold] for fold in range(len(self)))

    def spared(self, fold: int) -> dict[str, Indices]:
        """The samples that are taken out of a fold's test set, by the reason."""
        return self._spared(*self._as_made(fold))

    def _as_made(self, fold: int) -> Fold:
        train, test = self.folds[fold]
        if not (len(train) and len(test)):
            raise InputError(f"fold {fold} has no {'training' if len(test) else 'test'} rows")
        if self.stand_ins is not None:
            train, test = (np.flatnonzero(np.isin(self.stand_ins, part)) for part in (train, test))
        return train, test

    def _spared(self, train: Indices, test: Indices) -> dict[str, Indices]:
        found = {}
        if self.copies is not None:
            found[COPIED] = test[np.isin(self.copies[test], self.copies[train])]
        if self.times is not None:
            found[ALONE] = test[~np.isin(self.times[test], self.times[train])]
        return found


def plugin_of(method: str) -> type[Splitter]:
    """The class of a split's method."""
    return host.find(method, "split").cls


def keys_of(method: str) -> set[str]:
    """The keys of a split section that the method reads."""
    cls = plugin_of(method)
    parameters = set(cls().get_params())
    keys = parameters & Split.model_fields.keys()
    if parameters - keys:
        keys.add("options")
    return keys | {"at"} if "map_places" in cls.needs else keys


def splitter(split: Split) -> Splitter:
    """The plugin of a split whose method is decided, with its parameters."""
    given = split.model_fields_set - {"method", "options", "at"}
    # The section has checked its own keys, which may be long lists.
    found = plugin_of(split.method)().set_params(**{key: getattr(split, key) for key in given})
    return found.set_params(**split.options)


def with_method(split: Split, default: str, is_series: bool) -> Split:
    """The split with its method decided, after checking that the method reads every key given."""
    given = split.model_fields_set - {"method"}
    guesses = [default, *(method for key, method in IMPLIED.items() if key in given)]
    guesses += ["rolling", "kfold", "group"] if is_series else ["kfold", "group", "rolling"]
    method = split.method
    if method == "auto":
        method = next((guess for guess in guesses if given <= keys_of(guess)), default)
    if unread := sorted(given - keys_of(method)):
        takes = " and ".join(sorted(keys_of(method))) or "no other key"
        raise InputError(f"the {method} split takes {takes}, not {unread[0]}")
    split = split.model_copy(update={"method": method})
    if is_series and method == "holdout" and "shuffle" not in given:
        split = split.model_copy(update={"shuffle": False})
    if is_series and (method == "kfold" or splitter(split).shuffles()):
        raise InputError(f"a {method} split would train on a series' future: use rolling")
    splitter(split).check_params()
    if split.test_size > 1 and split.test_size % 1:
        raise InputError(Setting("test_size"), " is a fraction below 1, or a whole count")
    return split


def divide(split: Split, samples: SampleInfo, seed: int) -> Division:
    """The folds of a split whose method is decided. The same seed gives the same folds."""
    plugin, shown, stand_ins = splitter(split), samples, None
    if samples.same_inputs is not None and plugin.shuffles():
        _, firsts, stand_ins = np.unique(samples.same_inputs, True, True)
        if (needed := getattr(plugin, "folds", 2)) > len(firsts):
            message = f"this split needs {needed:,} distinct inputs, and there are {len(firsts):,}"
            raise InputError(message, *IF_GENUINE)
        shown = replace(samples[firsts], same_inputs=None)
    try:
        made = plugin.split(shown, np.random.default_rng(seed))
        folds = made if isinstance(made, Folds) else [_checked(f, len(shown)) for f in made]
    except InputError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise PluginError(f"the {split.method} split failed: {cause}") from error
    need_at_least(1, len(folds), "fold")
    times = None if samples.stations is None else samples.time
    return Division(folds, stand_ins, samples.copies, times)


def inner_split(split: Split, samples: SampleInfo, folds: int, ordered: bool) -> Split:
    """How tuning divides the training rows: as like the outer split as they allow."""
    outer = splitter(split)
    if outer.nests:
        return split.model_copy(update={"folds": folds})
    if samples.stations is not None:
        return Split(method="stations", folds=folds)
    if samples.groups is not None and len(np.unique(samples.groups)) >= folds:
        return Split(method="group", folds=folds)
    if ordered or outer.follows_time():
        return Split(method="rolling", folds=folds, gap=split.gap)
    if split.method == "group":
        return Split(method="group", folds=2)
    if samples.classes is not None and split.shuffle:
        return Split(method="stratified", folds=folds)
    return Split(method="kfold", folds=folds, shuffle=split.shuffle)


def _checked(fold: Any, count: int) -> Fold:
    """A plugin's fold as rising positions. It may give masks."""
    every = np.arange(count)
    train, test = (np.sort(every[np.asarray(part)]) if len(part) else every[:0] for part in fold)
    if len(shared := np.intersect1d(train, test)):
        raise InputError(f"a fold both trains and tests on {len(shared):,} row(s)")
    return train, test
