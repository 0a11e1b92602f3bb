"""A Gaussian field that is a sum over scales, given its readings."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.field.conditionals import Conditionals, table
from nnkit.numerics.field.hierarchy import as_matrix
from nnkit.numerics.field.latent import KEPT_NOISE, denoised
from nnkit.numerics.field.layout import Layout
from nnkit.numerics.field.locality import Locality, fit_locality
from nnkit.numerics.field.readings import ABSENT, Readings
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.field.stencil import Stencil
from nnkit.numerics.types import Array, Indices

NOISE_FREEDOM = 30  # of its Student t: a reading far from the others counts as noisier
FADING_ROUGHNESS = 0.01  # of the variogram: more would cost a smooth field its precision
FEW = 16  # settings tuned to so many samples hide half of the error variance
VENTURE = 3.0  # deviations: an estimate so far outside the readings' range is drawn halfway back


class Estimate(NamedTuple):
    """A mean, and the variance of a new observation about it."""

    mean: Array
    variance: Array


def left_out(
    layout: Layout,
    places: Array,
    values: Array,
    amplitudes: Array,
    noise: Array,
    at: Indices | slice = slice(None),
    rows: Indices | None = None,
) -> Estimate:
    """The field at these samples, without their noise, from those rows or the nearest others."""
    rows = layout.others.rows[at] if rows is None else rows
    terms = Conditionals(table(places, noise), table(places[at]), rows, amplitudes, layout.dims)
    weights, variances = terms.weights()
    return Estimate(np.einsum("ij,ij...->i...", weights, values[rows]), variances)


@dataclass(frozen=True)
class RandomField:
    """Its estimates are in the readings' original units; the rest is in their standard ones."""

    readings: Readings
    spectrum: Spectrum
    #: At the knots.
    locality: Locality
    #: Each sample's noise variance.
    noise: Array
    #: The samples as a table, with most of their noise removed.
    samples: Array
    #: The field at each sample, from the other samples.
    others: Estimate

    @classmethod
    def fit(cls, readings: Readings, spectrum: Spectrum) -> Self:
        """From two readings or more."""
        layout, values, locality = (
            readings.layout,
            readings.values,
            fit_locality(readings, spectrum),
        )
        local, places = locality.blended(layout.from_knots), spectrum.stretch(layout.places)
        amplitudes = local.amplitudes
        noise = np.maximum(local.noise * readings.shares, readings.floor) + readings.known
        mean, variance = left_out(layout, places, values, amplitudes, noise)
        own = noise / (noise + variance)
        squares = (own * (values - mean)) ** 2 + own * variance  # what to expect of its own noise
        noise = np.maximum(noise, (NOISE_FREEDOM * noise + squares) / (NOISE_FREEDOM + 1))
        clean = denoised(layout, places, values, amplitudes, noise)
        others = left_out(layout, places, values, amplitudes, noise)
        return cls(
            readings, spectrum, locality, noise, table(places, KEPT_NOISE * noise, 0, clean), others
        )

    def at(self, stencil: Stencil, doubts: Array | None = None) -> Estimate:
        """`doubts` are the variances, in the original units, of guesses that may err together."""
        doubts = None if doubts is None else doubts / self.readings.scale**2
        return self._krige(self.samples, stencil, 1 / KEPT_NOISE, doubts)

    def held_out(self, stencil: Stencil, ignored: np.ndarray) -> Estimate:
        """From the readings themselves, so that no sample outside the stencil has a say."""
        samples = table(self.samples[:, :-3], self.noise, ABSENT * ignored, self.readings.values)
        return self._krige(samples, stencil, 1.0, None)

    def leave_one_out(self, ignored: np.ndarray | None = None) -> Estimate:
        """Each reading, from the others that are not ignored."""
        layout, others = self.readings.layout, self.others
        local = self.locality.blended(layout.from_knots)
        if ignored is not None and ignored.any():
            places, noise = self.samples[:, :-3], self.noise + ABSENT * ignored
            others = left_out(layout, places, self.readings.values, local.amplitudes, noise)
        return self._restored(*others, local)

    def _krige(
        self, samples: Array, stencil: Stencil, loudness: float, doubts: Array | None
    ) -> Estimate:
        local, dims = self.locality.blended(stencil.from_knots), stencil.layout.dims
        targets = table(self.spectrum.stretch(stencil.places))
        mean, variances = np.empty((2, len(targets)))
        for some, rows, fading in stencil.draws:
            terms = Conditionals(samples, targets[some], rows, local.amplitudes[some], dims)
            weights, variances[some] = terms.weights(fading, FADING_ROUGHNESS, loudness)
            mean[some] = np.einsum("ij,ij->i", weights, samples[:, -1][rows])
            if doubts is not None:
                variances[some] += (as_matrix(weights, rows, len(doubts)) @ np.sqrt(doubts)) ** 2
        beyond, doubt = mean - mean.clip(*self._range), VENTURE**2 * variances
        mean -= beyond * doubt / (doubt + beyond**2 + 1e-300)
        return self._restored(mean, variances, local)

    @property
    def flattery(self) -> float:
        """What variances are multiplied by, because the settings were fitted to the readings."""
        return 1 + FEW / self.readings.layout.size

    @cached_property
    def _range(self) -> tuple[float, float]:
        values = self.readings.values[self.readings.known < ABSENT]
        return values.min(), values.max()

    def _restored(self, mean: Array, variance: Array, local: Locality) -> Estimate:
        level, scale = self.readings.level, self.readings.scale
        variance = (variance + local.noise) * self.flattery
        return Estimate(level + scale * mean, scale**2 * variance)
