"""Chooses a kernel, its metric and the noise: the most probable ones, under weak priors.

That is a maximum a posteriori estimate, from the restricted likelihood.
"""

from typing import NamedTuple

import numpy as np

from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.lsq.cholesky import SMALL_MATRIX
from nnkit.numerics.lsq.design import LsqSamples
from nnkit.numerics.lsq.likelihood import Likelihood, LikelihoodScore
from nnkit.numerics.lsq.posterior import FreeSettings, KernelSettings, Posterior
from nnkit.numerics.optimize import newton_step
from nnkit.numerics.radial import RadialKernel
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.types import Array, Indices

MOST_STEPS, LONGEST_STEP = 40, 2.5
ENOUGH = 0.1  # of log probability for each block: a smaller gain is not worth a step
# Smoother kernels are tried on fields this smooth and predictable, and must gain this evidence.
SMOOTH, PREDICTABLE, EVIDENCE = 1.4, 0.1, 3.0
# The change in ln(1 / width^2) that keeps a unit's shape, from Matern 1.5 to 2.5 and on from that.
SHARPER = {"matern": 0.9, "gaussian": -1.6}


class PosteriorPeak(NamedTuple):
    score: LikelihoodScore
    variables: Array


def tune(
    samples: LsqSamples,
    start: KernelSettings,
    free: FreeSettings,
    degree: int,
    rng: np.random.Generator,
) -> KernelSettings:
    """The most probable kernel, metric and noise. Those that are not free stay as in `start`."""
    if not (free.kernel or free.smoothness or free.width or free.noise):
        return start
    posterior = Posterior(start, free, float(samples.weights.mean()))
    parts = _likelihood_groups(samples.moved(samples.points @ start.transform), rng)
    with one_blas_thread():
        likelihood = Likelihood(parts, degree, posterior.pairs)
        kernel = None if free.smoothness else start.kernel
        if not likelihood.blocks:
            return posterior.settings(posterior.centre, kernel)
        peak = best = _maximize(posterior, likelihood, posterior.centre, kernel)
        settings = posterior.settings(best.variables, kernel)
        if settings.kernel.smoothness < SMOOTH or best.score.error > PREDICTABLE:
            return settings
        smoother = [RadialKernel("matern", 2.5)] if free.smoothness else []
        if free.kernel:
            smoother.append(RadialKernel("gaussian"))
        for kernel in smoother:
            peak = _maximize(
                posterior,
                likelihood,
                posterior.narrowed(peak.variables, SHARPER[kernel.name]),
                kernel,
            )
            if peak.score.loss > best.score.loss:
                break
            if peak.score.loss < best.score.loss - EVIDENCE:
                best, settings = peak, posterior.settings(peak.variables, kernel)
    return settings


def _maximize(
    posterior: Posterior, likelihood: Likelihood, x: Array, kernel: RadialKernel | None
) -> PosteriorPeak:
    """Newton steps, damped as by Levenberg (1944) and Marquardt (1963).

    Curvature that a step shows to be missing is added for the next.
    """
    now, reach = posterior.score(likelihood, x, kernel), LONGEST_STEP
    missing = np.zeros((len(x), len(x)))
    for _ in range(MOST_STEPS if np.isfinite(now.loss) else 0):
        step = newton_step(now.gradient, now.curvature + missing, reach)
        if -now.gradient @ step < 2 * ENOUGH * len(likelihood.blocks):
            break
        trial = posterior.score(likelihood, x + step, kernel)
        if np.isfinite(trial.loss):
            expected = (now.curvature + trial.curvature) @ step / 2
            surplus = trial.gradient - now.gradient - expected
            missing /= 2
            if surplus @ step > expected @ step / 4:
                missing += np.outer(surplus, surplus) / (surplus @ step)
        if trial.loss < now.loss:
            x, now, reach = x + step, trial, min(2 * reach, LONGEST_STEP)
        else:
            reach = float(np.abs(step).max()) / 2
    return PosteriorPeak(now, x)


def _likelihood_groups(samples: LsqSamples, rng: np.random.Generator) -> list[LsqSamples]:
    """All samples together if they are few; else compact groups, and one from everywhere."""
    rows, dimensions = samples.points.shape
    if rows <= SMALL_MATRIX:
        return [samples]
    size, most = (128, 24) if dimensions <= 4 else (SMALL_MATRIX, 3)

    def boxes(rows: Indices, most: int) -> list[Indices]:
        count, points = ceil_div(len(rows), size), samples.points[rows]
        if not most:
            return []
        if count == 1:
            return [rows]
        cut = len(rows) * (count // 2) // count
        order = rows[np.argpartition(points[:, points.var(axis=0).argmax()], cut)]
        first = int(most * cut / len(rows) + rng.random()) if most < count else count // 2
        return boxes(order[:cut], first) + boxes(order[cut:], most - first)

    return [samples.at_most(size, rng), *map(samples.take, boxes(np.arange(rows), most))]
