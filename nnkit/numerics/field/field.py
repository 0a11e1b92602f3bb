"""A Gaussian field that is a sum over scales, given its readings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.field.conditionals import Conditionals, table
from nnkit.numerics.field.kriging import kriging_weights, usual_weights
from nnkit.numerics.field.latent import LatentField
from nnkit.numerics.field.layout import Layout
from nnkit.numerics.field.locality import Locality, fit_locality, sizes_of
from nnkit.numerics.field.readings import ABSENT, Readings
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.field.stencil import Stencil
from nnkit.numerics.types import Array, Indices

KEPT_NOISE = 0.1  # left in the support, which keeps the equations well conditioned
NOISE_FREEDOM = 30  # of its Student t: a reading far from the others counts as noisier
IN_COMMON = 0.6  # of an inducing point's error variance, with those around it
FEW = 16  # settings tuned to so many samples hide half of the error variance
VENTURE = 6.0  # deviations: an estimate so far outside the readings' range is drawn halfway back


class Estimate(NamedTuple):
    """A mean, and the variance of a new observation about it."""

    mean: Array
    variance: Array

    def plus(self, other: "Estimate") -> "Estimate":
        """The sum of two that are independent."""
        return Estimate(self.mean + other.mean, self.variance + other.variance)

    def take(self, rows: Indices | slice) -> "Estimate":
        return Estimate(self.mean[rows], self.variance[rows])


def left_out(
    layout: Layout,
    places: Array,
    values: Array,
    amplitudes: Array,
    noise: Array,
    at: Indices | slice | None = None,
    rows: Indices | None = None,
) -> Estimate:
    """The field at these rows of `places`, from those samples; by default each from the others."""
    at = slice(layout.size) if at is None else at
    rows = layout.others.rows[at] if rows is None else rows
    samples = table(places[: layout.size], noise)
    terms = Conditionals(samples, table(places[at]), rows, amplitudes, layout.dims)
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
    #: The layout's support as a table, with most of the samples' noise removed.
    support: Array
    #: The deviation of the field there, taken to be shared with the neighbours.
    doubts: Array
    #: The field at each sample, from the other samples.
    others: Estimate
    #: What variances are multiplied by, because the settings were fitted to the readings.
    flattery: float

    @classmethod
    def fit(cls, readings: Readings, spectrum: Spectrum) -> Self:
        """From two readings or more."""
        layout, values = readings.layout, readings.values
        own, inducing = slice(layout.size), slice(layout.size, None)
        locality = fit_locality(readings, spectrum)
        places = spectrum.stretch(layout.support_places)
        amplitudes, learnt = locality.variances(layout.from_knots)
        learnt = np.maximum(learnt[own] * readings.shares, readings.floor)
        noise = learnt + readings.known
        mean, variance = left_out(layout, places, values, amplitudes[own], noise)
        share = noise / (noise + variance)
        squares = (share * (values - mean)) ** 2 + share * variance  # to expect of its own noise
        noise = np.maximum(noise, (NOISE_FREEDOM * noise + squares) / (NOISE_FREEDOM + 1))
        others = left_out(layout, places, values, amplitudes[own], noise)
        gaps = Estimate(*np.empty((2, 0)))
        if layout.support.size > layout.size:
            gaps = left_out(
                layout, places, values, amplitudes[inducing], noise, inducing, layout.shores
            )
        support = table(places, 0, 0, np.append(values, gaps.mean))
        support[own, -3] = KEPT_NOISE * learnt
        support[:, -1] = LatentField(layout, support, amplitudes, noise).mean()
        doubts = np.append(1 / (1 / noise + 1 / others.variance), IN_COMMON * gaps.variance)
        flattery = 1 + FEW / layout.size
        return cls(readings, spectrum, locality, noise, support, np.sqrt(doubts), others, flattery)

    def doubting(self, variances: Array) -> Self:
        """With these further errors of the samples, in the original units, which may be shared."""
        more = np.pad(np.sqrt(variances), (0, len(self.doubts) - len(variances)))
        return replace(self, doubts=np.hypot(self.doubts, more / self.readings.scale))

    def at(self, stencil: Stencil) -> Estimate:
        if self.spectrum.usual is None:
            amplitudes, noise = self.locality.variances(stencil.from_knots)
            matrix, variances = kriging_weights(
                self.spectrum, self.support, stencil.places, stencil.support, amplitudes
            )
        else:
            matrix, variances = usual_weights(self.spectrum, stencil, KEPT_NOISE)
            noise = (stencil.from_knots @ self.locality.noise) ** 2
            variances = variances * (stencil.from_knots @ self._sizes) ** 2
        return self._tempered(matrix @ self._values, variances + (matrix @ self.doubts) ** 2, noise)

    def held_out(self, stencil: Stencil, ignored: np.ndarray) -> Estimate:
        """From the readings themselves, so that no sample outside the stencil has a say."""
        amplitudes, noise = self.locality.variances(stencil.from_knots)
        samples = table(self.support[: len(ignored), :-3], self.noise, ABSENT * ignored)
        matrix, variances = kriging_weights(
            self.spectrum, samples, stencil.places, stencil.samples, amplitudes
        )
        return self._tempered(matrix @ self.readings.values, variances, noise)

    def leave_one_out(self, ignored: np.ndarray | None = None) -> Estimate:
        """Each reading, from the others that are not ignored."""
        layout, others = self.readings.layout, self.others
        amplitudes, noise = (
            part[: layout.size] for part in self.locality.variances(layout.from_knots)
        )
        if ignored is not None and ignored.any():
            places, known = self.support[:, :-3], self.noise + ABSENT * ignored
            others = left_out(layout, places, self.readings.values, amplitudes, known)
        return self._restored(*others, noise)

    @cached_property
    def _values(self) -> Array:
        return self.support[:, -1].copy()

    @cached_property
    def _sizes(self) -> Array:
        assert self.spectrum.usual is not None
        return sizes_of(self.locality, self.spectrum.usual, self.readings.layout)

    @cached_property
    def _range(self) -> tuple[float, float]:
        known = self.readings.known  # the stand-in for an upper limit may be as vague as that
        values = self.readings.values[(known < ABSENT) | (known == known.min())]
        return values.min(), values.max()

    def _tempered(self, mean: Array, variances: Array, noise: Array) -> Estimate:
        beyond, doubt = mean - mean.clip(*self._range), VENTURE**2 * variances
        return self._restored(
            mean - beyond * doubt / (doubt + beyond**2 + 1e-300), variances, noise
        )

    def _restored(self, mean: Array, variance: Array, noise: Array) -> Estimate:
        level, scale = self.readings.level, self.readings.scale
        return Estimate(level + scale * mean, scale**2 * self.flattery * (variance + noise))
