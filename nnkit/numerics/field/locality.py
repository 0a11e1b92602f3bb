"""How the amplitudes and the noise vary from place to place.

Each knot weighs a fixed set of candidates by the likelihood of the samples around it. A candidate
is a shape (the fitted spectrum, or one of two rough ones), a ratio of noise to signal, and a size.
The prior over candidates is learnt from all the knots (Kiefer and Wolfowitz, 1956), so where a
field is the same everywhere, it collapses onto one of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.field.conditionals import Blended, Conditionals, table
from nnkit.numerics.field.layout import TARGET_NEIGHBOURS, TERM_NEIGHBOURS, Layout
from nnkit.numerics.field.readings import ABSENT, Readings
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.statistics import evenly
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array

# Logarithms of the candidates' multiples of the fitted noise, and of the whole variance.
LOUDNESS = np.arange(-6, 7, 1.5)
SIZES = np.r_[-12:-3:1.5, -3:3.1:0.5, 4:13:1.5]
#: How each rough shape's log variance falls by level, and how much more within a sample's gap.
#: The first is Brownian, and suits fronts. The second keeps a narrow peak from passing for noise.
ROUGH_FALLS = (np.log(2), 0.0), (np.log(1.3), 2.0)
MATCHED_AT = 30  # the shapes vary alike over the gap of this sample
# The first guess at the prior counts as so many independent knots. It leans to the Brownian shape,
# which is the safer one where the samples cannot tell.
GUESSED_KNOTS, ROUGH_LOG_ODDS = 6.0, (1.0, -2.0)
TEMPERED, SUREST = 0.1, 4.0  # a whole map says only so much of any one place
HIDDEN = 0.02  # in log likelihood a term: a knot cannot tell shapes apart that differ by less
HIGHEST = 0.3  # of the values' variance, for any one level: several levels share a feature
NARROWEST = 0.2  # of the map's spacing: a narrower peak is more often a bad track than a hill
# Enough to learn a prior; a block of knots stays in the cache.
ROUNDS, TRIED_KNOTS, BLOCK = 20, 2000, 256


class Locality(NamedTuple):
    """Standard deviations, with a row for each knot or place.

    They are blended in place of variances, so that a quiet knot cannot silence a rough one.
    """

    #: (rows, levels + covariates)
    amplitudes: Array
    noise: Array

    def times(self, factors: Array) -> "Locality":
        """With each row's variances multiplied by its factor."""
        return Locality(self.amplitudes * np.sqrt(factors)[:, None], self.noise * np.sqrt(factors))

    def variances(self, blend: csr_array) -> tuple[Blended, Array]:
        """Of the amplitudes and the noise, at the places that a matrix blends the knots for."""
        return Blended(blend, self.amplitudes), (blend @ self.noise) ** 2


def usual_deviations(series: Sequence[Readings], spectrum: Spectrum) -> Array:
    """The amplitudes and the noise over all the knots and times, each at the same size."""
    means = []
    for one in series:
        locality = fit_locality(one, spectrum)
        sizes = sizes_of(locality, spectrum.deviations, one.layout)
        shapes = (np.column_stack(locality) / sizes[:, None]) ** 2
        means.append(np.append(shapes[:, :-1].mean(axis=0), np.median(shapes[:, -1])))
    return np.sqrt(np.append(np.mean(means, axis=0)[:-1], np.median(means, axis=0)[-1]))


def sizes_of(locality: Locality, usual: Array, layout: Layout) -> Array:
    """How many times more than usual the field varies at each knot, over half the map's spacing."""
    rises = _rises(len(usual) - 1, layout, layout.spacing / 2)
    own = np.einsum("kl,l->k", locality.amplitudes[:, : len(rises)] ** 2, rises)
    return np.sqrt(own / (rises @ usual[: len(rises)] ** 2))


def _rises(terms: int, layout: Layout, lag: float) -> Array:
    """The variogram of each level among so many terms, at unit amplitude."""
    return -np.expm1(-(4.0 ** np.arange(terms - layout.places.shape[1] + layout.dims)) * lag**2)


def fit_locality(readings: Readings, spectrum: Spectrum) -> Locality:
    layout, usual = readings.layout, spectrum.noise + readings.floor
    shapes = np.array([spectrum.amplitudes, *(_rough(readings, spectrum, *f) for f in ROUGH_FALLS)])
    counts, volumes, misfits = _pooled_terms(readings, spectrum, shapes, usual)
    # Candidates are (shapes and loudness, sizes).
    loudness = np.tile(LOUDNESS, len(shapes))
    noise = loudness[:, None] + SIZES
    guess = -(np.abs(noise) + np.abs(SIZES))
    guess[len(LOUDNESS) :] += np.repeat(ROUGH_LOG_ODDS, len(LOUDNESS))[:, None]
    guess[len(LOUDNESS) :] -= _smoothness(layout, counts, volumes, misfits)[:, None]
    guess[usual * np.exp(noise) < 0.75 * readings.floor] = -np.inf

    highest = _highest(readings, spectrum)

    def posterior(knots: slice, prior: Array) -> Array:
        score = misfits[knots, :, None] * (np.exp(-SIZES) / -2) + prior
        score -= (volumes[knots, :, None] + counts[knots, None, None] * SIZES) / 2
        score -= score.max(axis=(1, 2), keepdims=True)
        odds = np.exp(np.maximum(score, -80), dtype=np.float32)
        return odds / odds.sum(axis=(1, 2), keepdims=True)

    def settle(start: int, stop: int) -> tuple[Array, ...]:
        chances = posterior(slice(start, stop), prior)
        by_shape = chances.reshape(len(chances), len(shapes), -1, len(SIZES)).sum(2, dtype=float)
        shares, sizes = by_shape.sum(axis=2), by_shape @ SIZES
        # The best linear estimate under a mixture of covariances uses their arithmetic mean.
        mixed = shares * np.exp(sizes / shares) @ np.exp(shapes)
        loud = np.exp(chances.sum(axis=2, dtype=float) @ loudness + sizes.sum(axis=1))
        return np.minimum(mixed, highest), np.maximum(usual * loud, readings.floor)

    with one_blas_thread():
        trial = posterior(evenly(len(counts), TRIED_KNOTS), guess)
        prior = guess + _learnt_odds(trial, guess, readings.evidence.sum() / TARGET_NEIGHBOURS)
        parts = map_blocks(settle, layout.knots.size, BLOCK)
    return Locality(*(np.sqrt(np.concatenate(part)) for part in zip(*parts, strict=True)))


