"""The result as an xarray Dataset."""

import math

import numpy as np
import xarray

from nnkit.errors import InputError
from nnkit.gridding.outcome import Outcome
from nnkit.gridding.plan import Plan
from nnkit.gridding.writers import Writer, cf
from nnkit.model import MAX_GRID_VALUES


class Memory(Writer):
    def __init__(self, plan: Plan) -> None:
        if (size := len(plan.layers) * math.prod(plan.shape)) > MAX_GRID_VALUES:
            raise InputError(
                f"the result has {size:,} values, and the limit in memory is {MAX_GRID_VALUES:,}: "
                "give output='NAME.nc' to stream it to a file"
            )
        times = 1 if plan.times is None else len(plan.times)
        self.values: np.ndarray = np.empty(
            (len(plan.layers), times, *plan.targets.shape), plan.dtype
        )

    def write(self, start: int, values: np.ndarray) -> None:
        self.values[:, start : start + values.shape[1]] = values

    def finish(self, outcome: Outcome) -> None:
        plan, scores = outcome.plan, cf.score_attributes(outcome)
        layers = {
            layer.name: cf.Field(
                cf.dimensions(plan),
                values.reshape(plan.shape),
                cf.layer_attributes(plan, layer) | scores.get(layer.name, {}),
            )
            for layer, values in zip(plan.layers, self.values, strict=True)
        }
        fields = layers | cf.fixed_fields(plan)
        self.dataset = xarray.Dataset(fields, cf.coordinates(plan), cf.global_attributes(outcome))
        for coordinate in self.dataset.coords.values():
            coordinate.encoding["_FillValue"] = None  # CF allows none, should the user save it
