"""The restricted likelihood (REML; Patterson and Thompson, 1971) of kriging's settings.

Large samples are cut into blocks, which count as independent. Each output's amplitude is profiled
out. The blocks share it, as they will in the fit: with its own, an exact block would deny the noise
of all the others. Curvature is the average information (Gilmour, Thompson and Cullis, 1995), which
needs no more than the gradient does.

Repeated points that disagree more than the settings allow count as evidence of noise. Those that
agree better are ignored, since they may be copies of one reading.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnkit.numerics.lsq.cholesky import inverse_in_place, log_determinant
from nnkit.numerics.lsq.design import LsqSamples, trend_columns
from nnkit.numerics.lsq.kriging import orthonormal, project
from nnkit.numerics.radial import RadialKernel, RadialLayer
from nnkit.numerics.types import Array, Indices

MOST_OUTPUTS = 10


class LikelihoodScore(NamedTuple):
    """Minus the log likelihood. Derivatives are by noise, by smoothness, then by metric terms."""

    loss: float
    #: The squared leave-one-out error, as a share of the variance, in the mean block.
    error: float
    gradient: Array
    curvature: Array


class Likelihood:
    """Of these parts of the samples. Squared distance is a sum over `pairs` of axes."""

    def __init__(
        self, parts: Sequence[LsqSamples], degree: int, pairs: tuple[Indices, Indices]
    ) -> None:
        blocks = [_Block(part, degree, pairs) for part in parts]
        squares = sum(np.sum(block.Y**2, axis=0) for block in blocks)
        # An output that the trend explains says nothing about the kernel.
        informative = squares > 1e-24 * sum(np.sum(part.values**2, axis=0) for part in parts)
        outputs = np.flatnonzero(informative)[:MOST_OUTPUTS]
        squares = np.take(squares, outputs)
        for block in blocks:  # against overflow; amplitude is profiled out
            block.Y = block.Y[:, outputs] / np.sqrt(squares)
        self.blocks = blocks if outputs.size else []
        self._freedom = sum(len(block.X) - block.Q.shape[1] for block in blocks)
        scatters = [part.scatter for part in parts if part.scatter]
        self._repeats = sum(float(one.freedom.sum()) for one in scatters)
        self._scatter = sum(one.squares.sum(axis=0)[outputs] for one in scatters) / squares

    def score(self, kernel: RadialKernel, transform: Array, noise: float) -> LikelihoodScore:
        """Raises `LinAlgError` if the noise is too small for the arithmetic."""
        terms = [block.terms(kernel, transform, noise) for block in self.blocks]
        determinant, traces, misfit, gains, information, error = (
            np.sum(term, axis=0) for term in zip(*terms, strict=True)
        )
        if not (misfit > 0).all():
            raise np.linalg.LinAlgError("rounding errors dominate")
        gains, information = gains / misfit[:, None], np.tensordot(1 / misfit, information, 1)
        score = LikelihoodScore(
            float(self._freedom * np.log(misfit).sum() + len(misfit) * determinant) / 2,
            float(error) / len(terms),
            (len(misfit) * traces - self._freedom * gains.sum(axis=0)) / 2,
            self._freedom * (information - gains.T @ gains) / 2,
        )
        return self._with_scatter(score, misfit, gains, noise) if self._repeats else score

    def _with_scatter(
        self, score: LikelihoodScore, misfit: Array, gains: Array, noise: float
    ) -> LikelihoodScore:
        """Add the log likelihood ratio against one amplitude for both misfit and scatter."""
        n, m = self._freedom, self._repeats
        ratios = self._scatter / (noise * m) / (misfit / n)
        ratios, by_log = ratios[ratios > 1], gains[ratios > 1]
        by_log[:, 0] -= 1 / noise  # now the derivatives of each ratio's logarithm
        pulls = m * n * (ratios - 1) / (n + m * ratios)
        loss = (n + m) * np.log((n + m * ratios) / (n + m)) - m * np.log(ratios)
        return LikelihoodScore(
            score.loss + float(loss.sum()) / 2,
            score.error,
            score.gradient + pulls @ by_log / 2,
            score.curvature + m * n / (m + n) * by_log.T @ by_log / 2,
        )


class _Terms(NamedTuple):
    """What adds up over blocks. The middle three have a row for each output."""

    determinant: float
    traces: Array
    misfit: Array
    gains: Array
    information: Array
    error: float


class _Block:
    """Samples that are modelled jointly, less their trend."""

    def __init__(self, samples: LsqSamples, degree: int, pairs: tuple[Indices, Indices]) -> None:
        self.X = samples.points - samples.points.mean(axis=0)
        self.Q = orthonormal(trend_columns(self.X, degree))[0]
        self.Y = samples.values - self.Q @ (self.Q.T @ samples.values)
        self._noise, self._pairs = 1 / samples.weights, pairs
        products = self.X[:, pairs[0]] * self.X[:, pairs[1]]
        self._powers = np.column_stack([np.ones(len(self.X)), self.X, products])

    def terms(self, kernel: RadialKernel, transform: Array, noise: float) -> _Terms:
        Z = self.X @ transform
        units = RadialLayer(kernel, Z)
        K, slopes = units.matrix(Z), units.matrix(Z, slopes=True)
        smoother = units.by_smoothness(Z)
        lower, _ = project(K, noise * self._noise, self.Q)
        determinant = log_determinant(lower)
        P = inverse_in_place(lower)
        P -= self.Q @ self.Q.T
        W = P @ self.Y
        # For each derivative D of K: the trace of P D, and D w as (output, sample, derivative).
        by_metric = self._by_pairs(P * slopes, np.ones((len(W), 1))).sum(axis=(0, 1))
        pushes = [(self._noise[:, None] * W)[..., None], (smoother @ W)[..., None]]
        V = np.concatenate([*pushes, self._by_pairs(slopes, W)], axis=2).transpose(1, 0, 2)
        left_out = W / np.maximum(P.diagonal(), 1e-100)[:, None]
        return _Terms(
            determinant,
            np.append([P.diagonal() @ self._noise, np.vdot(P, smoother)], by_metric),
            np.einsum("ik,ik->k", self.Y, W),
            np.einsum("ik,kip->kp", W, V),
            V.transpose(0, 2, 1) @ (P @ V),
            np.mean(np.sum(left_out**2, axis=0) / (np.sum(self.Y**2, axis=0) + 1e-24)),
        )

    def _by_pairs(self, G: Array, W: Array) -> Array:
        """Sums over j of G[i, j] W[j, k] (x_i - x_j)[a] (x_i - x_j)[b], as (i, k, pair)."""
        (a, b), (n, d), X = self._pairs, self.X.shape, self.X[:, None]
        moments = G @ (W[:, :, None] * self._powers[:, None]).reshape(n, -1)
        moments = moments.reshape(n, W.shape[1], -1)
        total, first, second = moments[..., :1], moments[..., 1 : d + 1], moments[..., d + 1 :]
        return (X[..., b] * total - first[..., b]) * X[..., a] - X[..., b] * first[..., a] + second
