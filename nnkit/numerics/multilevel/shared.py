"""Many outputs on few nodes: each is kriged, with factorisations that they all share.

The covariance is a sum over scales of Gaussians, so the estimate is itself a network with a unit of
each width on each node. A few spectra are diagonalised once. Each output then averages over them,
and over a ladder of noise levels, by their likelihood.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import eigh

from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.field.readings import ABSENT, HEAVIEST
from nnkit.numerics.multilevel.interpolation import last_level
from nnkit.numerics.multilevel.network import GaussianLevel, MultilevelFit
from nnkit.numerics.multilevel.nodes import NodeSet
from nnkit.numerics.multilevel.smoothing import equivalent_penalty
from nnkit.numerics.radial import RadialKernel, RadialLayer
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.types import Array

#: Each spectrum is flat down to a level, and then falls as width^(2 hurst).
SPECTRA = [(0, 0.4), (0, 0.9), (0, 2), (0, 7), (1, 10), (2, 0.6), (2, 2), (2, 8), (4, 1), (3.5, 4)]
NOISES = 10.0 ** np.r_[-13:-4:1.0, -4:1.6:0.33]  # shares of the variance
FEWEST_LEVELS, MOST_LEVELS = 4, 12
NEGLIGIBLE = 0.1  # noise variance, as a share of the error between nodes
RESOLVED = 1e-9  # of the variance: the likelihood cannot tell less from none
#: Normal errors have a mean size of 0.8 deviations, to within 0.21 / sqrt(count).
UNEVEN = 3.8  # so many of those mark an uneven field
SPREAD_OUT = 0.42  # of the nodes lie half an even spacing apart; of random ones, about 0.6
PRECISE = 0.01  # of an output's deviation: smaller errors need no better model
# An output is poorly served if its error beyond the noise is so many times the median output's.
# That bar stays within these shares of its deviation. With a grain, it gains from its own field.
POOR, POOR_BOUNDS = 4.0, (0.05, 0.3)
GRAIN, PAIRS = 8.0, 4  # Fisher's F, among each node's pairs with its nearest others


class SharedFit(NamedTuple):
    """A fit to those outputs that are alike from place to place, as one covariance assumes."""

    outputs: list[int]
    fit: MultilevelFit
    #: (2, outputs): the smoothing and hurst that come closest, or 0 for exact values.
    penalties: Array


def krige_together(
    nodes: NodeSet, Y: Array, weights: Array, tolerance: Array, q: float, max_iter: int
) -> SharedFit | None:
    """For values without a trend. A last level takes those with negligible noise through them."""
    widths = _widths(nodes)
    with one_blas_thread():
        blend = _SpectrumBlend(nodes.points, widths, Y, weights)
        noisiness = blend.noisiness()
        exact = noisiness <= NEGLIGIBLE
        # Any exact field looks smooth within a cluster, which says nothing of the gaps.
        suited = blend.suits() & ~(exact & _clustered(nodes))
        errors = blend.misfit * np.sqrt(np.maximum(1 - noisiness, 0))
        poor = errors > np.clip(POOR * np.median(errors), *POOR_BOUNDS)
        suited[poor] &= ~_have_grain(nodes.points, Y[:, poor])
        if not (outputs := np.flatnonzero(suited)).size:
            return None
        by_level = blend.weights().take(outputs, axis=2)
        residual = Y[:, outputs] - (blend.units @ by_level).sum(axis=0)
    levels = [
        GaussianLevel(nodes.points, np.full(nodes.size, width), own)
        for width, own in zip(widths, by_level, strict=True)
    ]
    exact, narrow = exact[outputs], nodes.widths(q, exact=True)
    last = last_level(nodes, narrow, residual * exact, tolerance[outputs], max_iter, jacobi=False)
    residual = np.where(exact, last.residual, residual)
    penalties = equivalent_penalty(nodes, widths, blend.log_ratios()[:, outputs]) * ~exact
    fit = last._replace(levels=levels + last.levels, residual=residual)
    return SharedFit(outputs.tolist(), fit, penalties)


class _Diagonalised(NamedTuple):
    """One spectrum, in the basis that makes its covariance diagonal."""

    basis: Array
    #: (noises, nodes)
    precisions: Array
    #: (nodes, outputs)
    values: Array

    @classmethod
    def of(cls, covariance: Array, Y: Array) -> Self:
        variances, basis = eigh(covariance, driver="evd", check_finite=False)
        return cls(basis, 1 / (np.maximum(variances, 0) + NOISES[:, None]), basis.T @ Y)

    def losses(self) -> Array:
        """Minus the log likelihood, as (noises, outputs), with each amplitude at its best."""
        energies = np.log(self.precisions @ self.values**2 + 1e-300)
        return (len(self.basis) * energies - np.log(self.precisions).sum(axis=1)[:, None]) / 2

    def solved(self, chances: Array) -> Array:
        """The inverse covariance times the values, and its diagonal, mixed over the noises."""
        mixed = self.precisions.T @ chances
        diagonals = self.basis**2 @ self.precisions.T
        return np.array([self.basis @ (self.values * mixed), diagonals @ chances])


class _SpectrumBlend:
    """Each output's chances for every spectrum and noise, and what follows from them."""

    def __init__(self, points: Array, widths: Array, Y: Array, weights: Array) -> None:
        roots = np.sqrt(np.clip(weights / np.median(weights), 1 / ABSENT, HEAVIEST))[:, None]
        kernel, sizes = RadialKernel("gaussian"), np.abs(Y).max(axis=0) + 1e-300
        self.units = np.array([RadialLayer(kernel, points, w).matrix(points) for w in widths])
        self._spectra, self._scales = _spectra(len(widths)), roots * sizes
        self._values = Y / sizes * roots
        trials = [
            _Diagonalised.of(roots * np.tensordot(spectrum, self.units, 1) * roots.T, self._values)
            for spectrum in self._spectra
        ]
        losses = np.array([trial.losses() for trial in trials])
        odds = np.exp(np.maximum(losses.min(axis=(0, 1)) - losses, -100))
        #: (spectra, noises, outputs)
        self._chances = odds / odds.sum(axis=(0, 1))
        variances = np.array([1 / trial.precisions.mean(axis=1) for trial in trials])
        self._noisiness = NOISES / (variances + RESOLVED)
        solved = [trial.solved(own) for trial, own in zip(trials, self._chances, strict=True)]
        self._solutions, self._diagonals = np.stack(solved, axis=1)
        left_out = self._solutions.sum(axis=0) / self._diagonals.sum(axis=0)
        #: Each output's leave-one-out error, as a share of its deviation.
        self.misfit = left_out.std(axis=0) / (self._values.std(axis=0) + 1e-300)

    def weights(self) -> Array:
        """(levels, nodes, outputs)"""
        return np.tensordot(self._spectra.T, self._solutions, 1) * self._scales

    def noisiness(self) -> Array:
        """The noise's mean share in the variance of a node given the others."""
        return np.tensordot(self._noisiness, self._chances, 2) * self._values.any(axis=0)

    def log_ratios(self) -> Array:
        """(levels, outputs): the logarithms of signal over noise."""
        signal = np.log(self._spectra.T) @ self._chances.sum(axis=1)
        return signal - np.log(NOISES) @ self._chances.sum(axis=0)

    def suits(self) -> np.ndarray:
        """Marks the outputs whose leave-one-out errors are as even as normal ones, or tiny."""
        pulls, precisions = self._solutions.sum(axis=0), self._diagonals.sum(axis=0)
        scores = np.abs(pulls) / np.sqrt(precisions) + 1e-100
        evenness = scores.mean(axis=0) / np.sqrt(np.mean(scores**2, axis=0))
        even = evenness > 0.8 - UNEVEN * 0.21 / math.sqrt(len(scores))
        return even | (self.misfit <= PRECISE)


