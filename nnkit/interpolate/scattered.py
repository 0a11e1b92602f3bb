"""`griddata`: values at any points within the hull of scattered nodes."""

from typing import Any

import numpy as np

from nnkit.errors import InputError
from nnkit.interpolate.arrays import as_columns, as_points, require_finite
from nnkit.numerics.spatial import NeighborIndex
from nnkit.numerics.splines import TIED, Hull, SplineNetwork, on_triangles
from nnkit.numerics.types import Array


def griddata(
    points: Any,
    values: Any,
    xi: Any,
    method: str | None = None,
    fill_value: Any = np.nan,
    rescale: bool = False,
) -> np.ndarray:
    """Interpolate scattered data in any dimension, in the place of SciPy's function of this name.

    Parameters
    ----------
    points : (nodes, dims), (nodes,) or a tuple with an array for each axis
        Where the data are.
    values : (nodes, ...)
        Real or complex.
    xi : (..., dims) or a tuple of arrays that broadcast together
        Where to interpolate.
    method : "linear", "nearest" or "cubic", optional
        As in SciPy. Unset, each place takes the spline that suits it. That is "linear" on a line,
        and where some values are NaN or infinite.
    fill_value : default NaN
        The result outside the convex hull of the nodes, except with "nearest".
    rescale : default False
        Scale the axes alike first, as those in different units need.

    Examples
    --------
    >>> from nnkit.interpolate import griddata
    >>> griddata([[0, 0], [1, 0], [0, 1]], [0, 1, 2], [[0.25, 0.25], [1, 1]]).round(6)
    array([0.75,  nan])
    """
    nodes, values = as_points(points), np.asarray(values)
    if nodes.ndim != 2 or not nodes.size or values.shape[:1] != nodes.shape[:1]:
        raise InputError(f"`points` {nodes.shape} and `values` {values.shape} do not match")
    dims, as_given = nodes.shape[1], (nodes, values, xi, method or "linear", fill_value, rescale)
    if dims == 1 or not (method in (None, "nearest") or (method == "linear" and dims == 2)):
        return _by_scipy(*as_given)
    if (queries := as_points(xi, dims)).shape[-1:] != (dims,):
        raise InputError(f"`xi` has shape {queries.shape}, and the points {dims} dimensions")
    require_finite(nodes, "points")
    X = queries.reshape(-1, dims)
    if rescale:
        middle, sides = nodes.mean(axis=0), np.ptp(nodes, axis=0)
        nodes, X = ((part - middle) / np.where(sides > 0, sides, 1) for part in (nodes, X))
    if method == "nearest":
        out = _nearest(nodes, values, X)
    elif (found := _within_hull(nodes, values, X, fill_value, method == "linear")) is not None:
        out = found
    else:
        return _by_scipy(*as_given)
    return out.reshape(queries.shape[:-1] + values.shape[1:])


def _within_hull(
    nodes: Array, values: np.ndarray, X: Array, fill_value: Any, linear: bool
) -> np.ndarray | None:
    """None where the result depends on which of several triangles SciPy takes."""
    if not (columns := as_columns(values)).size or not np.isfinite(columns).all():
        return None
    kind = np.complex128 if np.iscomplexobj(values) else np.float64
    fill = np.full(values[0].size, kind(fill_value)).view(np.float64)
    if linear:
        out = on_triangles(nodes, columns, X, fill)
        return None if out is None else out.view(kind)
    hull = Hull(nodes)
    return SplineNetwork(nodes, columns, extends=False).within(hull, X, fill).view(kind)


def _nearest(nodes: Array, values: np.ndarray, X: Array) -> np.ndarray:
    """SciPy's own search decides between nodes that are equally near."""
    require_finite(X, "xi")
    distances, rows = NeighborIndex(nodes).query(X, 2)
    if (tied := distances[:, 0] >= (1 - TIED) * distances[:, 1]).any():
        rows[tied, 0] = _by_scipy(nodes, np.arange(len(nodes)), X[tied], "nearest")
    return values[rows[:, 0]].astype(values.dtype if np.iscomplexobj(values) else np.float64)


def _by_scipy(*arguments: Any) -> np.ndarray:
    from scipy import interpolate

    return np.asarray(interpolate.griddata(*arguments))
