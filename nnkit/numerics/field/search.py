"""Finds the most probable spectrum."""

from collections.abc import Sequence

import numpy as np

from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.field.layout import Layout
from nnkit.numerics.field.readings import Readings
from nnkit.numerics.field.spectrum import T_SCALE, Spectrum, SpectrumPosterior, SpectrumScore
from nnkit.numerics.field.terms import Terms
from nnkit.numerics.optimize import newton_step
from nnkit.numerics.types import Array

MOST_LEVELS = 28  # at a finer one, the squares of gaps would be lost in rounding
MOST_STEPS, LONGEST_STEP = 60, 4.0  # a bound on the time; and in logarithms, to stay in one basin
ENOUGH, CLEAR = 0.2, 20.0  # gains in log likelihood: too small to seek, and worth another optimum
# Terms by area, times their share of all the weight. So many are not outvoted by a track's, and
# tell a true grain from a chance one.
AMPLE = 80
RIPPLE = 1.5  # the logarithm of a ratio of variances, which chance seldom gives


def fit_spectrum(
    series: Sequence[Readings], map_axes: int, start: Spectrum | None = None, settled: bool = False
) -> Spectrum:
    """One spectrum for all the readings, whose layouts share a frame.

    The first `map_axes` coordinates are a map, whose ellipse leans to round and may turn.
    In a small or clustered network its shape is settled first, unless `start` has it `settled`.
    """
    levels = max(_level_count(one.layout) for one in series)
    if start is not None:
        levels = len(start.amplitudes) - len(start.transform) + series[0].layout.dims
    with one_blas_thread():
        terms = Terms.of(series)
        few = terms.areas.sum() ** 2 <= AMPLE * terms.weights.sum()
        posterior = SpectrumPosterior(terms.for_ellipse() if few else terms, levels, map_axes)
        x = posterior.centre if start is None else start.variables
        if few:
            x = x if settled else _descend(posterior, x)[0]
            posterior = SpectrumPosterior(terms, levels, map_axes, held=x)
        x, now = _descend(posterior, x)
        if start is None and (other := _smoother(x, levels, posterior.spectrum(x))) is not None:
            other, there = _descend(posterior, other)
            x, now = (other, there) if there.loss < now.loss - CLEAR else (x, now)
    found = posterior.spectrum(x)
    return found._replace(
        amplitudes=found.amplitudes - np.log(T_SCALE), noise=found.noise / T_SCALE, loss=now.loss
    )


def _descend(posterior: SpectrumPosterior, x: Array) -> tuple[Array, SpectrumScore]:
    """By Fisher scoring. Longer steps would be quicker, but between tracks find worse optima."""
    now, reach = posterior.score(x), LONGEST_STEP
    for _ in range(MOST_STEPS if np.isfinite(now.loss) else 0):
        step = newton_step(now.gradient, now.curvature, reach)
        if -now.gradient @ step < ENOUGH:
            break
        if (trial := posterior.score(x + step)).loss < now.loss:
            x, now, reach = x + step, trial, min(2 * reach, LONGEST_STEP)
        else:
            reach = float(np.abs(step).max()) / 3
    return x, now


def _smoother(x: Array, levels: int, spectrum: Spectrum) -> Array | None:
    """Another start, if a level stands above both a wider one and the noise.

    Ripples near the samples' spacing pass for such a level, though a wider one suits them better.
    """
    lifts = x[:levels] - np.minimum.accumulate(x[:levels]).clip(np.log(spectrum.noise) + RIPPLE)
    if lifts[peak := int(lifts.argmax())] < RIPPLE:
        return None
    other = x.copy()
    other[:peak] = np.maximum(x[:peak], x[peak] + 2)
    other[peak:levels] = x[peak] - 4 * np.arange(1, levels - peak + 1)
    return other


def _level_count(layout: Layout) -> int:
    """From twice the samples' extent to a quarter of nearly the least gap."""
    return int(
        np.clip(2 - np.floor(np.log2(np.quantile(layout.hierarchy.gaps, 0.02))), 4, MOST_LEVELS)
    )
