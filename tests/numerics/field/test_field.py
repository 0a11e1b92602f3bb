"""The sum over scales, against dense linear algebra and finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from nnkit.numerics.field.conditionals import Blended, Conditionals, table
from nnkit.numerics.field.field import RandomField
from nnkit.numerics.field.hierarchy import Hierarchy
from nnkit.numerics.field.latent import LatentField
from nnkit.numerics.field.layout import Frame, Layout
from nnkit.numerics.field.readings import Readings, rounding_step
from nnkit.numerics.field.search import fit_spectrum
from nnkit.numerics.field.spectrum import SpectrumPosterior
from nnkit.numerics.field.stencil import PointStencil, stencil_at
from nnkit.numerics.field.terms import Terms

AMPLITUDES = 0.4 ** np.arange(9)


def covariance(A, B, amplitudes=AMPLITUDES):
    squares = cdist(A, B, "sqeuclidean")
    return sum(size * np.exp(-(4**level) * squares) for level, size in enumerate(amplitudes))


def ordinary_kriging(K, k):
    ones = np.ones((len(K), 1))
    solved = np.linalg.solve(
        np.block([[K, ones], [ones.T, 0]]), np.vstack([k, ones[: k.shape[1]].T])
    )
    return solved[:-1], solved[-1]


@given(size=st.integers(1, 700), dims=st.integers(1, 4), count=st.integers(1, 33))
def test_searches_match_brute_force(size, dims, count):
    rng = np.random.default_rng(size)
    hierarchy, _ = Hierarchy.of(rng.random((size, dims)) ** 3)
    queries, rows = rng.random((9, dims)), rng.integers(size, size=9)
    squares = cdist(queries, hierarchy.points, "sqeuclidean")
    own = cdist(hierarchy.points[rows], hierarchy.points, "sqeuclidean")
    gaps, offsets = hierarchy.gaps[rows, None], hierarchy.points - queries[:, None]
    outside = np.sum((offsets - offsets.clip(0, 0.1)) ** 2, axis=2)
    for found, scores in [
        (hierarchy.nearest(queries, count, 0.2), np.where(squares > 0.04, squares, np.inf)),
        (hierarchy.around(queries, count), squares / hierarchy.gaps),
        (hierarchy.around_boxes(queries, queries + 0.1, count), outside / hierarchy.gaps),
        (hierarchy.earlier(rows, count), np.where(hierarchy.gaps > gaps, own, np.inf)),
    ]:
        scores = np.pad(scores, [(0, 0), (0, count)], constant_values=np.inf)
        np.testing.assert_allclose(found.scores, np.sort(scores)[:, :count], 1e-6, 1e-200)
        at_rows = np.take_along_axis(scores, found.rows, 1)
        np.testing.assert_allclose(at_rows, found.scores, 1e-6, 1e-200)


@given(count=st.integers(1, 33), padding=st.integers(0, 2), spread=st.sampled_from([0.01, 0.3, 5]))
def test_conditionals_match_dense_kriging(count, padding, spread):
    rng = np.random.default_rng(count)
    X, noise, y = (
        spread * rng.random((count + 1, 2)),
        rng.uniform(0.01, 0.1, count),
        rng.random(count),
    )
    rows = np.append(np.arange(count), [-1] * padding).astype(np.intp)[None]
    terms = Conditionals(table(X[1:], noise, 0.02, y), table(X[:1]), rows, AMPLITUDES[None], 2)
    for loudness in 3.0, 1.0:
        k = covariance(X[1:], X[:1])
        weights, mean = ordinary_kriging(
            covariance(X[1:], X[1:]) + np.diag(loudness * noise + 0.02), k
        )
        variance = AMPLITUDES.sum() - (weights * k).sum() - mean[0]
        found = np.ravel(terms.ladder(np.array([loudness])))
        np.testing.assert_allclose(found, [-y @ weights[:, 0], variance], atol=1e-8)
    np.testing.assert_allclose(terms.weights()[0][0], np.append(weights, [0] * padding), atol=1e-8)


def test_a_system_that_rounding_leaves_singular_still_predicts(rng):
    X, smooth = rng.random((4000, 2)) / 4, np.exp(-(np.arange(12) ** 2.0))[None]
    X[:, 1] *= rng.random(4000) < 0.1  # most lie on one line
    y, rows = np.sin(3 * X[:, 0]) + X[:, 1], rng.integers(4000, size=(4000, 32))
    terms = Conditionals(table(X, 0, 0, y), table(X, 0, 0, y), rows, smooth, 2)
    residuals, variances = terms.ladder(np.ones(1))
    assert (variances > 0).all() and np.median(np.abs(residuals)) < 1e-6


def test_the_likelihoods_gradient_matches_finite_differences(rng):
    X = rng.random((80, 3))
    frame = Frame.around(X, np.eye(3), np.eye(3)[:, 2:])
    layout, order = Layout.of(frame(X), 3)
    readings = Readings.of(layout, np.sin(5 * X[order]).sum(axis=1), 0.1)
    posterior = SpectrumPosterior(Terms.of([readings]), 7, 2)
    x = posterior.centre + np.append(rng.normal(0, 0.3, 9), [2.0, -1.0, 0.9, 0.7])
    changes = [
        posterior.score(x + step).loss - posterior.score(x - step).loss
        for step in 1e-5 * np.eye(len(x))
    ]
    np.testing.assert_allclose(posterior.score(x).gradient, np.array(changes) / 2e-5, 1e-4, 1e-4)


def test_the_spectrum_of_a_simulated_field_is_recovered(rng):
    X, found = rng.random((1200, 2)), []
    layout, _ = Layout.of(Frame.around(X)(X), 2)
    stretched = layout.places * [2**0.5, 2**-0.5]
    factor = np.linalg.cholesky(covariance(stretched, stretched) + 0.1 * np.eye(1200))
    for y in rng.normal(size=(5, 1200)) @ factor.T:
        spectrum = fit_spectrum([readings := Readings.of(layout, y)], 2)
        noise = spectrum.noise + np.exp(spectrum.amplitudes[-3:]).sum()  # these look like noise
        found.append([noise * readings.scale**2, np.divide(*spectrum.transform.diagonal())])
    np.testing.assert_allclose(np.mean(found, axis=0), [0.1, 2], rtol=0.3)


def test_denoising_nears_the_exact_posterior_mean(rng):
    layout, _ = Layout.of(rng.random((600, 2)) / 3, 2)
    K, noise = covariance(layout.places, layout.places), rng.uniform(0.05, 0.2, 600)
    y = np.linalg.cholesky(K + np.diag(noise)) @ rng.normal(size=600)
    weights, _ = ordinary_kriging(K + np.diag(noise), K + 0.1 * np.diag(noise))
    support = table(layout.support_places)
    support[:600, -3], support[:600, -1] = 0.1 * noise, y
    amplitudes = Blended(layout.from_knots, np.tile(AMPLITUDES**0.5, (layout.knots.size, 1)))
    found = LatentField(layout, support, amplitudes, noise).mean()[:600]
    assert np.std(found - y @ weights) < 0.03 * np.std(y - y @ weights)


@pytest.mark.parametrize(
    ("values", "step"),
    [([3, 5, 8, 20], 1), ([32, 33.8, 39.2], 1.8), ([0, 15], 0), ([0.1, 2**0.5, np.pi, 7], 0)],
)
def test_the_rounding_step_is_found_in_any_unit(values, step):
    assert rounding_step(np.array(values, float)) == pytest.approx(step)


@pytest.mark.parametrize("stencil", [PointStencil, stencil_at])
def test_a_wide_gap_nears_the_exact_posterior(rng, stencil):
    X, Q = rng.random((2600, 2)) / 3, 1 / 6 + rng.uniform(-0.05, 0.05, (200, 2))
    layout, _ = Layout.of(X[np.abs(X - 1 / 6).max(axis=1) > 0.08], 2)
    K, to_gap = covariance(layout.places, layout.places), covariance(layout.places, Q)
    K += 0.01 * np.eye(len(K))
    y, (weights, _) = np.linalg.cholesky(K) @ rng.normal(size=len(K)), ordinary_kriging(K, to_gap)
    readings = Readings.of(layout, y)
    mean, variance = RandomField.fit(readings, fit_spectrum([readings], 2)).at(stencil(layout, Q))
    exact = K[0, 0] - np.sum(weights * (2 * to_gap - K @ weights), axis=0)
    assert np.mean((mean - y @ weights) ** 2 / exact) < 0.05
    assert np.sqrt(np.mean(variance / exact)) == pytest.approx(1, abs=0.2)


def test_readings_that_are_all_vague_still_give_a_field(rng):
    layout, _ = Layout.of(rng.random((5, 2)) / 3, 2)
    readings = Readings.of(layout, rng.normal(size=5))
    field = RandomField.fit(readings.without(np.ones(5, bool)), fit_spectrum([readings], 2))
    assert np.isfinite(field.at(stencil_at(layout, np.full((1, 2), 0.1)))).all()
