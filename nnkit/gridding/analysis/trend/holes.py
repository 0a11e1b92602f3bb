"""Fills a predictor's holes from its values at the stations, so that they alone speak there."""

import numpy as np

from nnkit.gridding.analysis.network import Roster, StationNetwork
from nnkit.gridding.space import Places
from nnkit.numerics.field.field import Estimate, RandomField
from nnkit.numerics.field.readings import Readings
from nnkit.numerics.field.spectrum import fit_spectrum
from nnkit.numerics.field.stencil import Stencil
from nnkit.numerics.types import Array

BLOCK = 1 << 16  # places


def filled(
    values: Array, places: Places, given: Array, roster: Roster, network: StationNetwork
) -> Estimate:
    """`values` at these places, as (places, components), from those `given` at a roster's stations.

    If fewer than two stations have it, it is the same everywhere, and so has no effect.
    """
    known, holes = np.isfinite(given.sum(axis=1)), np.flatnonzero(np.isnan(values.sum(axis=1)))
    found = Estimate(values.copy(), np.zeros(values.shape))
    if known.sum() < 2:
        return found._replace(mean=found.variance)
    for component, column in enumerate(given.T if holes.size else ()):
        column = np.where(known, column, np.median(column[known]))
        readings = Readings.of(roster.layout, column).without(~known)
        field = RandomField.fit(readings, fit_spectrum([readings], network.map_axes))
        # The field takes up what the stations in a hole show, so only the rest is in doubt.
        for rows in np.split(holes, range(BLOCK, len(holes), BLOCK)):
            stencil = Stencil(roster.layout, network.framed(places.take(rows)))
            found.mean[rows, component], variance = field.at(stencil)
            found.variance[rows, component] = variance * (stencil.shepard @ known)
    return found
