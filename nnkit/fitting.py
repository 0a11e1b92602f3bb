"""Fits a model to a table's columns and predicts for another table, as the commands do."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nnkit.errors import InputError, listing
from nnkit.features import NUMBER, Features, complete_rows, holds_labels, targets
from nnkit.model import Model
from nnkit.tables import find_column, locate

log = logging.getLogger("nnkit")


def fit_table(
    model: Model,
    table: pd.DataFrame,
    target: str | Sequence[str],
    inputs: Sequence[str] | None = None,
) -> Model:
    """Fit on the complete rows. The model keeps the columns' names and encodings."""
    names = [find_column(table, name) for name in ([target] if isinstance(target, str) else target)]
    if not model.classifies and holds_labels(table[names[0]]):
        raise InputError(
            f"column {names[0]!r} holds text: to predict classes, use a model that classifies and "
            "set task=classification"
        )
    features = Features.of(table, inputs, exclude=names)
    X, y = features.encode(table, model.accepts_sparse), targets(table, names, model.classifies)
    complete = _reported(complete_rows(X, y), table, "Left out")
    if not complete.any():
        raise InputError("every row has a missing value: choose the inputs")
    log.info(
        "Fitting %s rows, with inputs %s.", f"{complete.sum():,}", listing([*features.encodings])
    )
    model.fit(*((X, y) if complete.all() else (X[complete], y[complete])))
    vars(model)["columns_"] = {"inputs": features.encodings, "targets": names}
    return model


def predict_table(
    model: Model, table: pd.DataFrame, inputs: Sequence[str] | None = None, std: bool = False
) -> pd.DataFrame:
    """The table's rows, without sparse columns, plus a column named as each target.

    If the table has that column already, the new one ends in "_predicted". A row that lacks an
    input gets no prediction. `inputs` names the columns for a model fitted on bare arrays.
    """
    features, names = _columns(model, table, inputs)
    X = features.encode(table, model.accepts_sparse)
    complete = _reported(complete_rows(X), table, "No prediction for")
    outputs = model.predict(X if complete.all() else X[complete], return_std=std)
    result = table.loc[:, [not isinstance(kind, pd.SparseDtype) for kind in table.dtypes]].copy()
    for suffix, values in zip(["", "_std"], outputs if std else [outputs], strict=False):
        frame = pd.DataFrame(values, np.flatnonzero(complete)).reindex(range(len(table)))
        for name, (_, column) in zip(names, frame.items(), strict=True):
            name = f"{name}{suffix}"
            while name.casefold() in {str(taken).casefold() for taken in result.columns}:
                name += "_predicted"
            result[name] = column.to_numpy()
    return result


def _columns(
    model: Model, table: pd.DataFrame, inputs: Sequence[str] | None
) -> tuple[Features, list[str]]:
    model._check_fitted()
    if (saved := getattr(model, "columns_", None)) is not None:
        encodings = saved["inputs"]
        if inputs and len(inputs) != len(encodings):
            raise InputError(
                f"the model takes {len(encodings)} inputs: {listing([*encodings], 20)}"
            )
        named = dict(zip(inputs or encodings, encodings.values(), strict=True))
        return Features(named), saved["targets"]
    names = list(inputs or getattr(model, "feature_names_in_", table.columns))
    if len(names) != model.n_features_in_:
        raise InputError(f"the model takes {model.n_features_in_} inputs: name them, in order")
    several = model.n_outputs_ > 1 and not model.classifies
    outputs = [f"value{n + 1}" for n in range(model.n_outputs_)] if several else ["value"]
    return Features(dict.fromkeys(names, NUMBER)), outputs


def _reported(complete: np.ndarray, table: pd.DataFrame, outcome: str) -> np.ndarray:
    if not complete.all():
        count, first = f"{(~complete).sum():,}", locate(table, int(complete.argmin()))
        log.warning("%s %s row(s) with a missing value; the first is %s.", outcome, count, first)
    return complete
