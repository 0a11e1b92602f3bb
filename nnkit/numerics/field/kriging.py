"""The weights that carry a field from its support to any targets."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nnkit.numerics.field.conditionals import Conditionals, table
from nnkit.numerics.field.hierarchy import Neighbours, as_matrix
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.field.stencil import Stencil
from nnkit.numerics.types import Array

FADES_FROM = 0.6  # of the farthest neighbour's score
FADING_ROUGHNESS = 0.01  # of the variogram: more would cost a smooth field its precision


class Weights(NamedTuple):
    """The matrix of each target's weights, and the variance of the field about their sum."""

    matrix: csr_array
    variances: Array


def kriging_weights(
    spectrum: Spectrum, samples: Array, places: Array, neighbours: Neighbours, amplitudes: Array
) -> Weights:
    """From a `table` of stretched samples to these places, with their `amplitudes` or one row."""
    rows, shares = neighbours.inner()
    fading = (np.maximum(shares - FADES_FROM, 0) / (1.000001 - shares)) ** 2
    targets = table(spectrum.stretch(places))
    terms = Conditionals(samples, targets, rows, amplitudes, spectrum.dims)
    weights, variances = terms.weights(fading, FADING_ROUGHNESS)
    return Weights(as_matrix(weights, rows, len(samples)), variances)


def usual_weights(spectrum: Spectrum, stencil: Stencil, kept_noise: float) -> Weights:
    """Those of the spectrum's usual field, which the stencil keeps for all the times."""
    assert spectrum.usual is not None
    if (key := spectrum.usual.tobytes()) not in stencil.kept:
        layout, variances = stencil.layout, spectrum.usual**2
        support = table(spectrum.stretch(layout.support_places))
        support[: layout.size, -3] = kept_noise * variances[-1]
        stencil.kept[key] = kriging_weights(
            spectrum, support, stencil.places, stencil.support, variances[None, :-1]
        )
    return stencil.kept[key]
