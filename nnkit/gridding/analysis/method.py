"""Which model analyses a variable, and what its times can share."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from nnkit import host
from nnkit.contracts import reuse
from nnkit.contracts.model import Model
from nnkit.errors import FitWarning
from nnkit.gridding.space import Places
from nnkit.numerics.spatial.ordering import spatial_order
from nnkit.numerics.statistics import evenly, random_folds
from nnkit.numerics.types import Array
from nnkit.progress import track

FOLDS = 5
MANY_STATIONS, FOLDS_OF_MANY = 50_000, 3  # there, each refit takes seconds
DENSE_UP_TO = 6000  # stations
SCALABLE = ("rbf-iterative", "rbf-local")  # the first suits noisy fields, the second rough ones
PATCHES, PATCH = 10, 2048


def default_model(positions: Array, values: Array) -> str:
    """Kriging, or for many stations the network that best predicts a fifth of some patches."""
    if len(positions) <= DENSE_UP_TO:
        return "rbf-lsq"
    rng, order = np.random.default_rng(0), spatial_order(positions)
    patches = np.array_split(order, max(len(order) // PATCH, 1))
    rows = rng.permutation(np.concatenate(patches[evenly(len(patches), PATCHES)]))
    held, kept = np.split(rows, [len(rows) // 5])

    def error(name: str) -> float:
        model = (
            Method.on_map(name, {}, positions.shape[1]).blank().fit(positions[kept], values[kept])
        )
        return np.abs(model.predict(positions[held]) - values[held]).mean()

    return min(SCALABLE, key=error)


@dataclass(frozen=True)
class Method:
    """A model plugin as gridding sets it up. It needs none of the model's optional methods."""

    name: str
    parameters: Mapping[str, Any]
    #: What a metre of height counts for as a distance, or 0 if the model sees positions alone.
    height_scale: float = 0.0
    #: Further parameters, which start each search from what other times showed.
    prior: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def on_map(
        cls, name: str, parameters: Mapping[str, Any], axes: int, height_scale: float = 0.0
    ) -> Self:
        """The user's parameters, over those that tell the model that positions are a map."""
        model = host.create(name, **parameters)
        settings = reuse.map_params(model, axes) | dict(parameters)
        return cls(name, settings, height_scale if reuse.learns_input_scales(model) else 0.0)

    def blank(self) -> Model:
        """An unfitted model."""
        return self._with(self.prior)

    def like(self, fitted: Model) -> Model:
        """An unfitted model that need not search for its settings, if the plugin can say them."""
        return self._with(reuse.tuned_params(fitted))

    def _with(self, more: Mapping[str, Any]) -> Model:
        return host.find(self.name, "model").cls().set_params(**{**self.parameters, **more})

    def inputs(self, places: Places) -> Array:
        if not self.height_scale or places.elevation is None:
            return places.positions
        return np.column_stack([places.positions, places.elevation * self.height_scale])

    def cross_validate(self, fitted: Model, X: Array, Y: Array) -> tuple[Array, Array | None]:
        """Each value minus its prediction from the others, and the model's own deviations if any.

        They come from the model's leave-one-out formula, or else from k random folds.
        """
        if own := reuse.leave_one_out(fitted, len(X)):
            return own
        residuals = np.empty(Y.shape)
        folds = random_folds(len(X), FOLDS if len(X) < MANY_STATIONS else FOLDS_OF_MANY)
        for fold in track(range(folds.max() + 1), "Cross-validating", folds.max() + 1):
            held = folds == fold
            residuals[held] = Y[held] - self.like(fitted).fit(X[~held], Y[~held]).predict(X[held])
        return residuals, None

    @property
    def takes_prior(self) -> bool:
        return self.blank().implements("_prior_params")

    def with_prior(self, fits: Sequence[tuple[Model, Array, Array]]) -> Self:
        """This method, starting from the settings that best predict all the (model, X, Y)."""

        def loss(model: Model) -> float:
            errors = (self.cross_validate(self.like(model).fit(X, Y), X, Y)[0] for _, X, Y in fits)
            return sum(np.log(np.mean(error**2) + 1e-300) for error in errors)

        with warnings.catch_warnings(action="ignore", category=FitWarning):  # of a poor candidate
            best = min((model for model, _, _ in fits), key=loss)
        return replace(self, prior=reuse.prior_params(best))