def _highest(readings: Readings, spectrum: Spectrum) -> Array:
    """A sharp feature must not swell the wide levels, which would carry it far.

    A narrow level may gather the whole map's variance into one peak, up to the values' range.
    """
    layout, values, shares = readings.layout, readings.values, np.ones(len(spectrum.amplitudes))
    widths = 0.5 ** np.arange(len(shares) - layout.places.shape[1] + layout.dims)
    shares[: len(widths)] = np.where(widths > NARROWEST * layout.spacing, 4 * widths, 1).clip(max=1)
    room = np.cov(values, aweights=layout.areas, ddof=0) / shares**2
    return np.maximum(np.exp(spectrum.amplitudes), HIGHEST * room.clip(max=np.ptp(values) ** 2 / 4))


def _smoothness(layout: Layout, counts: Array, volumes: Array, misfits: Array) -> Array:
    """Log odds against each faint rough shape, from how much better the spectrum suits the map.

    Around one knot, such a shape hides in the noise, and would then pass some of it on.
    """
    pooled, pools = layout.pools
    total, once = counts.sum() + 1e-9, len(pooled) / (pools.sum() + 1e-9)
    losses = (volumes.sum(axis=0) / total + np.log(misfits.sum(axis=0) / total + 1e-300)) / 2
    fitted, rough = losses[: len(LOUDNESS)].min(), losses[len(LOUDNESS) :]
    odds = np.clip(TEMPERED * once * total * (rough.min() - fitted), 0, SUREST)
    return odds * np.exp((rough.min() - rough) / HIDDEN)


def _rough(readings: Readings, spectrum: Spectrum, fall: float, further: float) -> Array:
    """The amplitudes of a power law, for what the spectrum missed."""
    layout, amplitudes = readings.layout, spectrum.amplitudes.copy()
    gaps = layout.hierarchy.gaps * np.sqrt(readings.shares.clip(max=1))  # as before any pooling
    finest = -np.log2(2 * np.median(gaps))
    rises = _rises(len(amplitudes), layout, layout.hierarchy.gaps[: MATCHED_AT + 1][-1])
    levels = np.arange(len(rises))
    shape = np.exp(-fall * levels - further * np.maximum(levels - finest, 0))
    amplitudes[levels] = np.log(shape * (np.exp(amplitudes[levels]) @ rises) / (shape @ rises))
    return amplitudes


def _pooled_terms(
    readings: Readings, spectrum: Spectrum, shapes: Array, noise: float
) -> tuple[Array, Array, Array]:
    """Around each knot: the terms' count, log variances and squared standard residuals."""
    layout = readings.layout
    samples = table(spectrum.stretch(layout.support_places), 0, ABSENT)
    samples[: layout.size, -3:] = np.c_[noise * readings.shares, readings.known, readings.values]
    pooled, pools = layout.pools
    rows = np.ascontiguousarray(layout.earlier(pooled)[:, :TERM_NEIGHBOURS])
    targets, evidence = samples[pooled], readings.evidence[pooled, None]

    def scored(shape: int, _: int) -> tuple[Array, Array]:
        terms = Conditionals(samples, targets, rows, np.exp(shapes[shape, None]), layout.dims)
        residuals, variances = terms.ladder(np.exp(LOUDNESS))
        return pools @ (evidence * np.log(variances)), pools @ (evidence * residuals**2 / variances)

    # Threads would cost a small network more than they save.
    large = len(pooled) > TRIED_KNOTS
    found = (
        map_blocks(scored, len(shapes), 1) if large else [scored(n, 0) for n in range(len(shapes))]
    )
    volumes, misfits = map(np.hstack, zip(*found, strict=True))
    return pools @ evidence[:, 0], volumes, misfits


def _learnt_odds(posteriors: Array, guess: Array, independent: float) -> Array:
    """The log of the learnt prior over the guessed one, by expectation and maximisation."""
    first = np.exp(guess.ravel()) / np.exp(guess).sum()
    chances, odds = posteriors.reshape(len(posteriors), -1).astype(float), np.ones(guess.size)
    share = independent / (independent + GUESSED_KNOTS)
    gains = share / len(chances) / np.where(first > 0, first, np.inf)
    for _ in range(ROUNDS):
        odds = gains * odds * (1 / (chances @ odds) @ chances) + (1 - share)
    return np.log(odds).reshape(guess.shape)
