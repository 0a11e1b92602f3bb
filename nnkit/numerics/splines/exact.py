"""The default interpolant: one thin-plate spline where nodes are sparse, and else the network."""

from contextlib import suppress

import numpy as np

from nnkit.numerics.splines.choice import FEWEST_TO_CHOOSE, TOLERANCE, spread_of
from nnkit.numerics.splines.dense import DenseSpline, SplineForm
from nnkit.numerics.splines.network import PATCH_SIZES, SplineNetwork
from nnkit.numerics.types import Array

SPARSE = 6  # nodes along each axis: with fewer, every node matters everywhere
DENSE_BELOW = 10_000  # nodes
DENSE_AT_MOST = 20_000  # in more dimensions than boxes suit


def exact_spline(points: Array, values: Array, degree: int) -> DenseSpline | SplineNetwork:
    """Through these (nodes, outputs) values, with a trend of at least this degree, from 1 up."""
    if _suits_one_spline(*points.shape):
        with suppress(np.linalg.LinAlgError):
            form = SplineForm("thin-plate", 1 / (np.ptp(points, axis=0).max() or 1), degree)
            spline = DenseSpline(points, values, np.zeros(len(points)), form, lenient=True)
            # Nodes that coincide, or nearly, defeat it.
            if not (np.abs(spline(points) - values) > TOLERANCE * spread_of(values)).any():
                return spline
    return SplineNetwork(points, values, degree)


def _suits_one_spline(count: int, dims: int) -> bool:
    if dims > len(PATCH_SIZES):
        return count <= DENSE_AT_MOST
    return count < min(max(SPARSE**dims, FEWEST_TO_CHOOSE), DENSE_BELOW)
