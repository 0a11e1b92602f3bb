"""The variance at each scale, the noise and the metric: the most probable ones, for a whole field.

The likelihood takes each sample given its nearest earlier ones in farthest-point order (Vecchia,
1988; Guinness, 2018). So it holds out samples at every spacing, the widest gaps among them.
"""

from typing import NamedTuple

import numpy as np

from nnkit.numerics.field.conditionals import Conditionals
from nnkit.numerics.field.terms import Terms
from nnkit.numerics.types import Array

FREEDOM = 6  # of the terms' Student t, which bounds the pull of a stray value
T_SCALE = 0.78  # the squared scale of the t that best fits a standard normal
# The prior leans to more noise (Chung and others, 2013), or few samples would often deny any.
NOISE_LEAN = 1.0
# The priors' standard deviations, all of logarithms. From level to level the variance falls by
# about 1, which is a power law, and the fall itself changes slowly.
BEND, FALL, OVERALL, NOISE = 1.0, 3.0, 2.0, 6.0
ON_MAP, OTHER_AXIS, SLOPE = 0.7, 2.5, 3.0
FREE_SIZE = 0.5  # the share of the map's prior that does not bear on the ellipse's size
HELD = 1e5  # the precision of a shape that is given, which no evidence outweighs
USUAL_NOISE = 0.01  # of the values' variance: the middle of a prior that is very wide
MOST_AXES = 50  # beyond that, they share one scale


class Spectrum(NamedTuple):
    """Level l has the correlation exp(-4^l r^2), with r measured after `transform`."""

    #: The logarithm of each level's variance, and then of each covariate's slope's.
    amplitudes: Array
    noise: float
    #: (dims + covariates, the same). It leaves the covariates as they are.
    transform: Array
    #: What the search ended on, from which another may start.
    variables: Array
    dims: int
    #: Minus the log posterior.
    loss: float = 0.0
    #: For a series, whose times then share their weights: the deviation that each amplitude and the
    #: noise usually have.
    usual: Array | None = None

    @property
    def deviations(self) -> Array:
        """Of the amplitudes and then of the noise."""
        return np.sqrt(np.append(np.exp(self.amplitudes), self.noise))

    def stretch(self, places: Array) -> Array:
        return np.einsum("ij,jk->ik", places, self.transform)


class SpectrumScore(NamedTuple):
    """Minus the log posterior, its gradient and its expected curvature."""

    loss: float
    gradient: Array
    curvature: Array


