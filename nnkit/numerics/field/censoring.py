"""Readings that are only upper limits, by expectation propagation (Minka, 2001).

Each becomes the value and the noise that move its neighbours' estimate as the limit would. Limits
hide how much the field varies, so its size is found again in each sweep (after Tobin, 1958).
"""

from dataclasses import replace

import numpy as np

from nnkit.numerics.field.field import left_out
from nnkit.numerics.field.readings import Readings
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array

SWEEPS, DAMPING = 3, 0.7  # neighbouring stand-ins move together, and undamped would overshoot
LEAST_SAY = 0.02  # the share of the variance that even a limit far above the estimate removes
# What one sweep may change: the logarithm of the size, and the mean in deviations.
GROWTHS, SHIFTS = np.linspace(-1, 1, 9)[:, None], np.linspace(-1.5, 0.5, 5)
MOST_TERMS = 1000  # ample for one mean and one deviation


def uncensored(readings: Readings, limits: Array, spectrum: Spectrum) -> Readings:
    """The readings with stand-ins where `limits`, in the original units, is not NaN."""
    from scipy.special import erfcx

    layout, below = readings.layout, np.isfinite(limits)
    places, amplitudes = spectrum.stretch(layout.places), np.exp(spectrum.amplitudes[None])
    for _ in range(SWEEPS):
        noise = spectrum.noise * readings.shares + readings.floor
        values, known = readings.values.copy(), readings.known.copy()
        mean, variance = left_out(layout, places, values, amplitudes, noise + known)
        deviation = np.sqrt(variance + noise)
        bounds = np.where(below, (limits - readings.level) / readings.scale, values)
        growth, shift = _likeliest((bounds - mean) / deviation, below, readings.evidence)
        mean, deviation = (mean + shift * deviation)[below], growth * deviation[below]
        room = ((bounds[below] - mean) / deviation).clip(-1e3, 10)
        hazard = np.sqrt(2 / np.pi) / erfcx(-room / np.sqrt(2))
        say = (hazard * (room + hazard)).clip(LEAST_SAY, 1)
        values[below] += DAMPING * (mean - deviation * hazard / say - values[below])
        known[below] += DAMPING * (deviation**2 * (1 / say - 1) - known[below])
        known[below] /= growth**2
        scale, floor = readings.scale * growth, readings.floor / growth**2
        readings = replace(readings, values=values / growth, known=known, scale=scale, floor=floor)
    return readings


def _likeliest(z: Array, below: np.ndarray, evidence: Array) -> tuple[float, float]:
    """The deviation and the mean of standard residuals, some of which are upper limits."""
    from scipy.special import log_ndtr, softmax

    some = evenly(len(z), MOST_TERMS)
    z, below, evidence = z[some], below[some], evidence[some]
    scaled = (z - SHIFTS[:, None]) * np.exp(-GROWTHS)[..., None]
    score = np.einsum("gsi,i->gs", log_ndtr(scaled[..., below]), evidence[below])
    exact = scaled[..., ~below] ** 2 / 2 + GROWTHS[..., None]
    score -= np.einsum("gsi,i->gs", exact, evidence[~below]) + ((2 * GROWTHS) ** 2 + SHIFTS**2) / 2
    chances = softmax(score)
    return float(np.exp(np.sum(chances * GROWTHS))), float(np.sum(chances * SHIFTS))
