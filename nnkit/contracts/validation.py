"""Checks on the arrays that reach a model. Some wording is what scikit-learn's checks expect."""

import warnings
from typing import Any

import numpy as np

from nnkit.errors import InputError, Setting, listing
from nnkit.numerics.types import Array

__all__ = ["as_finite", "is_sparse", "require_resolvable"]

LARGEST = 1e150  # beyond it, squared distances overflow
SMALLEST = 1e-140  # below it, variances underflow


class DataConversionWarning(UserWarning):
    """Labels came as a column, and were flattened."""


def is_sparse(data: Any) -> bool:
    """Whether it is one of SciPy's sparse arrays, without importing SciPy."""
    return hasattr(data, "tocsr")


def as_finite(data: Any, name: str) -> Array:
    """A C-ordered float64 array of finite numbers."""
    if is_sparse(data):
        raise InputError(f"{name} is sparse, and this model needs dense data: use .toarray()")
    if type(data) is not np.ndarray or data.dtype != np.float64:
        data = _converted(data, name)
    quick = data.size < 100 and np.vdot(data, data) < LARGEST  # one call, for single queries
    if not (quick or (data.min() > -LARGEST and data.max() < LARGEST)):
        bad = ~(np.abs(np.atleast_1d(data)) < LARGEST)
        _refuse_rows(name, np.unique(np.nonzero(bad)[0]))
    return np.ascontiguousarray(data)


def _converted(data: Any, name: str) -> Array:
    try:
        if hasattr(data, "iloc") and np.asarray(data).dtype == object:
            data = data.astype(object).where(data.notna(), np.nan)  # pandas' NA has no float
        array = data if np.ma.isMaskedArray(data) else np.asarray(data)
        if array.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        if array.dtype.kind in "mM":
            raise ValueError("convert dates to numbers first")
        return np.asarray(np.ma.filled(array.astype(np.float64), np.nan))
    except ValueError as error:
        raise InputError(f"{name} must hold real numbers: {error}") from error


def _refuse_rows(name: str, rows: Any) -> None:
    raise InputError(
        f"{name} has NaN, inf, masked or overflowing (over {LARGEST:g}) values in "
        f"{'rows' if len(rows) > 1 else 'row'} {listing(rows)}, counted from 0: drop or fill them"
    )


def as_inputs(X: Any, sparse: bool = False) -> Any:
    """X as (samples, features): a dense array or, where allowed, a CSR array."""
    if sparse and is_sparse(X):
        from scipy.sparse import csr_array

        X = csr_array(X, dtype=np.float64, copy=True)
        X.sum_duplicates()
        if (bad := np.flatnonzero(~(np.abs(X.data) < LARGEST))).size:
            _refuse_rows("X", np.unique(np.searchsorted(X.indptr, bad, side="right") - 1))
    else:
        X = as_finite(X, "X")
    if X.ndim != 2:
        raise InputError(
            f"X must be (samples, features), not of shape {X.shape}. Reshape your data: "
            "X.reshape(-1, 1) for one feature, X.reshape(1, -1) for one sample"
        )
    if not X.shape[1]:
        raise InputError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    return X


def require_resolvable(X: Array, Y: Array) -> None:
    """Refuse data too tiny for a model that squares them, and would take them for constant."""
    for name, table in ("X", X), ("y", Y):
        if abs(table[0, 0]) < SMALLEST and 0 < max(table.max(), -table.min()) < SMALLEST:
            raise InputError(f"every value of {name} is within {SMALLEST:g} of zero: rescale it")


def as_targets(y: Any) -> Array:
    """The numbers that a regression is to predict."""
    try:
        return as_finite(y, "y")
    except InputError as error:
        if not any(isinstance(value, str) for value in np.asarray(y, dtype=object).flat):
            raise
        remedy = Setting("task", "classification", of="model")
        raise InputError(*error.args, ". For class labels, use ", remedy) from error


def as_labels(y: Any) -> np.ndarray:
    """Class labels as a flat array of numbers or text."""
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, DataConversionWarning, stacklevel=4)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise InputError(f"y must hold one label a row, not shape {labels.shape}")
    if labels.dtype == object:
        text = np.array([isinstance(label, str) for label in labels])
        if text.any() and not text.all():
            rows = listing(np.flatnonzero(~text).tolist())
            raise InputError(f"y mixes text with missing or numeric labels, in rows {rows}")
        labels = np.array(labels.tolist())
    if labels.dtype.kind in "fOc" or np.ma.is_masked(y):
        numbers = as_finite(y, "y")
        if (numbers != np.round(numbers)).any():
            raise InputError("Unknown label type: y is continuous, so it needs regression")
    return labels


def as_weights(sample_weight: Any, samples: int) -> Array:
    weights = as_finite(sample_weight, "sample_weight")
    if weights.shape != (samples,):
        raise InputError(f"sample_weight must have shape ({samples},), not {weights.shape}")
    if (weights < 0).any():
        rows = listing(np.flatnonzero(weights < 0).tolist())
        raise InputError(f"sample_weight is negative in rows {rows}")
    if not weights.any():
        raise InputError("every sample_weight is zero")
    return weights


def check_axes(arrays: list[tuple[str, Any, str]], known: dict[str, int]) -> None:
    """Refuse arrays, each given as (name, array, axes), in which one axis has two sizes."""
    if not all(type(size) is int and size > 0 for size in known.values()):
        raise InputError(f"its sizes are {known}")
    sizes = dict(known)
    for name, array, axes in arrays:
        if array is None:
            continue
        shape = np.shape(array)
        expected = [
            int(axis) if axis.isdigit() else sizes.setdefault(axis, size)
            for axis, size in zip(axes.split(), shape, strict=False)
        ]
        if list(shape) != expected or len(shape) != len(axes.split()):
            wanted = ", ".join(f"{axis}={sizes.get(axis, '?')}" for axis in axes.split())
            raise InputError(f"{name} has shape {shape}, and state_shapes says ({wanted})")
