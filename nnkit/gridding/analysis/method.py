"""Which model analyses a variable, and what its times can share."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnkit import host
from nnkit.errors import FitWarning
from nnkit.gridding.analysis.types import Places
from nnkit.model import Model
from nnkit.numerics.ordering import spatial_order
from nnkit.numerics.types import Array

DENSE_UP_TO = 6000  # stations
SCALABLE = ("rbf-iterative", "rbf-local")  # the first suits noisy fields, the second rough ones
PATCHES, PATCH = 10, 2048


def default_model(positions: Array, values: Array) -> str:
    """Kriging, or for many stations the network that best predicts a fifth of some patches."""
    if len(positions) <= DENSE_UP_TO:
        return "rbf-lsq"
    rng, order = np.random.default_rng(0), spatial_order(positions)
    patches = np.array_split(order, max(len(order) // PATCH, 1))
    rows = rng.permutation(np.concatenate(patches[:: -(-len(patches) // PATCHES)]))
    held, kept = np.split(rows, [len(rows) // 5])

    def error(name: str) -> float:
        model = host.create(name, scaling="none").fit(positions[kept], values[kept])
        return np.abs(model.predict(positions[held]) - values[held]).mean()

    return min(SCALABLE, key=error)


@dataclass(frozen=True)
class Method:
    name: str
    parameters: Mapping[str, Any]
    #: What a metre of height counts for as a distance, or 0 if the model sees positions alone.
    height_scale: float = 0.0

    @classmethod
    def suited(
        cls, name: str, parameters: Mapping[str, Any], network: Places, height_scale: float
    ) -> "Method":
        """The user's parameters, and for a model that can be told so, that positions are a map."""
        known = host.create(name).get_params()
        hints = {"scaling": "none", "map_axes": network.positions.shape[1]}
        settings = {key: hint for key, hint in hints.items() if key in known} | dict(parameters)
        # Only a model that learns a width for height, apart from the map's, is shown it.
        learns = "map_axes" in known and not {"width", "anisotropy", "map_axes"} & set(parameters)
        return cls(name, settings, height_scale * learns)

    def blank(self) -> Model:
        return host.find(self.name, "model").cls().set_params(**self.parameters)

    @staticmethod
    def tuned(fitted: Model) -> dict[str, Any]:
        return getattr(fitted, "tuned_params", dict)()

    def like(self, fitted: Model) -> Any:
        """An unfitted model that need not search for its settings, if the plugin can say them."""
        tuned = self.tuned(fitted)
        return self.blank().set_params(**tuned, **{"retune": False} if self.can_retune else {})

    @property
    def can_retune(self) -> bool:
        return hasattr(host.find(self.name, "model").cls, "retune")

    def inputs(self, places: Places) -> Array:
        if not self.height_scale or places.elevation is None:
            return places.positions
        return np.column_stack([places.positions, places.elevation * self.height_scale])

    def informed(self, fits: Sequence[tuple[Any, Array, Array]]) -> "Method":
        """This method, starting from the settings that best predict all the (model, X, Y)."""

        def loss(model: Model) -> float:
            errors = (self.like(model).fit(X, Y).loo_residuals_ for _, X, Y in fits)
            return sum(np.log(np.mean(error**2) + 1e-300) for error in errors)

        with warnings.catch_warnings(action="ignore", category=FitWarning):  # of a poor candidate
            best = min((model for model, _, _ in fits), key=loss)
        return replace(self, parameters={**self.parameters, **best.tuned_params(), "retune": True})
