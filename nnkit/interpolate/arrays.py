"""SciPy's shapes of points and values, as tables of floats."""

import math
from typing import Any

import numpy as np

from nnkit.errors import InputError, listing
from nnkit.numerics.types import Array, Indices


def as_points(points: Any, dims: int = 1) -> Array:
    """Coordinates along the last axis: from a tuple with an array for each, or a flat run."""
    if isinstance(points, tuple) and len(points) > 1:
        return np.stack(np.broadcast_arrays(*points), axis=-1, dtype=np.float64)
    points = np.asarray(points[0] if isinstance(points, tuple) else points, np.float64)
    return points.reshape(-1, dims) if points.ndim == 1 and not len(points) % dims else points


def require_finite(points: Array, name: str) -> None:
    if not np.isfinite(points).all():
        rows = np.flatnonzero(~np.isfinite(points).all(axis=1)).tolist()
        raise InputError(f"`{name}` has NaN or infinity, in rows {listing(rows)}")


def as_columns(values: np.ndarray) -> Array:
    """A copy as (nodes, columns), with two columns for each complex number."""
    kind = np.complex128 if np.iscomplexobj(values) else np.float64
    table = np.array(values, kind, order="C").reshape(len(values), math.prod(values.shape[1:]))
    return table.view(np.float64)


def usable_rows(X: Array) -> Indices | slice:
    """Those without NaN or infinity."""
    return slice(None) if np.isfinite(X).all() else np.flatnonzero(np.isfinite(X).all(axis=1))