def _have_grain(points: Array, Y: Array) -> np.ndarray:
    """Marks the outputs that change faster in some directions, which round units cannot know."""
    points = points[:, np.ptp(points, axis=0) > 0]
    if points.shape[1] < 2 or not Y.size:
        return np.zeros(Y.shape[1], bool)
    near = NeighborIndex(points).query(points, PAIRS + 1)[1]
    pairs = np.column_stack([near[:, 0].repeat(PAIRS), near[:, 1:].ravel()])
    one, other = np.unique(np.sort(pairs), axis=0).T
    ways, changes = points[one] - points[other], np.abs(Y[one] - Y[other])
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    a, b = np.triu_indices(points.shape[1])
    design = ways[:, a] * ways[:, b]  # the squares sum to a constant
    changes /= changes.max(axis=0) + 1e-300
    fitted = design @ np.linalg.lstsq(design, changes, rcond=None)[0]
    explained, left = fitted.var(axis=0), (changes - fitted).var(axis=0)
    return explained * (len(one) - len(a)) > GRAIN * (len(a) - 1) * left


def _widths(nodes: NodeSet) -> Array:
    """Halving, from beyond the nodes' extent to the gaps between the closer ones."""
    widest = 1.5 * np.linalg.norm(np.ptp(nodes.points, axis=0))
    halvings = math.ceil(math.log2(widest / np.quantile(nodes.widths(0.5), 0.25)))
    return widest / 2.0 ** np.arange(np.clip(halvings + 1, FEWEST_LEVELS, MOST_LEVELS))


def _clustered(nodes: NodeSet) -> bool:
    sides = np.ptp(nodes.points, axis=0)
    spacing = np.exp(
        (np.log(sides[sides > 0]).sum() - math.log(nodes.size)) / np.count_nonzero(sides)
    )
    return nodes.count_apart(spacing / 2, nodes.size) < SPREAD_OUT * nodes.size


def _spectra(levels: int) -> Array:
    """The share of the variance on each level, as (spectra, levels)."""
    knees, hursts = np.array(SPECTRA).T[..., None]
    variances = 4.0 ** (-hursts * np.maximum(np.arange(levels) - knees, 0))
    return variances / variances.sum(axis=1, keepdims=True)
