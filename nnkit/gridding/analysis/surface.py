"""Any regressor, fitted to stations together with a height profile, and cross-validated."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from nnkit.gridding.analysis.lapse import fit_profile
from nnkit.gridding.analysis.neighbours import Network
from nnkit.gridding.analysis.types import Places
from nnkit.model import Model
from nnkit.numerics.types import Array
from nnkit.progress import track

FOLDS = 5
RISE = 300.0  # a first guess at the metres of height that count as one gap between stations


class Surface:
    """The profile, plus a model of what it leaves. `blank` makes an unfitted model."""

    def __init__(self, blank: Callable[[], Model], network: Network, values: Array, kind: str):
        self.network, self.values, self._blank = network, values, blank
        self._model, heights = blank(), network.places.elevation
        self.profile = None if heights is None else fit_profile(network, values, kind)
        # Only a model that tells the map from other inputs can weigh height as a distance.
        parameters = self._model.get_params()
        self._with_height = bool(
            heights is not None and parameters.get("map_axes") and parameters.get("width") == "auto"
        )
        self._inputs = self._features(network.places)
        self._rest = values - self.uplift(network.places)
        self._model.fit(self._inputs, self._rest)

    @cached_property
    def cross_validation(self) -> tuple[Array, Array]:
        """Each value minus its prediction from other stations, and its size relative to others."""
        if hasattr(self._model, "loo_residuals_"):
            residuals = self._model.loo_residuals_
            if np.isfinite(residuals).all():
                return residuals, getattr(self._model, "loo_std_", np.ones(residuals.shape))
        residuals = np.empty(self._rest.shape)
        folds = np.random.default_rng(0).permutation(self.network.size) % FOLDS
        for fold in track(range(folds.max() + 1), "Cross-validating", folds.max() + 1):
            held = folds == fold
            model = self._tuned().fit(self._inputs[~held], self._rest[~held])
            residuals[held] = self._rest[held] - model.predict(self._inputs[held])
        return residuals, np.sqrt(0.5 + self.network.own.remoteness[:, None])

    def withhold(self, amounts: Array) -> None:
        """Fit again to the values less these amounts. Cross-validation stays as it was."""
        if amounts.any():
            self._model = self._tuned().fit(self._inputs, self._rest - amounts)

    def predict(self, places: Places) -> Array:
        if places.axes is None or self._with_height or not self._model.implements("_predict_grid"):
            return self._model.predict(self._features(places)) + self.uplift(places)
        grid = self._model.predict_grid(places.axes).reshape(-1, self.values.shape[1])
        return (grid if places.cells is None else grid[places.cells]) + self.uplift(places)

    @property
    def lapse_rate(self) -> float:
        """The first component's mean change for each metre, over the stations' heights."""
        if self.profile is None or (heights := self.network.places.elevation) is None:
            return 0.0
        ends = np.array([heights.min(), max(heights.max(), heights.min() + 1)])
        return float(np.diff(self.profile(ends)[:, 0])[0] / np.ptp(ends))

    def _tuned(self) -> Model:
        """An unfitted model that need not search for its settings, if the plugin can say them."""
        return self._blank().set_params(**getattr(self._model, "tuned_params", dict)())

    def _features(self, places: Places) -> Array:
        if not self._with_height or places.elevation is None:
            return places.positions
        return np.column_stack([places.positions, places.elevation * (self.network.gap / RISE)])

    def uplift(self, places: Places) -> Array | float:
        if self.profile is None or places.elevation is None:
            return 0.0
        return self.profile(places.elevation)
