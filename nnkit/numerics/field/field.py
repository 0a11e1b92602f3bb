"""A Gaussian field that is a sum over scales, given its readings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.field.conditionals import Blended, Conditionals, table
from nnkit.numerics.field.latent import LatentField
from nnkit.numerics.field.layout import Layout
from nnkit.numerics.field.locality import Locality, fit_locality, sizes_of
from nnkit.numerics.field.readings import ABSENT, Readings
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.field.stencil import Covariance, Stencil
from nnkit.numerics.types import Array, Indices

KEPT_NOISE = 0.02  # left in the support, which keeps the equations well conditioned
PINNED = 0.01  # a reading with less noise than this share of its variance is taken as it is
RESOLVED = 1e-7  # of the variance between neighbours: the likelihood cannot tell less from none
NOISE_FREEDOM = 30  # of its Student t: a reading far from the others counts as noisier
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
        own, inducing = slice(layout.size), np.arange(layout.size, layout.support.size)
        locality = fit_locality(readings, spectrum)
        places = spectrum.stretch(layout.support_places)
        amplitudes, learnt = locality.variances(layout.from_knots)
        learnt = np.maximum(learnt[own] * readings.shares, readings.floor)
        noise = learnt + readings.known
        mean, variance = others = left_out(layout, places, values, amplitudes, noise)
        share = noise / (noise + variance)
        squares = (share * (values - mean)) ** 2 + share * variance  # to expect of its own noise
        noise = np.maximum(noise, (NOISE_FREEDOM * noise + squares) / (NOISE_FREEDOM + 1))
        support = table(places, 0, 0, np.pad(values, (0, len(inducing))))
        if len(inducing):
            there = amplitudes.take(inducing)
            guess = left_out(layout, places, values, there, noise, inducing, layout.shores)
            support[inducing, -1] = guess.mean
        support[own, -3] = KEPT_NOISE * learnt
        pinned = noise < PINNED * (variance + RESOLVED)
        support[:, -1] = LatentField(layout, support, amplitudes, noise, pinned).mean()
        doubts = np.pad(1 / (1 / noise + 1 / variance), (0, len(inducing)))
        flattery = 1 + FEW / layout.size
        return cls(readings, spectrum, locality, noise, support, np.sqrt(doubts), others, flattery)

    def doubting(self, variances: Array) -> Self:
        """With these further errors of the samples, in the original units, which may be shared."""
        more = np.pad(np.sqrt(variances), (0, len(self.doubts) - len(variances)))
        return replace(self, doubts=np.hypot(self.doubts, more / self.readings.scale))

    def at(self, stencil: Stencil) -> Estimate:
        return estimates([self], stencil)[0]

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

    def _covariance(self, stencil: Stencil) -> Covariance:
        """In a series, it is the same at all the times."""
        layout, usual, from_knots = self.readings.layout, self.spectrum.usual, stencil.from_knots
        if usual is None:
            amplitudes, sizes = self.locality.variances(from_knots)[0], from_knots @ self._local
            return Covariance(self.spectrum, self.support, amplitudes, sizes[:, 0] ** 2)
        samples = table(self.support[:, :-3])
        samples[: layout.size, -3] = KEPT_NOISE * usual[-1] ** 2
        units = np.ones(from_knots.shape[0])
        return Covariance(self.spectrum, samples, usual[None, :-1] ** 2, units)

    @cached_property
    def _columns(self) -> Array:
        """What is kriged."""
        return np.column_stack([self.support[:, -1], self.doubts])

    @cached_property
    def _local(self) -> Array:
        """At each knot: the field's size, as a multiple of the usual, and the noise."""
        usual = self.spectrum.deviations if self.spectrum.usual is None else self.spectrum.usual
        sizes = sizes_of(self.locality, usual, self.readings.layout)
        return np.column_stack([sizes, self.locality.noise])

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


def estimates(fields: Sequence[RandomField], stencil: Stencil) -> list[Estimate]:
    """Of fields with one layout and spectrum. Those of a series share their weights."""
    if fields[0].spectrum.usual is None and len(fields) > 1:
        return [field.at(stencil) for field in fields]
    values = _side_by_side([field._columns for field in fields])
    kriged, variances = stencil.estimates(fields[0]._covariance(stencil), values)
    local, shape = (
        stencil.local(_side_by_side([field._local for field in fields])),
        (2, len(fields), len(kriged)),
    )
    sizes, noise = np.square(local.T, order="C").reshape(shape)
    means, doubts = np.ascontiguousarray(kriged.T).reshape(shape)
    return [
        field._tempered(mean, variances * size + doubt**2, own)
        for field, mean, doubt, size, own in zip(fields, means, doubts, sizes, noise, strict=True)
    ]


def _side_by_side(pairs: list[Array]) -> Array:
    """The first column of each, and then the second of each."""
    return np.stack(pairs, axis=2).reshape(len(pairs[0]), -1) if len(pairs) > 1 else pairs[0]
