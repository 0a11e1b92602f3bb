"""Accounts for every row, class and column that a data set's scores do not cover."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting, listing
from nnkit.experiment.data.dataset import Dataset
from nnkit.experiment.data.samples import Origin
from nnkit.numerics.types import Indices
from nnkit.tables.features import complete_rows

USERS_OWN = ("test", "column", "supplied")  # the splits whose test sets may come from elsewhere


@dataclass(frozen=True)
class Account:
    """What was left out of a data set, for run.json and in words."""

    record: dict[str, Any]
    warnings: list[str]  # of what makes a score cover less than its table
    remarks: list[str]


def account_of(
    dataset: Dataset, origin: Origin, seeds: Sequence[int], allow_unseen_classes: bool
) -> Account:
    """It refuses the user's own one test set if that has labels which training lacks."""
    spared, unseen = _from_folds(dataset, seeds)
    is_fixed = dataset.split.method in USERS_OWN and len(dataset.folds(seeds[0])) == 1
    if unseen and is_fixed and not allow_unseen_classes:
        raise InputError(
            f"the test rows have labels that no training row has: {_quoted(unseen)}. Training has "
            f"{_quoted(np.setdiff1d(dataset.y, unseen))}. Correct them or, to count them as "
            "errors, set ",
            Setting("allow_unseen_classes", True),
        )
    left_out = {reason: rows for reason, rows in (origin.left_out | spared).items() if len(rows)}
    lost = _lost_classes(origin, left_out)
    warnings = [
        f"Left out {len(rows):,} row(s) {reason}; the first is {origin.stack.where(rows.min())}."
        for reason, rows in left_out.items()
    ]
    if lost:
        warnings.append(f"Every row of these classes is left out: {_quoted(lost)}.")
    if unseen:
        warnings.append(
            f"Some folds test classes that their training rows lack: {_quoted(unseen)}."
        )
    imputed = int((~complete_rows(dataset.X)).sum())
    remarks = [*_remarks(dataset, origin, imputed)]
    record = {
        "rows": len(origin.stack),
        "imputed_rows": imputed,
        "left_out": [part for item in left_out.items() for part in _described(origin, *item)],
        "classes_left_out": lost,
        "columns_left_out": origin.unused_columns,
        "notes": warnings + remarks,
    }
    return Account(record, warnings, remarks)


def _from_folds(dataset: Dataset, seeds: Sequence[int]) -> tuple[dict[str, Indices], list[Any]]:
    """The rows that some test set does without, by reason; and the labels that training lacks."""
    spared: dict[str, list[Indices]] = defaultdict(list)
    unseen, info = set[Any](), dataset.sample_info
    for seed in seeds:
        folds = dataset.folds(seed)
        for number, (train, test) in enumerate(folds):
            for reason, samples in folds.spared(number).items():
                spared[reason].append(samples)
            if info.classes is not None:
                unseen.update(
                    dataset.y[test[~np.isin(info.classes[test], info.classes[train])]].tolist()
                )
    assert info.positions is not None
    rows = {why: np.unique(info.positions[np.concatenate(found)]) for why, found in spared.items()}
    return rows, sorted(unseen)


def _lost_classes(origin: Origin, left_out: dict[str, Indices]) -> list[str]:
    if origin.labels is None or not left_out:
        return []
    kept = np.delete(origin.labels, np.concatenate([*left_out.values()]))
    return sorted(map(str, set(pd.Series(origin.labels).dropna()) - set(kept)))


def _described(origin: Origin, reason: str, rows: Indices) -> Iterator[dict[str, Any]]:
    """An entry for each table and class. Rows are numbered as in the predictions."""
    stack = origin.stack
    labels = (
        None if origin.labels is None else pd.Series(origin.labels[rows]).fillna("").astype(str)
    )
    found = pd.DataFrame({"test": stack.is_test[rows], "row": stack.lines[rows], "class": labels})
    for (is_test, label), part in found.fillna("").groupby(["test", "class"]):
        place = {"table": "test" if is_test else "data", "class": label or None}
        yield {"reason": reason, **place, "count": len(part), "rows": part["row"].tolist()}


def _remarks(dataset: Dataset, origin: Origin, imputed: int) -> Iterator[str]:
    usable = len(origin.stack) - sum(map(len, origin.left_out.values()))
    if dataset.windows and (others := usable - len(dataset.y)):
        yield f"{others:,} row(s) at the ends of a series or beside a gap start no forecast."
    if imputed:
        yield f"{imputed:,} of {len(dataset.y):,} samples have inputs imputed in each fold."
    columns: dict[str, list[str]] = defaultdict(list)
    for name, reason in origin.unused_columns.items():
        columns[reason].append(name)
    for reason, names in columns.items():
        yield f"Not an input, since {reason}: {_quoted(names)}."


def _quoted(labels: Any) -> str:
    return listing([repr(str(label)) for label in labels], 8)
