"""Rounds a cube far below its standard errors, so that it compresses to less than half."""

import math
from dataclasses import replace

import numpy as np

from nnkit.contracts.gridded import Header
from nnkit.gridding.output.layers import VariableLayers
from nnkit.gridding.settings import GridSettings

STEPS = 256  # at least, in a standard error
MANY_CELLS = 50_000  # in a map; fewer make a small file anyway
EXPONENT = np.uint32(0x7F800000)  # its bits, in single precision
NOTE = f"Values are rounded in binary, by at most 1/{2 * STEPS} of their standard error."


def with_rounding(header: Header, settings: GridSettings) -> Header:
    """With the attribute `rounding`, if its values are to be rounded."""
    large = bool(settings.output) and math.prod(header.map_shape) >= MANY_CELLS
    if len(header.shape) == 3 and (large if settings.rounding is None else settings.rounding):
        return replace(header, attributes=header.attributes | {"rounding": NOTE})
    return header


def round_layers(values: np.ndarray, layers: VariableLayers) -> None:
    """In place, for one variable's float32 (layers, cells). Directions and chances stay."""
    for error, measured in layers.by_error.items():
        # A power of two, so that the last bits become zeros and the arithmetic is exact.
        step = (values[error].view(np.uint32) & EXPONENT).view(np.float32) / np.float32(STEPS)
        for layer in (*measured, error):
            with np.errstate(all="ignore"):
                rounded = values[layer] / step
                np.rint(rounded, out=rounded)
                rounded *= step
            # An error that is zero or unknown allows no rounding.
            np.copyto(values[layer], rounded, where=np.isfinite(rounded))
