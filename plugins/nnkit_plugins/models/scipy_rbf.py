"""SciPy's radial basis function interpolator, as an outside baseline."""

from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

import nnkit
from nnkit.numerics.types import Array

MAX_DENSE_SAMPLES = 20_000
ScipyKernel = Literal[
    "thin_plate_spline",
    "linear",
    "cubic",
    "quintic",
    "multiquadric",
    "inverse_multiquadric",
    "inverse_quadratic",
    "gaussian",
]


class ScipyRBF(nnkit.Model):
    """`scipy.interpolate.RBFInterpolator`, with its own parameters and defaults.

    Sample weights divide the smoothing. A saved or pickled model holds the training data, and
    solves again on first use.

    Examples
    --------
    >>> import nnkit
    >>> model = nnkit.create("scipy-rbf", kernel="linear").fit([[0], [1], [2]], [0, 10, 0])
    >>> model.predict([[0.5]]).round(2)
    array([5.])
    """

    kernel: ScipyKernel = nnkit.param("thin_plate_spline", "The radial function.")
    epsilon: float | None = nnkit.param(
        None, "Multiplies distances: 1 / width. The last four kernels need it.", gt=0
    )
    smoothing: float = nnkit.param(0.0, "Zero passes through every sample.", ge=0)
    degree: int | None = nnkit.param(
        None, "Of the polynomial trend; by default, the least that the kernel needs.", ge=-1, le=10
    )
    neighbors: int | None = nnkit.param(
        None, "Solve for this many samples around each query; by default, once for all.", ge=1
    )

    needs_scaled_inputs = True
    state_shapes: ClassVar = {"X_": "samples features", "Y_": "samples outputs"}

    def check_params(self) -> None:
        super().check_params()
        if self.epsilon is None and ("quadr" in self.kernel or self.kernel == "gaussian"):
            raise nnkit.InputError(f"the {self.kernel} kernel needs epsilon")

    def memory_needed(self, samples: int, features: int) -> int:
        size = min(self.neighbors or samples, samples)
        if size > MAX_DENSE_SAMPLES:
            raise nnkit.InputError(
                f"a dense solve for {size:,} samples needs {8 * size**2 / 2**30:,.0f} GiB, and the "
                f"limit is {MAX_DENSE_SAMPLES:,} samples: set neighbors, or use rbf-iterative"
            )
        return 8 * size**2

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        self.X_, self.Y_ = X.copy(), Y.copy()
        self.smoothing_ = self.smoothing / (np.ones(len(X)) if weights is None else weights)
        self._interpolator = self._solved()  # now, so that fitting takes the time and the blame

    @cached_property
    def _interpolator(self) -> Any:
        return self._solved()

    def _solved(self) -> Any:
        """SciPy's own object."""
        from scipy.interpolate import RBFInterpolator

        self.memory_needed(*self.X_.shape)
        settings = self.get_params() | {"smoothing": self.smoothing_}
        return _with_nnkit_errors(RBFInterpolator, self.X_, self.Y_, **settings)

    def _predict(self, X: Array) -> Array:
        return _with_nnkit_errors(self._interpolator, X)


def _with_nnkit_errors(call: Any, *arguments: Any, **settings: Any) -> Any:
    try:
        return call(*arguments, **settings)
    except np.linalg.LinAlgError as error:
        raise nnkit.FitError(f"SciPy: {error} Repeated points need smoothing > 0") from error
    except ValueError as error:
        raise nnkit.InputError(f"SciPy: {error}") from error


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return ScipyRBF
