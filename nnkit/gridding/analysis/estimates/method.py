"""A model plugin that draws the field in place of the statistical model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nnkit import host
from nnkit.contracts import reuse
from nnkit.contracts.model import Model
from nnkit.gridding.analysis.network import StationNetwork
from nnkit.gridding.space import Places
from nnkit.numerics.types import Array


@dataclass(frozen=True)
class Method:
    """A model plugin as gridding sets it up. It needs none of the model's optional methods."""

    name: str
    parameters: Mapping[str, Any]
    #: What a metre of height counts for as a distance, or 0 if the model sees positions alone.
    height_scale: float

    @classmethod
    def on_map(cls, name: str, parameters: Mapping[str, Any], network: StationNetwork) -> Self:
        """The user's parameters, over those that tell the model that positions are a map."""
        model = host.create(name, **parameters)
        settings = reuse.map_params(model, network.map_axes) | dict(parameters)
        return cls(
            name, settings, network.height_scale if reuse.learns_input_scales(model) else 0.0
        )

    def fit(self, places: Places, values: Array, like: Model | None = None) -> Model:
        """With the settings of `like`, if the plugin can say them, to spare it a search."""
        tuned = {} if like is None else reuse.tuned_params(like)
        model = host.find(self.name, "model").cls().set_params(**{**self.parameters, **tuned})
        return model.fit(self._inputs(places), values)

    def predict(self, model: Model, places: Places) -> Array:
        if (
            places.axes is None
            or model.n_features_in_ != 2
            or not model.implements("_predict_grid")
        ):
            return model.predict(self._inputs(places))
        grid = model.predict_grid(places.axes).swapaxes(0, 1).reshape(-1, model.n_outputs_)
        return grid if places.cells is None else grid[places.cells]

    def _inputs(self, places: Places) -> Array:
        if not self.height_scale or places.elevation is None:
            return places.positions
        return np.column_stack([places.positions, places.elevation * self.height_scale])