class SpectrumPosterior:
    """Its variables are the logarithms of the amplitudes, of the noise and of the metric.

    Given `held` variables, it keeps the shape that the map's ellipse has in them.
    """

    def __init__(self, terms: Terms, levels: int, map_axes: int, held: Array | None = None) -> None:
        self._table, self._rows, self._evidence, _, self._dims, variance = terms
        self._columns = self._table.shape[1] - 3
        self._terms = levels + self._columns - self._dims
        own = [(a, a) for a in range(self._dims)] if 1 < self._dims <= MOST_AXES else []
        pairs = own + [(a, b) for a in range(map_axes) for b in range(a)]
        self._axes = np.array(pairs, np.intp).reshape(-1, 2)
        # A diagonal entry's variance is doubled, so that a map's prior has no favourite direction.
        metric = [ON_MAP * np.sqrt(1 + (a == b)) if a < map_axes else OTHER_AXIS for a, b in pairs]
        slopes = [SLOPE] * (self._terms - levels)
        self._precision = np.diag(np.array([np.inf] * levels + [*slopes, NOISE, *metric]) ** -2.0)
        on_map, diagonal = np.zeros((2, len(self._precision)))
        on_map[self._terms + 1 :] = [(a < map_axes) * (1 + (a != b)) for a, b in pairs]
        diagonal[on_map == 1] = 1
        # The map's size only slides the levels. Were it dear, the ellipse would flatten instead.
        sliding = FREE_SIZE * np.outer(diagonal, diagonal) / max(map_axes, 1)
        self._precision -= sliding / (2 * ON_MAP**2)
        falls = np.diff(np.eye(levels), axis=0)
        for changes, spread in (falls, FALL), (np.diff(falls, axis=0), BEND):
            self._precision[:levels, :levels] += changes.T @ changes / spread**2
        self._precision[2, 2] += OVERALL**-2  # the level that is half as wide as the samples
        size = np.log(variance or 1.0)
        usual = [0.5 - np.arange(levels), np.full(len(slopes) + 1, np.log(USUAL_NOISE))]
        self.centre = np.concatenate([np.concatenate(usual) + size, np.zeros(len(pairs))])
        if held is not None:
            shape = np.diag(on_map) - sliding / FREE_SIZE
            self._precision += HELD * shape
            self.centre += shape @ held / np.maximum(on_map, 1)
        # Each term pulls back by a half at most, so a few could not hold the full lean.
        lean = min(NOISE_LEAN, self._evidence.sum() / 8)
        self._lean = lean * (np.arange(len(self.centre)) == self._terms)

    def spectrum(self, x: Array) -> Spectrum:
        sizes, axes = self._principal(x)
        transform = (axes * np.exp(sizes / 2)) @ axes.T
        return Spectrum(x[: self._terms], float(np.exp(x[self._terms])), transform, x, self._dims)

    def _principal(self, x: Array) -> tuple[Array, Array]:
        """The eigenvalues and eigenvectors of the metric's logarithm."""
        (a, b), logarithm = self._axes.T, np.zeros((self._columns, self._columns))
        logarithm[a, b] = logarithm[b, a] = x[self._terms + 1 :]
        return np.linalg.eigh(logarithm)

    def _chain(self, x: Array) -> Array:
        """The derivatives of the coefficients in the stretched squared distance, by the variables.

        A flat ellipse turns faster than its logarithm does (Daleckii and Krein).
        """
        (a, b), (sizes, axes), chain = self._axes.T, self._principal(x), np.eye(len(x))
        halves = np.abs(np.subtract.outer(sizes, sizes)) / 2 + 1e-9
        own = axes[a, :, None] * axes[b, None]
        own = (own + own.mT * (a != b)[:, None, None]).reshape(len(a), halves.size)
        chain[self._terms + 1 :, self._terms + 1 :] = (
            own * (np.sinh(halves) / halves).ravel() @ own.T
        )
        return chain

    def score(self, x: Array) -> SpectrumScore:
        spectrum, samples = self.spectrum(x), self._table.copy()
        samples[:, :-3] = spectrum.stretch(samples[:, :-3])
        samples[:, -3] *= spectrum.noise
        targets, amplitudes = samples[self._rows[:, 0]], np.exp(spectrum.amplitudes[None])
        terms = Conditionals(samples, targets, self._rows[:, 1:], amplitudes, self._dims)
        residuals, variances = terms.derivatives(self._axes)
        deviations, counts, chain = np.sqrt(variances[:, :1]), self._evidence, self._chain(x)
        z, by_z = residuals[:, 0] / deviations[:, 0], residuals[:, 1:] @ chain / deviations
        by_log = variances[:, 1:] @ chain / variances[:, :1]
        trust, pull = counts * (FREEDOM + 1) / (FREEDOM + z**2), self._precision @ (x - self.centre)
        loss = counts @ (np.log(variances[:, 0]) + (FREEDOM + 1) * np.log1p(z**2 / FREEDOM))
        curvature = (by_log.T * counts) @ by_log / 2 + (by_z.T * trust) @ by_z + self._precision
        gradient = (counts - trust * z**2) @ by_log / 2 + (trust * z) @ by_z + pull - self._lean
        loss = (loss + pull @ (x - self.centre)) / 2 - self._lean @ x
        return SpectrumScore(float(loss), gradient, curvature)
