"""On a line, the cubic kernel with a linear trend gives the natural spline: a banded system."""

import numpy as np

from nnkit.numerics.types import Array


class NaturalSpline:
    """Through (nodes, outputs) values at distinct (nodes, 1) points, and straight beyond them."""

    def __init__(self, points: Array, values: Array) -> None:
        from scipy.interpolate import CubicSpline  # slow to import

        rows = points[:, 0].argsort()
        self._curve = CubicSpline(points[rows, 0], values[rows], bc_type="natural")

    @staticmethod
    def suits(points: Array, values: Array) -> bool:
        on_a_line = points.shape[1] == 1 and len(np.unique(points)) == len(points)
        return on_a_line and bool(np.isfinite(values).all())

    def __call__(self, X: Array) -> Array:
        inside = X[:, 0].clip(*self._curve.x[[0, -1]])
        return np.asarray(self._curve(inside) + (X - inside[:, None]) * self._curve(inside, 1))
