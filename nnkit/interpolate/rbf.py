"""`RBFInterpolator`. Errors that SciPy has too open with its words, for code that matches them."""

import math
import warnings
from collections.abc import Callable
from types import GenericAlias
from typing import Any

import numpy as np

from nnkit.errors import InputError, listing
from nnkit.interpolate.arrays import as_columns, as_points, require_finite, usable_rows
from nnkit.numerics.splines import (
    DenseSpline,
    NaturalSpline,
    NearestSpline,
    SplineForm,
    SplineNetwork,
    exact_spline,
    monomial_powers,
)
from nnkit.numerics.types import Array

#: For each of SciPy's kernels: its name here, and the least degree that makes it well posed.
KERNELS = {
    "linear": ("linear", 0),
    "thin_plate_spline": ("thin-plate", 1),
    "cubic": ("cubic", 1),
    "quintic": ("quintic", 2),
    "multiquadric": ("multiquadric", 0),
    "inverse_multiquadric": ("inverse-multiquadric", -1),
    "inverse_quadratic": ("inverse-quadratic", -1),
    "gaussian": ("gaussian", -1),
}
SCALE_FREE = ("linear", "thin_plate_spline", "cubic", "quintic")
NEIGHBORS_UP_TO = 200  # nodes: on more, the network is local enough, and far quicker


class RBFInterpolator:
    """Interpolates scattered data in any dimension, in the place of SciPy's class of this name.

    Parameters
    ----------
    y : (nodes, dims)
        Where the data are.
    d : (nodes, ...)
        Their values, real or complex.
    neighbors : int, optional
        Each query uses only so many of its nearest nodes. The default network is local already,
        and takes the place of this from 200 nodes on.
    smoothing : float or (nodes,)
        0 interpolates. Any other amount is SciPy's, with its default kernel if none is named.
    kernel : str, optional
        "linear", "thin_plate_spline", "cubic", "quintic", "multiquadric", "inverse_multiquadric",
        "inverse_quadratic" or "gaussian". Unset, each place takes the spline that suits it.
    epsilon : float, optional
        What distances are multiplied by. The last four kernels need it.
    degree : int, optional
        Of the polynomial trend, or -1 for none. It is 1 unless the kernel has another least one.

    Examples
    --------
    >>> from nnkit.interpolate import RBFInterpolator
    >>> corners = [[0, 0], [1, 0], [0, 1], [1, 1]]
    >>> RBFInterpolator(corners, [0, 1, 2, 3])([[0.5, 0.5], [10, 10]]).round(6)
    array([ 1.5, 30. ])
    """

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(
        self,
        y: Any,
        d: Any,
        neighbors: float | None = None,
        smoothing: Any = 0.0,
        kernel: str | None = None,
        epsilon: float | None = None,
        degree: int | None = None,
    ) -> None:
        self.y, d = _checked_samples(y, d)
        self.d, self.d_shape = as_columns(d), d.shape[1:]
        self.d_dtype = np.complex128 if np.iscomplexobj(d) else np.float64
        self.smoothing = _checked_smoothing(smoothing, len(d))
        self.neighbors = None if neighbors is None else int(min(neighbors, len(d)))
        form = _checked_form("thin_plate_spline" if kernel is None else kernel, epsilon, degree)
        _require_enough(len(d) if self.neighbors is None else self.neighbors, self.y, form.degree)
        self.kernel, self.epsilon = kernel and kernel.lower(), form.epsilon
        self.powers = monomial_powers(self.y.shape[1], form.degree)
        self._spline = self._new_spline(form)

    def _new_spline(self, form: SplineForm) -> Callable[[Array], Array]:
        count = len(self.y)
        neighbors = self.neighbors or count
        free = self.kernel is None and form.degree >= 1 and not self.smoothing.any()
        if free and (neighbors == count or count >= NEIGHBORS_UP_TO):
            return exact_spline(self.y, self.d, form.degree)
        if neighbors == count:
            natural = (form.kernel, form.degree) == ("cubic", 1) and form.epsilon != 0
            if natural and not self.smoothing.any() and NaturalSpline.suits(self.y, self.d):
                return NaturalSpline(self.y, self.d)
            return DenseSpline(self.y, self.d, self.smoothing, form)
        return NearestSpline(self.y, self.d, self.smoothing, form, neighbors)

    def __call__(self, x: Any) -> np.ndarray:
        """The values at `x`, which is (queries, dims), (..., dims) or a tuple of grids."""
        grids = isinstance(x, tuple) and len(x) > 1 and np.ndim(x[0]) > 1
        x, dims = as_points(x) if grids else np.asarray(x, np.float64), self.y.shape[1]
        if x.ndim < 2:
            raise InputError("`x` must be a 2-dimensional array. On a line, give x[:, None].")
        if x.shape[-1] != dims:
            axis = "second" if x.ndim == 2 else "last"
            raise InputError(f"Expected the {axis} axis of `x` to have length {dims}.")
        values = self._chunk_evaluator(x.reshape(-1, dims))
        return values.view(self.d_dtype).reshape(x.shape[:-1] + self.d_shape)

    def _chunk_evaluator(self, X: Array, memory_budget: int = 1 << 23) -> Array:
        """In runs of queries whose working arrays hold about so many numbers each."""
        held = self.neighbors or 0 if isinstance(self._spline, NearestSpline) else 0
        step = memory_budget // (held + len(self.powers) + X.shape[1] + self.d.shape[1]) + 1
        if isinstance(self._spline, SplineNetwork):  # which works in blocks of its own
            step = memory_budget // X.shape[1] + 1
        if 0 < len(X) <= step and np.isfinite(X).all():
            return self._spline(X)
        out = np.full((len(X), self.d.shape[1]), np.nan)
        for start in range(0, len(X), step):
            rows = usable_rows(part := X[start : start + step])
            if len(part := part[rows]):
                out[start : start + step][rows] = self._spline(part)
        return out


