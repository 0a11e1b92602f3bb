"""Readings that are only upper limits, by expectation propagation (Minka, 2001).

Each becomes the value and the noise that move its neighbours' estimate as the limit would.
"""

from dataclasses import replace

import numpy as np

from nnkit.numerics.field.field import left_out
from nnkit.numerics.field.knobs import P
from nnkit.numerics.field.locality import Locality
from nnkit.numerics.field.readings import Readings
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.types import Array

SWEEPS, DAMPING = 4, 0.7
LEAST_SAY = 0.02  # the share of the variance that even a limit far above the estimate removes


def uncensored(
    readings: Readings, limits: Array, spectrum: Spectrum, locality: Locality
) -> Readings:
    """The readings with stand-ins where `limits`, in their standard units, is not NaN."""
    from scipy.special import erfcx

    layout, rows = readings.layout, np.flatnonzero(np.isfinite(limits))
    local, places = locality.blended(layout.from_knots), spectrum.stretch(layout.places)
    amplitudes, noise = np.exp(local.amplitudes), np.exp(local.noise) * readings.shares
    values, known = readings.values.copy(), readings.known.copy()
    for _ in range(P("sweeps", SWEEPS)):
        mean, variance = left_out(layout, places, values, amplitudes, noise + known)
        deviation = np.sqrt(variance + noise)[rows]
        room = ((limits[rows] - mean[rows]) / deviation).clip(-1e3, 10)
        hazard = np.sqrt(2 / np.pi) / erfcx(-room / np.sqrt(2))
        say = (hazard * (room + hazard)).clip(P("say", LEAST_SAY), 1)
        values[rows] += DAMPING * (mean[rows] - deviation * hazard / say - values[rows])
        known[rows] += DAMPING * (deviation**2 * (1 / say - 1) - known[rows])
    return replace(readings, values=values, known=known)
