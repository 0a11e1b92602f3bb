"""Cells that share a factorisation, against dense linear algebra."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from nnkit.numerics.field.conditionals import table
from nnkit.numerics.field.field import RandomField
from nnkit.numerics.field.layout import Frame, Layout
from nnkit.numerics.field.readings import Readings
from nnkit.numerics.field.search import fit_spectrum
from nnkit.numerics.field.series import Fields, SharedWeights
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.field.stencil import CellStencil, Covariance, stencil_at


def fitted(X, y):
    frame = Frame.around(X)
    layout, order = Layout.of(frame(X), X.shape[1])
    readings = Readings.of(layout, y[order])
    field = RandomField.fit(readings, fit_spectrum([readings], min(X.shape[1], 3)))
    return lambda Q: field.at(stencil_at(layout, frame(Q)))


@settings(max_examples=30)
@given(
    size=st.integers(1, 32),
    dims=st.integers(1, 4),
    slopes=st.integers(0, 2),
    columns=st.integers(1, 11),
    spread=st.sampled_from([1e-3, 0.2]),
)
def test_cells_that_hold_every_sample_match_dense_kriging(size, dims, slopes, columns, spread):
    rng, width = np.random.default_rng(size), dims + slopes
    layout, _ = Layout.of(spread * rng.uniform(-1, 1, (size, width)), dims)
    places = spread * rng.normal(size=(70, width))
    transform, amplitudes = np.eye(width), 0.5 ** np.arange(14 + slopes)
    transform[:dims, :dims] += rng.uniform(0, 0.2, (dims, dims))
    X, Q = layout.places @ transform, places @ transform

    def variogram(A, B):
        squares = cdist(A[:, :dims], B[:, :dims], "sqeuclidean")
        rises = [-np.expm1(-(4.0**level) * squares) for level in range(14)]
        rises += [np.subtract.outer(A[:, axis], B[:, axis]) ** 2 for axis in range(dims, width)]
        return np.tensordot(amplitudes, rises, 1)

    noise, values = rng.uniform(1e-4, 1e-3, size), rng.normal(size=(size, columns))
    system = np.pad(variogram(X, X) - np.diag(noise), (0, 1), constant_values=1)
    system[-1, -1] = 0
    right = np.vstack([variogram(X, Q), np.ones(70)])
    weights = np.linalg.solve(system, right)
    stencil, spectrum = CellStencil(layout, places), Spectrum(None, 0, transform, None, dims)
    units = np.full(len(stencil.centres), 4.0)
    found = stencil.kriged(Covariance(spectrum, table(X, noise), amplitudes[None], units), values)
    np.testing.assert_allclose(found.values, weights[:-1].T @ values, atol=1e-6)
    np.testing.assert_allclose(4 * found.variances, np.sum(weights * right, axis=0), 1e-6)


@pytest.mark.parametrize("dims", [1, 2, 3, 5])
def test_no_estimate_depends_on_the_other_targets(rng, dims):
    X, Q = rng.random((400, dims)) ** 2, rng.uniform(-0.5, 1.5, (300, dims))
    at = fitted(X, np.sin(4 * X).sum(axis=1) + rng.normal(0, 0.1, 400))
    together = np.array(at(np.vstack([Q, np.full((1, dims), 1e9), Q[:1].repeat(500, axis=0)])))
    np.testing.assert_allclose(np.array(at(Q[::7])), together[:, :300:7], 1e-9)
    assert np.isfinite(together).all()
    assert np.shape(at(Q[:0])) == (2, 0)


def test_a_map_has_no_seams(rng):
    X = rng.random((500, 2)) ** 3
    at = fitted(X, np.sin(9 * X).sum(axis=1) + rng.normal(0, 0.3, 500))

    def largest_steps(count):
        line = np.linspace([-0.2, 0.05], [1.2, 0.9], count)
        return np.abs(np.diff(at(line), axis=1)).max(axis=1)

    assert (largest_steps(40_000) < 0.15 * largest_steps(4000)).all()


def test_an_inverse_distance_mean_is_exact_at_the_samples_and_never_overshoots(rng):
    layout, _ = Layout.of(rng.random((900, 2)) ** 2 / 4, 2)
    values = rng.random((900, 3))
    np.testing.assert_allclose(stencil_at(layout, layout.places).shepard(values), values, 1e-9)
    between = stencil_at(layout, rng.normal(0, 0.3, (2000, 2))).shepard(values)
    assert values.min() <= between.min() and between.max() <= values.max()


def test_ripples_near_the_spacing_are_not_taken_for_roughness():
    def surface(x, y):
        return np.sin(9 * x) * np.cos(7 * y) + 0.05 * np.cos(85 * x - 65 * y)

    rng = np.random.default_rng(0)
    X, Q = rng.random((2500, 2)), rng.uniform(0.05, 0.95, (500, 2))
    assert np.std(fitted(X, surface(*X.T))(Q).mean - surface(*Q.T)) < 0.004


def test_the_variance_between_tracks_is_no_less_than_the_exact_one(rng):
    along = rng.random(1200)
    layout, _ = Layout.of(np.column_stack([along, np.arange(1200) % 8 / 7 + 0.02 * along]) / 4, 2)
    X, Q = layout.places, rng.uniform(0.02, 0.23, (400, 2))
    K, k = (np.exp(-(4.0**5) * 2 * cdist(X, other, "sqeuclidean")) for other in (X, Q))
    exact = 1 - np.sum(k * np.linalg.solve(K + 1e-6 * np.eye(1200), k), axis=0)
    spectrum, stencil = Spectrum(None, 0, 2**0.5 * np.eye(2), None, 2), stencil_at(layout, Q)
    support, units = (
        table(spectrum.stretch(layout.support_places), 1e-6),
        np.ones(len(stencil.centres)),
    )
    found = stencil.estimates(
        Covariance(spectrum, support, np.eye(6)[5:], units), support[:, -1:].copy()
    )
    assert layout.inducing.size
    assert (found.variances > 0.999 * exact).all() and np.median(found.variances / exact) < 1.3


@pytest.mark.parametrize("dims", [2, 5])
def test_kept_weights_give_each_times_own_estimate(rng, dims):
    X = rng.random((600, dims))
    layout, _ = Layout.of(X[np.abs(X - 0.5).max(axis=1) > 0.25] / 4, dims)
    series = [
        Readings.of(layout, np.sin(k * layout.places[:, 0]) + rng.normal(0, 0.1, layout.size))
        for k in (9, 20, 30)
    ]
    spectrum = fit_spectrum(series, 2)
    spectrum = spectrum._replace(usual=spectrum.deviations)
    fields = [RandomField.fit(one, spectrum) for one in series]
    halved = replace(series[0], values=series[0].values / 2)  # so estimates are tempered
    fields.append(replace(fields[0], readings=halved))
    stencil = stencil_at(layout, rng.random((1100, dims)) / 4)
    for room in 0, 1000:
        weights = SharedWeights(stencil, room)
        for some in fields[:2], fields[2:]:
            expected = [field.at(stencil) for field in some]
            np.testing.assert_allclose([*weights.estimates(Fields(some))], expected, 1e-5, 1e-6)


def test_local_settings_do_not_depend_on_the_cell(rng):
    """Or the outlines of the wide cells beside a dense area would show in the error."""
    X = rng.random((600, 2)) / 3
    X[20:, 0] /= 2
    layout, _ = Layout.of(X, 2)
    Q, values = rng.random((3000, 2)) / 3, rng.random((layout.knots.size, 3))
    misses = np.abs(CellStencil(layout, Q).local(values) - layout.blend_knots(Q) @ values)
    assert np.median(misses) < 1e-6 and misses.mean() < 0.005