def _checked_samples(y: Any, d: Any) -> tuple[Array, np.ndarray]:
    y, d = np.array(y, np.float64, order="C"), np.asarray(d)
    if y.ndim != 2 or not y.shape[1]:
        raise InputError("`y` must be a 2-dimensional array. On a line, give y[:, None].")
    if d.shape[:1] != (len(y),):
        raise InputError(f"Expected the first axis of `d` to have length {len(y)}.")
    if 0 in d.shape[1:]:
        raise InputError(f"`d` has shape {d.shape}, and so no values")
    require_finite(y, "y")
    return y, d


def _checked_smoothing(smoothing: Any, count: int) -> Array:
    if np.shape(smoothing) not in ((), (count,)):
        raise InputError(f"Expected `smoothing` to be a scalar or have shape ({count},).")
    return np.full(count, smoothing, np.float64)


def _checked_form(kernel: str, epsilon: float | None, degree: int | None) -> SplineForm:
    if (kernel := str(kernel).lower()) not in KERNELS:
        raise InputError(f"`kernel` must be one of {listing(list(KERNELS), 8)}, not {kernel!r}.")
    if epsilon is None and kernel not in SCALE_FREE:
        raise InputError(f"`epsilon` must be specified for the kernel {kernel!r}.")
    name, least = KERNELS[kernel]
    degree = max(least, 0) if degree is None else int(degree)
    if degree < -1:
        raise InputError("`degree` must be at least -1.")
    if -1 < degree < least:
        message = f"`degree` should not be below {least} for {kernel!r}: the spline may not exist"
        warnings.warn(message, UserWarning, stacklevel=3)
    return SplineForm(name, 1.0 if epsilon is None else float(epsilon), degree)


def _require_enough(count: int, y: Array, degree: int) -> None:
    if count < (needed := max(math.comb(y.shape[1] + degree, y.shape[1]), 1)):
        raise InputError(
            f"At least {needed} data points are required for a trend of degree {degree} in "
            f"{y.shape[1]} dimensions, and each query has {count}."
        )
