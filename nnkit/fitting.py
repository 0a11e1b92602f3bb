"""Fits a model to a table's columns and predicts for another table, as the commands do."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from nnkit.contracts.model import Model
from nnkit.errors import InputError, Setting, blame, listing
from nnkit.tables.features import (
    AS_NUMBER,
    Features,
    check_dense_size,
    complete_rows,
    holds_labels,
    targets,
)
from nnkit.tables.imputing import Imputer, has_gaps
from nnkit.tables.roles import Roles
from nnkit.tables.table import Table, already_read
from nnkit.tables.text import TfIdf

log = logging.getLogger("nnkit")


def fit_table(
    model: Model,
    table: pd.DataFrame | Table,
    target: str | Sequence[str],
    inputs: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
) -> Model:
    """Fit on a table's rows. The model keeps the columns' names and encodings.

    A missing input becomes its column's median, with a 0/1 input that says so. A row without a
    target, or without the longitude and latitude that are inputs, is left out.

    Parameters
    ----------
    model
        The model to fit, which is also returned.
    table
        The rows. A category becomes a 0/1 column, raw text TF-IDF, and a date a number of days.
    target
        The column or columns to predict.
    inputs
        The input columns. By default they are those that an experiment takes: all but the
        targets, a fold, and columns that name or number the rows or are mostly empty.
    categorical
        Columns of categories, though they look like numbers.

    Examples
    --------
    >>> import pandas as pd
    >>> import nnkit
    >>> from nnkit.fitting import fit_table, predict_table
    >>> table = pd.DataFrame({"id": [1, 2], "soil": ["clay", "sand"], "crop": [4.4, 1.9]})
    >>> model = fit_table(nnkit.create("knn"), table, "crop")
    >>> predict_table(model, pd.DataFrame({"soil": ["sand"]}))
       soil  crop
    0  sand   1.9
    """
    remedies, table = _remedies(table), Table.of(table)
    with blame("target"):
        names = [table.find(name) for name in ([target] if isinstance(target, str) else target)]
    with blame("categorical"):
        declared = [
            table.find(name)
            for name in ([categorical] if isinstance(categorical, str) else categorical)
        ]
    if not model.classifies and (names[0] in declared or holds_labels(table, names[0])):
        raise InputError(
            f"column {names[0]!r} holds text: to predict classes, use a model that classifies, "
            "with ",
            Setting("task", "classification", of="model"),
        )
    with blame("inputs"):
        features = Features.of(roles := Roles(table, names), inputs, categorical=declared)
    for name, reason in features.unused.items():
        log.info("Column %r is not used as an input: %s.", name, reason)
    with remedies:
        X, y = features.encode(table, model.accepts_sparse), targets(table, names, model.classifies)
    place = roles.coordinates[:2] if roles.coordinates and roles.coordinates.geographic else ()
    position = [column for column, name in enumerate(features.names) if name in place]
    complete = _reported(complete_rows(X[:, position], y), table, "Left out")
    if not complete.any():
        raise InputError(
            "every row has a missing value: choose other columns with ", Setting("inputs")
        )
    log.info(
        "Fitting %s rows, with inputs %s.", f"{complete.sum():,}", listing([*features.encodings])
    )
    X, y = (X, y) if complete.all() else (X[complete], y[complete])
    steps: dict[str, Any] = {}
    if has_gaps(X):
        log.info("Imputing the missing inputs of %s row(s).", f"{(~complete_rows(X)).sum():,}")
        imputer = Imputer.of(X)
        X, steps = imputer.apply(X), {"imputer": vars(imputer), "position": position}
    if features.texts:
        steps["tf_idf"] = vars(weighting := TfIdf.of(X, features.word_columns))
        X = _for_model(weighting.apply(X), model)
    model.fit(X, y)
    model.record_columns(features.encodings, names, **steps)
    return model


def predict_table(
    model: Model,
    table: pd.DataFrame | Table,
    inputs: Sequence[str] | None = None,
    std: bool = False,
) -> pd.DataFrame:
    """The table's rows, without sparse columns, plus a column named as each target.

    If the table has that column already, the new one ends in "_predicted". A missing input is
    imputed if training had to impute any; otherwise its row gets no prediction. The table's
    `attrs`, such as units, are kept. `fit_table` has an example.

    Parameters
    ----------
    model
        A fitted model.
    table
        The rows to predict for.
    inputs
        The input columns in order, where they are named otherwise than in training.
    std
        Also give standard deviations, in columns that end in "_std".
    """
    given = table.to_frame() if isinstance(table, Table) else table
    remedies, table = _remedies(table), Table.of(table)
    features, names = _columns(model, table, inputs)
    with remedies:
        X = features.encode(table, model.accepts_sparse)
    saved = getattr(model, "columns_", {})
    essential = X[:, saved["position"]] if "imputer" in saved else X
    complete = _reported(complete_rows(essential), table, "No prediction for")
    X = Imputer(**saved["imputer"]).apply(X) if "imputer" in saved else X
    X = _for_model(TfIdf(**saved["tf_idf"]).apply(X), model) if "tf_idf" in saved else X
    outputs = model.predict(X if complete.all() else X[complete], return_std=std)
    rows = pd.DataFrame(given)
    result = rows.loc[:, [not isinstance(kind, pd.SparseDtype) for kind in rows.dtypes]].copy()
    for suffix, values in zip(["", "_std"], outputs if std else [outputs], strict=False):
        frame = pd.DataFrame(values, np.flatnonzero(complete)).reindex(range(len(table)))
        for name, (_, column) in zip(names, frame.items(), strict=True):
            name = f"{name}{suffix}"
            while name.casefold() in {str(taken).casefold() for taken in result.columns}:
                name += "_predicted"
            result[name] = column.to_numpy()
    result.attrs = deepcopy(getattr(given, "attrs", {}))
    return result


def _for_model(rows: Any, model: Model) -> Any:
    if model.accepts_sparse:
        return rows
    check_dense_size(*rows.shape)
    return rows.toarray()


def _remedies(given: object) -> AbstractContextManager[None]:
    """A `Table` has `missing` and `day_first` itself, as do the commands that pass one."""
    return nullcontext() if isinstance(given, Table) else already_read()


def _columns(
    model: Model, table: Table, inputs: Sequence[str] | None
) -> tuple[Features, list[str]]:
    model.check_fitted()
    inputs = [table.find(name) for name in inputs or []]
    if (saved := getattr(model, "columns_", None)) is not None:
        encodings = saved["inputs"]
        if inputs and len(inputs) != len(encodings):
            raise InputError(
                f"the model takes {len(encodings)} inputs: {listing([*encodings], 20)}"
            )
        named = dict(zip(inputs or encodings, encodings.values(), strict=True))
        return Features(named), saved["targets"]
    names = list(inputs or getattr(model, "feature_names_in_", table.names))
    if len(names) != model.n_features_in_:
        count = model.n_features_in_
        raise InputError(f"the model takes {count} inputs: name them with ", Setting("inputs"))
    several = model.n_outputs_ > 1 and not model.classifies
    outputs = [f"value{n + 1}" for n in range(model.n_outputs_)] if several else ["value"]
    return Features(dict.fromkeys(names, AS_NUMBER)), outputs


def _reported(complete: np.ndarray, table: Table, outcome: str) -> np.ndarray:
    if not complete.all():
        count, first = f"{(~complete).sum():,}", table.where(complete.argmin())
        log.warning("%s %s row(s) with a missing value; the first is %s.", outcome, count, first)
    return complete
