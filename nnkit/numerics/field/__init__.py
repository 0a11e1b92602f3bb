"""A Gaussian field that is a sum over scales, with a local amplitude and noise.

A model keeps its samples as `GuideSamples`. A `Guide` fits a field to each of their outputs, gives
the nodes that a network should follow, and gives the standard errors of any predictions.
"""

from nnkit.numerics.field.anchors import MAP_DIMS
from nnkit.numerics.field.guide import Guide
from nnkit.numerics.field.observations import GuideSamples

__all__ = ["MAP_DIMS", "Guide", "GuideSamples"]
