"""A Gaussian field that is a sum over scales, given its readings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.field.conditionals import Blended, Conditionals, table
from nnkit.numerics.field.latent import LatentField
from nnkit.numerics.field.layout import Layout
from nnkit.numerics.field.locality import Locality, fit_locality, sizes_of
from nnkit.numerics.field.misses import flattery_of, peaks, shortfalls
from nnkit.numerics.field.readings import ABSENT, Readings
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.field.stencil import Covariance, Stencil, stencil_at
from nnkit.numerics.types import Array, Indices

KEPT_NOISE = 0.02  # left in the support, which keeps the equations well conditioned
PINNED = 0.01  # a reading with less noise than this share of its variance is taken as it is
RESOLVED = 1e-7  # of the variance between neighbours: the likelihood cannot tell less from none
NOISE_FREEDOM = 30  # of its Student t: a reading far from the others counts as a little noisier
HEDGE = 18  # samples: among twice as many, an inverse-distance mean has about a quarter of the say
SLIGHT = 0.03  # taken from that say, which would cost a large network time for nothing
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
    amplitudes: Array | Blended,
    noise: Array,
    at: Indices | slice | None = None,
    rows: Indices | None = None,
) -> Estimate:
    """The field at these rows of `places`, from those samples; by default each from the others."""
    at = slice(layout.size) if at is None else at
    rows = layout.others.rows[at] if rows is None else rows
    samples = table(places[: layout.size], noise, 0, values.reshape(layout.size, -1)[:, 0])
    terms = Conditionals(samples, table(places[at]), rows, amplitudes, layout.dims)
    if values.size > layout.size:
        weights, variances = terms.weights()
        return Estimate(np.einsum("ij,ij...->i...", weights, values[rows]), variances)
    residuals, variances = terms.ladder(np.ones(1))  # which is quicker
    return Estimate(-residuals.reshape(-1, *values.shape[1:]), variances[:, 0])


def _at_support(readings: Readings, locality: Locality) -> tuple[Blended, Array]:
    """The amplitudes on the support, and the samples' learnt noise."""
    amplitudes, noise = locality.variances(readings.layout.from_knots)
    return amplitudes, np.maximum(noise[: readings.layout.size] * readings.shares, readings.floor)


def _checked(readings: Readings, locality: Locality, places: Array) -> tuple[Locality, Estimate]:
    """The locality, widened where it falls short; and the field at each sample from the others."""
    layout, (amplitudes, learnt) = readings.layout, _at_support(readings, locality)
    noise = learnt + readings.known
    mean, variance = left_out(layout, places, readings.values, amplitudes, noise)
    squares = (readings.values - mean) ** 2 / (variance + noise)
    squares *= (NOISE_FREEDOM + 1) / (NOISE_FREEDOM + squares)
    factors = shortfalls(layout, squares, readings.evidence)
    widened = variance * (layout.from_knots @ np.sqrt(factors))[: layout.size] ** 2
    return locality.times(factors), Estimate(mean, widened)


