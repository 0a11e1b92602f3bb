"""A Gaussian field that is a sum over scales, given its readings."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.field.conditionals import Conditionals, table
from nnkit.numerics.field.hierarchy import as_matrix
from nnkit.numerics.field.knobs import P
from nnkit.numerics.field.latent import KEPT_NOISE, denoised
from nnkit.numerics.field.layout import Layout, Stencil
from nnkit.numerics.field.locality import Locality, fit_locality
from nnkit.numerics.field.readings import Readings
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.types import Array

NOISE_FREEDOM, REWEIGHTINGS = 4, 2  # the noise follows Student's t
FADING_ROUGHNESS = 0.01  # of the variogram: more would cost a smooth field its precision
FEW = 10  # settings tuned to so many samples hide half of the error variance


class Estimate(NamedTuple):
    """A mean, and the variance of a new observation about it."""

    mean: Array
    variance: Array


def left_out(
    layout: Layout, places: Array, values: Array, amplitudes: Array, noise: Array
) -> Estimate:
    """The field at each sample, without its noise, as the nearest others give it."""
    rows = layout.others.rows
    terms = Conditionals(table(places, noise), table(places), rows, amplitudes, layout.dims)
    weights, variances = terms.weights()
    return Estimate(np.einsum("ij,ij...->i...", weights, values[rows]), variances)


@dataclass(frozen=True)
class Field:
    """Its estimates are in the readings' original units; the rest is in their standard ones."""

    readings: Readings
    spectrum: Spectrum
    #: At the knots.
    locality: Locality
    #: Each sample's noise variance.
    noise: Array
    #: The samples as a table, with most of their noise removed.
    samples: Array
    #: At the knots: the variance of the field about that.
    unresolved: Array
    #: The field at each sample, from the other samples.
    others: Estimate

    @classmethod
    def fit(cls, readings: Readings, spectrum: Spectrum, locality: Locality | None = None) -> Self:
        """From two readings or more."""
        layout, values = readings.layout, readings.values
        locality = locality or fit_locality(readings, spectrum)
        local, places = locality.blended(layout.from_knots), spectrum.stretch(layout.places)
        amplitudes = np.exp(local.amplitudes)
        usual = np.maximum(np.exp(local.noise) * readings.shares, readings.floor)
        noise = usual + readings.known
        others = left_out(layout, places, values, amplitudes, noise)
        NF = P("nf", NOISE_FREEDOM)
        for _ in range(P("rew", REWEIGHTINGS)):
            own = noise / (noise + others.variance)
            expected = (own * (values - others.mean)) ** 2 + own * others.variance
            stray = (NF + expected / (usual + readings.known)) / (NF + 1)
            noise = usual * np.maximum(stray, 1) + readings.known
            others = left_out(layout, places, values, amplitudes, noise)
        clean = denoised(layout, places, values, amplitudes, noise)
        unresolved = (others.variance * noise / (others.variance + noise))[: layout.knots.size]
        samples = table(places, KEPT_NOISE * noise, 0, clean)
        return cls(readings, spectrum, locality, noise, samples, unresolved, others)

    def at(self, stencil: Stencil, doubts: Array | None = None) -> Estimate:
        """`doubts` are the variances of any samples that are guesses, in the original units."""
        estimate, weights = self._krige(self.samples, stencil, stencil.from_knots @ self.unresolved)
        if doubts is None:
            return estimate
        added = as_matrix(weights**2, stencil.rows, len(doubts)) @ doubts
        return estimate._replace(variance=estimate.variance + added)

    def held_out(self, stencil: Stencil) -> Estimate:
        """From the readings themselves, so that no sample outside the stencil has a say."""
        samples = table(self.samples[:, :-3], self.noise, 0, self.readings.values)
        return self._krige(samples, stencil, 0.0)[0]

    @property
    def leave_one_out(self) -> Estimate:
        """Each reading, from the others."""
        local = self.locality.blended(self.readings.layout.from_knots)
        return self._restored(*self.others, local)

    def _krige(
        self, samples: Array, stencil: Stencil, unresolved: Array | float
    ) -> tuple[Estimate, Array]:
        local, dims = self.locality.blended(stencil.from_knots), stencil.layout.dims
        targets = table(self.spectrum.stretch(stencil.places))
        terms = Conditionals(samples, targets, stencil.rows, np.exp(local.amplitudes), dims)
        weights, variances = terms.weights(stencil.fading, FADING_ROUGHNESS)
        mean = np.einsum("ij,ij->i", weights, samples[:, -1][stencil.rows])
        return self._restored(mean, variances + unresolved, local), weights

    def _restored(self, mean: Array, variance: Array, local: Locality) -> Estimate:
        readings = self.readings
        flattery = 1 + P("few", FEW) / max(readings.evidence.sum(), 1)
        variance = (variance + np.exp(local.noise)) * np.exp(P("infl", 1) * local.doubt) * flattery
        return Estimate(readings.level + readings.scale * mean, readings.scale**2 * variance)
