"""Any regressor, fitted to stations together with a height profile, and cross-validated."""

from functools import cached_property

import numpy as np

from nnkit.gridding.analysis.lapse import fit_profile
from nnkit.gridding.analysis.method import Method
from nnkit.gridding.analysis.neighbours import Network
from nnkit.gridding.analysis.types import Places
from nnkit.numerics.types import Array
from nnkit.progress import track

FOLDS = 5
UNTESTED = 0.3  # the relative error of a lapse rate at heights without stations
MANY_STATIONS, FOLDS_OF_MANY = 50_000, 3  # there, each refit takes seconds


class Surface:
    """The profile, plus a model of what it leaves."""

    def __init__(self, method: Method, network: Network, values: Array, kind: str) -> None:
        self.method, self.network, self.values = method, network, values
        flat = network.places.elevation is None or not np.ptp(values, axis=0).any()
        self.profile = None if flat else fit_profile(network, values, kind)
        self.inputs, self.rest = method.inputs(network.places), values - self.uplift(network.places)
        self.model = method.blank().fit(self.inputs, self.rest)

    @cached_property
    def cross_validation(self) -> tuple[Array, Array]:
        """Each value minus its prediction from other stations, and its size relative to others."""
        if hasattr(self.model, "loo_residuals_"):
            residuals = self.model.loo_residuals_
            if np.isfinite(residuals).all():
                return residuals, getattr(self.model, "loo_std_", np.ones(residuals.shape))
        residuals = np.empty(self.rest.shape)
        count = FOLDS if self.network.size < MANY_STATIONS else FOLDS_OF_MANY
        folds = np.random.default_rng(0).permutation(self.network.size) % count
        for fold in track(range(folds.max() + 1), "Cross-validating", folds.max() + 1):
            held = folds == fold
            model = self.method.like(self.model).fit(self.inputs[~held], self.rest[~held])
            residuals[held] = self.rest[held] - model.predict(self.inputs[held])
        return residuals, np.sqrt(0.5 + self.network.own.remoteness[:, None])

    def withhold(self, amounts: Array) -> None:
        """Fit again to the values less these amounts. Cross-validation stays as it was."""
        if not amounts.any():
            return
        if hasattr(self.model, "refit") and self.method.tuned(self.model):
            self.model.refit(self.rest - amounts)
        else:
            self.model = self.method.like(self.model).fit(self.inputs, self.rest - amounts)

    def predict(self, places: Places) -> Array:
        gridded = self.model.implements("_predict_grid") and self.inputs.shape[1] == 2
        if places.axes is None or not gridded:
            return self.model.predict(self.method.inputs(places)) + self.uplift(places)
        grid = self.model.predict_grid(places.axes).reshape(-1, self.values.shape[1])
        return (grid if places.cells is None else grid[places.cells]) + self.uplift(places)

    def height_error(self, places: Places) -> Array | float:
        """The standard error that the profile adds above and below all the stations."""
        heights = self.network.places.elevation
        if self.profile is None or heights is None or places.elevation is None:
            return 0.0
        outside = (places.elevation < heights.min()) | (places.elevation > heights.max())
        there, errors = places.elevation[outside], np.zeros((len(outside), self.values.shape[1]))
        ends = (heights.min(), heights.max()), (self.profile.lowest, self.profile.highest)
        levels = [*(self.profile(there.clip(*end)) for end in ends), self.profile(there)]
        errors[outside] = UNTESTED * np.abs(np.diff(levels, axis=0)).sum(axis=0)
        return errors

    @property
    def lapse_rate(self) -> float:
        """The first component's mean change for each metre, over the stations' heights."""
        if self.profile is None or (heights := self.network.places.elevation) is None:
            return 0.0
        ends = np.array([heights.min(), max(heights.max(), heights.min() + 1)])
        return float(np.diff(self.profile(ends)[:, 0])[0] / np.ptp(ends))

    @property
    def description(self) -> str:
        if self.profile is None:
            return self.method.name
        layered = np.ptp(self.profile.rates, axis=0).any()
        return f"{self.method.name}, with {'two lapse rates' if layered else 'a lapse rate'}"

    def uplift(self, places: Places) -> Array | float:
        if self.profile is None or places.elevation is None:
            return 0.0
        return self.profile(places.elevation)