class Event(NamedTuple):
    """One time of a series as a field of its own, and the say that it has at each knot."""

    alone: "RandomField"
    says: Array

    def added_to(self, usual: Estimate, stencil: Stencil) -> Estimate:
        if not self.says[stencil.used_knots].any():
            return usual
        says, blended = stencil.local(self.says[:, None])[:, 0], Estimate(*map(np.array, usual))
        rows = np.flatnonzero(says)
        own = self.alone.at(stencil_at(stencil.layout, stencil.places[rows]))
        for whole, part in zip(blended, own, strict=True):
            whole[rows] += says[rows] * (part - whole[rows])
        return blended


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
    event: Event | None = None

    @classmethod
    def fit(cls, readings: Readings, spectrum: Spectrum) -> Self:
        """From two readings or more."""
        layout, values = readings.layout, readings.values
        own, inducing = slice(layout.size), np.arange(layout.size, layout.support.size)
        places = spectrum.stretch(layout.support_places)
        locality, others = _checked(readings, fit_locality(readings, spectrum), places)
        (amplitudes, learnt), (mean, variance) = _at_support(readings, locality), others
        noise = learnt + readings.known
        share = noise / (noise + variance)
        squares = (share * (values - mean)) ** 2 + share * variance  # to expect of its own noise
        noise = np.maximum(noise, (NOISE_FREEDOM * noise + squares) / (NOISE_FREEDOM + 1))
        support = table(places, 0, 0, np.pad(values, (0, len(inducing))))
        doubts = np.pad(np.sqrt(1 / (1 / noise + 1 / variance)), (0, len(inducing)))
        if len(inducing):
            there, columns = amplitudes.take(inducing), np.column_stack([values, doubts[own]])
            guess = left_out(layout, places, columns, there, noise, inducing, layout.shores)
            support[inducing, -1], doubts[inducing] = guess.mean.T
        support[own, -3] = KEPT_NOISE * learnt
        pinned = noise < PINNED * (variance + RESOLVED)
        support[:, -1] = LatentField(layout, support, amplitudes, noise, pinned).mean()
        heights, variances = peaks(readings, support[own, -1], learnt + readings.known)
        support[own, -1] += heights
        doubts[own] = np.sqrt(doubts[own] ** 2 + variances)
        flattery = flattery_of(layout.size)
        return cls(readings, spectrum, locality, noise, support, doubts, others, flattery)

    def doubting(self, variances: Array) -> Self:
        """With these further errors of the samples, in the original units, which may be shared."""
        more = np.pad(np.sqrt(variances), (0, len(self.doubts) - len(variances)))
        return replace(self, doubts=np.hypot(self.doubts, more / self.readings.scale))

    def at(self, stencil: Stencil) -> Estimate:
        kriged, variances = stencil.estimates(self.covariance(stencil), self.columns)
        return self.assembled(kriged.T, stencil.local(self.local).T, variances, stencil)

    def assembled(
        self, columns: Array, local: Array, variances: Array, stencil: Stencil
    ) -> Estimate:
        """From its kriged `columns` and its blended `local` settings, each as (2, targets)."""
        (mean, doubts), (sizes, noise) = columns, local
        estimate = Estimate(mean, variances * sizes**2 + doubts**2)
        return self.completed(self._tempered(*self._hedged(estimate, stencil), noise**2), stencil)

    def completed(self, estimate: Estimate, stencil: Stencil) -> Estimate:
        """With its event, if it has one."""
        return self.event.added_to(estimate, stencil) if self.event else estimate

    def _hedged(self, estimate: Estimate, stencil: Stencil) -> Estimate:
        """Settings from one map of few samples may be wrong, so an inverse-distance mean has a say.

        It has less where it lies over two deviations away.
        """
        size, (mean, variance) = self.readings.layout.size, estimate
        most = HEDGE / (2 * HEDGE + self.readings.layout.effective_size) - SLIGHT
        if self.spectrum.usual is not None or most <= 0:
            return estimate
        change = stencil.shepard(self.columns[:size, :1])[:, 0] - mean
        room = 4 * self.flattery * variance
        say = most * room / (room + change**2 + 1e-300)
        return Estimate(mean + say * change, variance + say * change**2 / self.flattery)

    def held_out(self, stencil: Stencil, ignored: np.ndarray) -> Estimate:
        """From the readings themselves, so that no sample outside the stencil has a say."""
        amplitudes, noise = self.locality.variances(stencil.from_knots)
        samples = table(self.support[: len(ignored), :-3], self.noise, ABSENT * ignored)
        covariance = Covariance(self.spectrum, samples, amplitudes, np.ones(len(noise)))
        means, variances = stencil.kriged(covariance, self.readings.values[:, None])
        return self._tempered(means[:, 0], variances, noise)

    def leave_one_out(self, ignored: np.ndarray | None = None) -> Estimate:
        """Each reading, from the others that are not ignored."""
        layout, others = self.readings.layout, self.others
        amplitudes, noise = self.locality.variances(layout.from_knots)
        if ignored is not None and ignored.any():
            places, known = self.support[:, :-3], self.noise + ABSENT * ignored
            others = left_out(layout, places, self.readings.values, amplitudes, known)
        return self._restored(*others, noise[: layout.size])

    def covariance(self, stencil: Stencil) -> Covariance:
        """In a series, it is the same at all the times."""
        layout, usual, from_knots = self.readings.layout, self.spectrum.usual, stencil.from_knots
        if usual is None:
            amplitudes, sizes = self.locality.variances(from_knots)[0], from_knots @ self.local
            return Covariance(self.spectrum, self.support, amplitudes, sizes[:, 0] ** 2)
        samples = table(self.support[:, :-3])
        samples[: layout.size, -3] = KEPT_NOISE * usual[-1] ** 2
        units = np.ones(from_knots.shape[0])
        return Covariance(self.spectrum, samples, usual[None, :-1] ** 2, units)

    @cached_property
    def columns(self) -> Array:
        """On the support: the field and its doubts."""
        return np.column_stack([self.support[:, -1], self.doubts])

    @cached_property
    def local(self) -> Array:
        """At each knot: the field's size, as a multiple of the usual, and the noise."""
        usual = self.spectrum.deviations if self.spectrum.usual is None else self.spectrum.usual
        sizes = sizes_of(self.locality, usual, self.readings.layout)
        return np.column_stack([sizes, self.locality.noise])

    @cached_property
    def value_range(self) -> tuple[float, float]:
        known = self.readings.known  # the stand-in for an upper limit may be as vague as that
        values = self.readings.values[(known < ABSENT) | (known == known.min())]
        return values.min(), values.max()

    def _tempered(self, mean: Array, variances: Array, noise: Array) -> Estimate:
        """For kept weights, series.h does the same."""
        mean, (low, high) = mean.astype(float), self.value_range
        rows = np.flatnonzero((mean < low) | (mean > high))
        beyond, doubt = mean[rows] - mean[rows].clip(low, high), VENTURE**2 * variances[rows]
        mean[rows] -= beyond * doubt / (doubt + beyond**2 + 1e-300)
        return self._restored(mean, variances, noise)

    def _restored(self, mean: Array, variance: Array, noise: Array) -> Estimate:
        level, scale = self.readings.level, self.readings.scale
        return Estimate(level + scale * mean, scale**2 * self.flattery * (variance + noise))
