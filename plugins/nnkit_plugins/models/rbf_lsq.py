"""`rbf-lsq`: one least-squares RBF network, or several where the outputs are unalike."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

import nnkit
from nnkit.contracts.validation import as_finite
from nnkit.numerics.types import Array, Indices
from nnkit_plugins.models._lsq_guided import GuidedLsq
from nnkit_plugins.models._lsq_network import LsqNetwork

UNALIKE = 10.0  # outputs part where their amplitudes, over their variances, differ by this factor


class RbfLsq(GuidedLsq):
    """A least-squares RBF network that tunes itself. With every sample a centre, it is kriging.

    Examples
    --------
    >>> import nnkit
    >>> X = [[step / 10] for step in range(11)]
    >>> model = nnkit.create("rbf-lsq").fit(X, [x**2 for (x,) in X])
    >>> values, errors = model.predict([[0.45]], return_std=True)
    >>> values.round(2), bool(errors[0] < 0.01)
    (array([0.2]), True)
    """

    state_version: ClassVar[int] = 3

    @classmethod
    def _migrate(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        """In version 1, a model that was fitted twice kept some of its first fit.

        Before version 3 it kept no samples, and its errors were always its own kernel's.
        """
        if "centers_" in state:  # the later fit was one network
            stale = {"_groups"}
        else:
            stale = {"_amplitude", "_noise", "_typical_weight", "_whitener"}
        return {name: value for name, value in state.items() if name not in stale}

    @cached_property
    def parts_(self) -> list[tuple[Indices, "RbfLsq"]]:
        """Each group of outputs with its own model; empty if one network serves them all."""
        parts = []
        for outputs, state in getattr(self, "_groups", []):
            vars(part := RbfLsq()).update(state)
            part.check_state()
            parts.append((outputs, part))
        return parts

    def tuned_params(self) -> dict[str, Any]:
        """Parameters that repeat a fit on all centres, or fit like data, without a search."""
        return {} if self.parts_ else super().tuned_params()

    def refit(self, y: Any) -> Self:
        """Fit other values at the same samples with the same settings, in O(N^2) time.

        It needs a centre on every sample, and a model that was fitted in this process.
        """
        if not self.parts_:
            return super().refit(y)
        if (Y := as_finite(y, "y")).shape[1:] != (self.n_outputs_,):
            raise nnkit.InputError("refit needs y shaped as before")
        self._keep_parts([(outputs, part.refit(Y[:, outputs])) for outputs, part in self.parts_])
        return self

    def _tuned_params(self) -> dict[str, Any]:
        tuned = self.tuned_params()
        if tuned and self.scaling == "standard":  # the tuned width holds the scales already
            tuned["scaling"] = "none"
        if self.retune:  # which would start another search
            tuned["retune"] = False
        return tuned

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        if groups := self._fit_together(X, Y, weights):
            own = self.get_params()
            self._keep_parts([(g, RbfLsq(**own).fit(X, Y[:, g], weights)) for g in groups])

    def _fit_together(self, X: Array, Y: Array, weights: Array | None) -> list[Indices]:
        """Keep one network if it suits all the outputs; otherwise return their groups."""
        trial = copy.copy(self)
        trial.parts_ = []
        LsqNetwork._fit(trial, X, Y, weights)
        groups = trial._unalike_groups(Y)
        if groups:
            self.merged_, self.n_iter_ = trial.merged_, trial.n_iter_
        else:
            vars(self).update(vars(trial))
            self._check_against_field()
        return groups

    def _unalike_groups(self, Y: Array) -> list[Indices]:
        """The rougher outputs and the smoother ones, if shared settings cannot suit both."""
        tuned = self._width_rule == "auto" or self.smoothing == "auto"
        if Y.shape[1] == 1 or self.classifies or self.retune or not tuned:
            return []
        variances = (Y - Y[0]).var(axis=0)
        varying = variances > 0
        roughness = np.log(self._amplitude[varying] / variances[varying] + 1e-300)
        if varying.sum() < 2 or np.ptp(roughness) < np.log(UNALIKE):
            return []
        rough = np.flatnonzero(varying)[roughness > (roughness.min() + roughness.max()) / 2]
        return [rough, np.setdiff1d(np.arange(Y.shape[1]), rough)]

    def _keep_parts(self, parts: list[tuple[Indices, "RbfLsq"]]) -> None:
        self.parts_ = parts
        self._groups = [[outputs, part.__getstate__()] for outputs, part in parts]
        self.noise_std_: Array = self._joined(lambda part: part.noise_std_, axis=0)

    def _joined(self, result: Callable[["RbfLsq"], Any], axis: int) -> Array:
        """The parts' results, with their outputs in order along the axis."""
        order = np.argsort(np.concatenate([outputs for outputs, _ in self.parts_]))
        return np.concatenate([result(part) for _, part in self.parts_], axis).take(order, axis)

    def _predict(self, X: Array) -> Array:
        if not self.parts_:
            return super()._predict(X)
        return self._joined(lambda part: part._predict(X), axis=1)

    def _gradient(self, X: Array) -> Array:
        if not self.parts_:
            return super()._gradient(X)
        return self._joined(lambda part: part._gradient(X), axis=1)

    def _predict_std(self, X: Array) -> tuple[Array, Array]:
        if not self.parts_:
            return super()._predict_std(X)
        values, std = self._joined(lambda part: part._predict_std(X), axis=2)
        return values, std

    def _error_correlations(self, X: Array) -> Array:
        if not self.parts_:
            return super()._error_correlations(X)
        return self._joined(lambda part: part._error_correlations(X), axis=2)

    def _error_draws(self, X: Array, count: int, seed: int) -> Array:
        if not self.parts_:
            return super()._error_draws(X, count, seed)
        seeds = iter(range(seed, seed + len(self.parts_)))
        return self._joined(lambda part: part._error_draws(X, count, next(seeds)), axis=1)

    def _left_out(self) -> tuple[Array, Array]:
        if not self.parts_:
            return super()._left_out()
        residuals, std = self._joined(lambda part: part._left_out(), axis=2)
        return residuals, std


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return RbfLsq
