"""`rbf-lsq`: one least-squares RBF network, or several where the outputs are unalike."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np

import nnkit
from nnkit.numerics.types import Array, Indices
from nnkit.storage import check_state
from nnkit.validation import as_numbers
from nnkit_plugins.models._lsq_network import LsqNetwork

UNALIKE = 10.0  # outputs part where their amplitudes, over their variances, differ by this factor


class RbfLsq(LsqNetwork):
    """A least-squares RBF network that tunes itself. With every sample a centre, it is kriging."""

    @cached_property
    def parts_(self) -> list[tuple[Indices, "RbfLsq"]]:
        """Each group of outputs with its own model; empty if one network serves them all."""
        parts = []
        for outputs, state in getattr(self, "_groups", []):
            vars(part := RbfLsq()).update(state)
            check_state(part)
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
        if (Y := as_numbers(y, "y")).shape[1:] != (self.n_outputs_,):
            raise nnkit.InputError("refit needs y shaped as before")
        self._keep_parts([(outputs, part.refit(Y[:, outputs])) for outputs, part in self.parts_])
        return self

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        self.parts_ = []
        blank = set(vars(self)) | {"merged_", "n_iter_"}
        super()._fit(X, Y, weights)
        if groups := self._unalike_groups(Y):
            for name in set(vars(self)) - blank:
                delattr(self, name)
            own = self.get_params()
            self._keep_parts([(g, RbfLsq(**own).fit(X, Y[:, g], weights)) for g in groups])

    def _unalike_groups(self, Y: Array) -> list[Indices]:
        """The rougher outputs and the smoother ones, if shared settings cannot suit both."""
        tuned = self._rule == "auto" or self.smoothing == "auto"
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
        self.noise_std_ = self._joined(lambda part: part.noise_std_, axis=0)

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

    def _left_out(self) -> tuple[Array, Array]:
        if not self.parts_:
            return super()._left_out()
        residuals, std = self._joined(lambda part: part._left_out(), axis=2)
        return residuals, std


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return RbfLsq
