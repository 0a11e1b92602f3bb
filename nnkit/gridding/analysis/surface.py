"""Any regressor, fitted to stations together with a height profile, and cross-validated."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnkit.contracts import reuse
from nnkit.contracts.model import Model
from nnkit.gridding.analysis.lapse import Profile, fit_profile
from nnkit.gridding.analysis.method import Method
from nnkit.gridding.analysis.neighbours import StationNetwork
from nnkit.gridding.kinds import HeightLaw
from nnkit.gridding.space import Places
from nnkit.numerics.types import Array

UNTESTED = 0.3  # the relative error of a lapse rate at heights without stations


@dataclass(frozen=True)
class Surface:
    """A height profile, plus a model of what it leaves."""

    method: Method
    network: StationNetwork
    values: Array
    profile: Profile | None
    #: The model, and the X and Y that it was given.
    model: Model
    inputs: Array
    rest: Array
    #: Each value minus its prediction from other stations, and the size of that relative to others.
    residuals: Array
    relative_errors: Array

    @classmethod
    def fit(cls, method: Method, network: StationNetwork, values: Array, law: HeightLaw) -> Self:
        heights, profile, rest = network.places.elevation, None, values
        if heights is not None and np.ptp(values, axis=0).any():
            profile = fit_profile(network, values, law)
            rest = values - profile(heights)
        inputs = method.inputs(network.places)
        model = method.blank().fit(inputs, rest)
        residuals, errors = method.cross_validate(model, inputs, rest)
        if errors is None:
            errors = np.sqrt(0.5 + network.own.remoteness[:, None])
        return cls(method, network, values, profile, model, inputs, rest, residuals, errors)

    def withholding(self, amounts: Array) -> Self:
        """The surface through the values less these amounts. It takes over this one's model."""
        if not amounts.any():
            return self
        model, rest = self.model, self.rest - amounts
        if not reuse.refit(model, rest):
            model = self.method.like(model).fit(self.inputs, rest)
        return replace(self, model=model, rest=rest)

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
