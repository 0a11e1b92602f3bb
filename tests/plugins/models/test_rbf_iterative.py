import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import nnkit
from nnkit.numerics.multilevel import GaussianLevel, GaussianSum
from nnkit.numerics.multilevel.lattice import lattice_width
from nnkit_plugins.readers.function import franke, huan, waves


def fit(X, y, sample_weight=None, **parameters):
    return nnkit.create("rbf-iterative", **parameters).fit(X, y, sample_weight)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def activations(X, model, widen=1):
    return np.exp(-cdist(X, model.centers_, "sqeuclidean") / (widen * model.widths_) ** 2)


def clustered(samples, dimensions, seed=0):
    options = {"samples": samples, "dimensions": dimensions, "random_state": seed}
    table = nnkit.read(reader="function", function="waves", nodes="clustered", **options)
    return table.drop(columns="value").to_numpy()


class TestTwoPhases:
    @given(st.integers(2, 300), st.integers(1, 12), st.floats(0.05, 0.98), st.integers(0, 99))
    def test_widths_are_the_widest_within_q(self, size, dims, q, seed):
        X = clustered(size + 1, dims, seed)
        model = fit(X, waves(X), levels=1, smoothing=0, q=q, scaling="none")
        assert (activations(model.centers_, model).sum(axis=0) - 1 <= q).all()
        assert (activations(model.centers_, model, widen=1.01).sum(axis=0) - 1 > q).all()
        assert np.abs(model.predict(X) - waves(X)).max() <= model.tol

    @pytest.mark.parametrize("q", [0.5, 0.9])
    def test_error_bound_holds_and_sweeps_contract(self, base, q):
        X, y = base
        model = fit(X, y, levels=1, smoothing=0, q=q, tol=1e-4)
        exact = np.linalg.solve(activations(X, model), y - y.mean())
        assert 0 < np.abs(model.weights_[:, 0] - exact).sum() <= model.error_bound_
        history = np.array(model.loss_curve_)
        assert (history[1:] <= q * history[:-1]).all()
        assert model.converged_
        assert model.n_iter_ == len(history)
        assert model.residual_ == pytest.approx(np.abs(model.predict(X) - y).max())

    def test_sweeps_are_the_published_iteration(self, base):
        X, y = base
        with pytest.warns(nnkit.FitWarning, match="max_iter"):
            model = fit(X, y, levels=1, smoothing=0, max_iter=5)
        psi, weights = np.eye(50) - activations(model.centers_, model), np.zeros(50)
        for _ in range(5):
            weights = psi @ weights + waves(model.centers_) - y.mean()
        np.testing.assert_allclose(model.weights_[:, 0], weights, atol=1e-4)
        assert not model.converged_

    @pytest.mark.parametrize(("dims", "width"), [(1, 0.726027), (2, 0.601543), (3, 0.556856)])
    def test_equally_spaced_nodes_take_the_closed_form(self, dims, width):
        X = np.indices([7] * dims).reshape(dims, -1).T * 0.25
        model = fit(X, waves(X), levels=1, smoothing=0)
        assert lattice_width(0.9, dims) == pytest.approx(width, abs=1e-6)
        np.testing.assert_allclose(model.widths_, 0.25 * width, atol=1e-6)
        assert (activations(X, model).sum(axis=0) - 1 < 0.9).all()


class TestInterpolation:
    @pytest.mark.parametrize("spread", ["uniform", "clustered"])
    @pytest.mark.parametrize(
        ("function", "dims"), [(franke, 2), (lambda X: huan(X * [3, 4, 5]), 3)]
    )
    def test_beats_the_thin_plate_spline(self, rng, spread, function, dims):
        X = rng.random((2000, dims)) if spread == "uniform" else clustered(2000, dims)
        y, Q = function(X), rng.random((2000, dims))
        model = fit(X, y, smoothing=0)
        assert rmse(model.predict(Q), function(Q)) < rmse(RBFInterpolator(X, y)(Q), function(Q))
        assert np.abs(model.predict(X) - y).max() <= model.tol

    @pytest.mark.parametrize("dims", [1, 2, 20])
    def test_meets_tol_on_pure_noise(self, rng, dims):
        X, y = rng.random((700, dims)), rng.normal(size=(700, 2))
        assert np.abs(fit(X, y, smoothing=0, tol=1e-10).predict(X) - y).max() <= 1e-10

    def test_converges_when_the_stored_matrix_is_trimmed(self, rng, monkeypatch):
        monkeypatch.setattr("nnkit.numerics.multilevel.interpolation.STORED_ENTRIES", 1)
        X, y = rng.random((900, 30)), rng.normal(size=900)
        assert np.abs(fit(X, y, smoothing=0).predict(X) - y).max() <= 1e-7

    @pytest.mark.parametrize("levels", [1, 2, 4])
    def test_levels_caps_their_number(self, rng, levels):
        X = rng.random((500, 2))
        for smoothing in 0, 1:
            assert len(fit(X, franke(X), levels=levels, smoothing=smoothing).level_sizes_) == levels

    def test_refuses_many_samples_in_many_dimensions(self, rng):
        with pytest.raises(nnkit.InputError, match=r"225,000 samples.*rbf-lsq"):
            fit(rng.random((225_000, 12)), np.zeros(225_000))


class TestSmoothing:
    def test_solves_the_ridge_problem(self, rng, monkeypatch):
        monkeypatch.setattr("nnkit.numerics.multilevel.ridge.SETTLED", 1e-7)
        X, y, weights = rng.random((120, 2)), rng.normal(size=120), rng.uniform(0.5, 2, 120)
        model = fit(X, y, weights, smoothing=3, hurst=0.5)
        trend = model.predict(X) - (Phi := activations(X, model)) @ model.weights_[:, 0]
        penalty = 3 * np.median(model.widths_[-120:]) / model.widths_
        weighted = Phi.T * weights / weights.mean()
        exact = np.linalg.solve(weighted @ Phi + np.diag(penalty), weighted @ (y - trend))
        np.testing.assert_allclose(model.predict(X) - trend, Phi @ exact, atol=2e-3)
        np.testing.assert_allclose(model.weights_[:, 0], exact, atol=0.03)

    @pytest.mark.parametrize(
        ("size", "noise", "share"), [(400, 0.1, 0.45), (2000, 0.003, 0.6), (20_000, 0.1, 0.12)]
    )
    def test_auto_removes_most_of_the_noise(self, rng, size, noise, share):
        X, Q = rng.random((size, 2)), rng.random((2000, 2))
        model = fit(X, franke(X) + rng.normal(0, noise, size))
        assert rmse(model.predict(Q), franke(Q)) < share * noise
        assert model.converged_

    def test_auto_finds_detail_that_coarse_cells_hide(self, rng):
        X, Q = rng.random((17_000, 1)), rng.random((2000, 1))
        model = fit(X, np.sin(9000 * X[:, 0]) + rng.normal(0, 0.2, len(X)))
        assert rmse(model.predict(Q), np.sin(9000 * Q[:, 0])) < 0.2

    def test_auto_decides_for_each_output(self, rng):
        X, Q = rng.random((1000, 2)), rng.random((500, 2))
        model = fit(X, np.column_stack([franke(X) + rng.normal(0, 0.1, 1000), franke(X)]))
        assert model.smoothing_[0] > 0 == model.smoothing_[1]
        exact = fit(X, franke(X), smoothing=0)
        np.testing.assert_allclose(model.predict(Q)[:, 1], exact.predict(Q), atol=1e-7)

    def test_a_light_weight_silences_a_bad_sample(self, base):
        X, y = base
        model = fit(X, y + 5 * (np.arange(50) == 7), np.where(np.arange(50) == 7, 1e-6, 1))
        assert abs(model.predict(X[7:8])[0] - y[7]) < 0.3


class TestEvaluation:
    @given(st.integers(1, 4), st.integers(1, 3), st.integers(1, 70), st.integers(0, 99))
    def test_sums_gradients_and_grids_match_numpy(self, dims, outputs, queries, seed):
        rng = np.random.default_rng(seed)
        X, Q = rng.random((200, dims)), rng.random((queries, dims))
        model = fit(X, np.sin(3 * X @ rng.random((dims, outputs))), smoothing=0, tol=1e-10)
        trend = (Q - model.trend_origin_) @ model.trend_slopes_ + model.trend_offset_
        np.testing.assert_allclose(
            model.predict(Q), activations(Q, model) @ model.weights_ + trend, atol=1e-9
        )
        slopes = [(model.predict(Q + h) - model.predict(Q - h)) / 2e-6 for h in 1e-6 * np.eye(dims)]
        np.testing.assert_allclose(model.gradient(Q), np.stack(slopes, axis=-1), atol=1e-4)
        axes = [rng.random(size) for size in [2, 3, queries, 50][-dims:]]
        cells = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, dims)
        np.testing.assert_allclose(
            model.predict_grid(axes).reshape(-1, outputs), model.predict(cells), atol=1e-9
        )


@pytest.mark.parametrize("smoothing", ["auto", 0])
class TestTraps:
    AXES = (np.linspace(0, 1, 60),) * 2

    def map(self, X, y, smoothing, axes=AXES):
        return fit(X, y, smoothing=smoothing).predict_grid(axes)

    @pytest.mark.parametrize("gap", [0, 1e-15, 1e-6, 1e-3])
    def test_a_point_beside_another(self, base, smoothing, gap):
        X, y = np.vstack([base[0], base[0][3] + gap]), np.append(base[1], base[1][3] + 1)
        model = fit(X, y, smoothing=smoothing)
        assert np.abs(model.predict_grid(self.AXES)).max() < 3
        assert list(model.merged_) == ([3, 50] if gap < 1e-12 else [])

    def test_ship_tracks(self, rng, smoothing):
        starts, ends = rng.random((2, 25, 1, 2))
        X = (starts + (ends - starts) * np.linspace(0, 1, 120)[:, None]).reshape(-1, 2)
        y, Q = waves(X) + rng.normal(0, 0.02, len(X)), rng.uniform(0.1, 0.9, (1000, 2))
        neighbours = y[KDTree(X).query(Q, 8)[1]].mean(axis=1)
        assert rmse(fit(X, y, smoothing=smoothing).predict(Q), waves(Q)) < rmse(
            neighbours, waves(Q)
        )

    @pytest.mark.parametrize("size", [1, 2, 50])
    def test_constants(self, base, smoothing, size):
        np.testing.assert_allclose(self.map(base[0][:size], np.full(size, 4.2), smoothing), 4.2)

    def test_noise_stays_in_range(self, base, rng, smoothing):
        assert np.abs(self.map(base[0], base[1] + rng.normal(0, 0.3, 50), smoothing)).max() < 4

    @pytest.mark.parametrize("noise", [0, 0.2])
    def test_units_and_row_order_do_not_matter(self, base, rng, smoothing, noise):
        X, y = base[0], base[1] + rng.normal(0, noise, 50)
        plain = self.map(X, y, smoothing)
        for move in (lambda A: A * 1e5), (lambda A: A + 1e7):
            moved = self.map(move(X), y, smoothing, move(np.array(self.AXES)))
            np.testing.assert_allclose(moved, plain, atol=1e-4)
        np.testing.assert_allclose(self.map(X, y + 1013, smoothing) - 1013, plain, atol=1e-4)
        np.testing.assert_array_equal(self.map(X[::-1], y[::-1], smoothing), plain)

    def test_one_feature_in_other_units(self, rng, smoothing):
        X, Q = rng.random((2, 400, 2))
        model = fit(X * [1000, 1], waves(X), smoothing=smoothing)
        assert rmse(model.predict(Q * [1000, 1]), waves(Q)) < 0.01

    def test_a_huge_constant_column_changes_nothing(self, rng, smoothing):
        X = rng.random((600, 2))
        y, stamped = franke(X) + rng.normal(0, 0.003, 600), np.c_[X, np.full(600, 1.7e18)]
        assert rmse(fit(stamped, y, smoothing=smoothing).predict(stamped), franke(X)) < 0.004

    def test_an_input_that_never_varied_is_ignored(self, base, smoothing):
        X, y = base
        model = fit(np.c_[X, np.full(50, 3)], y, smoothing=smoothing)
        assert rmse(model.predict(np.c_[X, np.full(50, 4)]), y) < 0.05

    def test_two_samples_are_interpolated(self, smoothing):
        np.testing.assert_allclose(
            fit([[0], [1]], [7, 8], smoothing=smoothing).predict([[0], [1]]), [7, 8]
        )

    def test_a_peak_in_a_cluster_does_not_ripple_outside(self, rng, smoothing):
        X, Q = np.r_[rng.random((500, 2)), rng.normal(0.5, 0.04, (2000, 2))], rng.random((3000, 2))
        y, truth = (np.exp(-400 * ((A - 0.5) ** 2).sum(axis=1)) for A in (X, Q))
        assert rmse(fit(X, y, smoothing=smoothing).predict(Q), truth) < 0.01 * truth.std()

    def test_an_absurdly_distant_row_is_named(self, base, smoothing):
        base[0][9, 1] = 1e40
        with pytest.raises(nnkit.InputError, match="row 9 of X"):
            fit(*base, smoothing=smoothing, scaling="none")

    def test_far_queries_stay_bounded(self, base, smoothing):
        far = np.array([[3, 3], [-10, 2], [1e6, -1e6], [1e140, 0]])
        assert np.abs(fit(*base, smoothing=smoothing).predict(far)).max() < 4

    def test_a_transect_has_no_steps(self, base, smoothing):
        line = np.linspace([0, 0.1], [1, 0.9], 20_000)
        assert np.abs(np.diff(fit(*base, smoothing=smoothing).predict(line), 2)).max() < 1e-5


def test_eight_dimensions_are_refused_where_the_docs_say(rng):
    X = rng.random((145_000, 8))
    with pytest.raises(nnkit.InputError, match="about 8 dimensions"):
        nnkit.create("rbf-iterative").fit(X, X[:, 0])


def test_outputs_that_are_combinations_of_others_share_their_fields(rng):
    X, Q, mixing = rng.random((60, 2)), rng.random((50, 2)), rng.normal(size=(2, 40))
    Y, truth = (5 + np.sin(3 * points) @ mixing for points in (X, Q))
    Y[:, 7] += rng.normal(0, 0.2, 60)
    model = nnkit.create("rbf-iterative").fit(X, Y)
    assert np.flatnonzero(model.smoothing_).tolist() == [7]
    errors = np.sqrt(np.mean((model.predict(Q) - truth) ** 2, axis=0))
    assert np.delete(errors, 7).max() < 0.01 < errors[7] < 0.15
    np.testing.assert_allclose(np.delete(model.predict(X) - Y, 7, axis=1), 0, atol=1e-5)


def plane_waves(rng, count):
    rates, phases = 3 * rng.normal(size=(2, count)), rng.uniform(0, 7, count)
    return lambda X: np.sin(X @ rates + phases)


def test_many_outputs_are_interpolated_as_each_would_be(rng):
    X, Q, waves = rng.random((40, 2)), rng.uniform(-1, 2, (600, 2)), plane_waves(rng, 111)
    many, few = (
        nnkit.create("rbf-iterative", smoothing=0).fit(X, waves(X)[:, k:]) for k in (0, 108)
    )
    np.testing.assert_allclose(many.predict(X), waves(X), atol=1e-7)
    np.testing.assert_allclose(many.predict(Q)[:, 108:], few.predict(Q), atol=1e-6)
    np.testing.assert_allclose(many.predict(Q[:1]), many.predict(Q)[:1], atol=1e-8)
    on_grid = many.predict_grid([Q[:9, 0], Q[:9, 1]])
    np.testing.assert_allclose(on_grid.diagonal().T, many.predict(Q[:9]), atol=1e-8)


def test_many_outputs_on_few_nodes_share_their_kriging_unless_uneven(rng, tmp_path):
    X, Q, waves = rng.random((100, 2)), rng.random((500, 2)), plane_waves(rng, 70)
    noise = np.arange(70) % 2 * 0.1
    Y, truth = waves(X) + noise * rng.normal(size=(100, 70)), waves(Q)
    Y[:, 0], truth[:, 0] = (np.tanh(60 * (points[:, 0] - 0.5)) for points in (X, Q))
    Y[:, 2] = truth[:, 2] = 7
    model, few = (nnkit.create("rbf-iterative").fit(X, Y[:, :k]) for k in (70, 12))
    assert np.array_equal(model.smoothing_[1:] > 0, noise[1:] > 0)
    np.testing.assert_allclose(model.predict(X)[:, 2::2], Y[:, 2::2], atol=1e-6)
    ours, own = (
        np.sqrt(np.mean((m.predict(Q)[:, :12] - truth[:, :12]) ** 2, 0)) for m in (model, few)
    )
    assert ours[0] < 1.05 * own[0]
    assert ours[1::2].mean() < 1.2 * own[1::2].mean() and ours[2::2].mean() < 1e-3
    nnkit.save(model, tmp_path / "model")
    values, errors = nnkit.load(tmp_path / "model").predict(Q, return_std=True)
    np.testing.assert_allclose(values, model.predict(Q), atol=1e-7)
    assert 0.08 < np.median(errors[:, 1::2]) < 0.14


@pytest.mark.parametrize(
    ("size", "noise", "wavy"),
    [
        (100, 0, lambda X: np.sin(20 * X[:, 0])),
        (100, 0.02, lambda X: np.sin(14 * X.sum(axis=1))),
        (400, 0, lambda X: np.sin(24 * X[:, 0]) * np.cos(19.2 * X[:, 1])),
    ],
)
def test_one_wavy_output_among_many_smooth_ones_is_fitted_as_alone(size, noise, wavy):
    rng = np.random.default_rng(size)
    X, Q, waves = rng.random((size, 2)), rng.random((1000, 2)), plane_waves(rng, 70)
    Y = np.c_[wavy(X), waves(X / 3)] + rng.normal(0, noise, (size, 71))
    together, alone = (fit(X, own).predict(Q)[:, 0] - wavy(Q) for own in (Y, Y[:, :1]))
    assert together.std() < 1.5 * alone.std()


@pytest.mark.parametrize("smoothing", [0, "auto"])
def test_many_outputs_of_any_sizes_are_each_exact(smoothing, rng):
    X, Q, waves = rng.random((300, 2)), rng.random((200, 2)), plane_waves(rng, 100)
    sizes = np.append(10.0 ** rng.uniform(-60, 0, 99), 0)
    model, plain = (
        nnkit.create("rbf-iterative", smoothing=smoothing).fit(X, waves(X) * s) for s in (sizes, 1)
    )
    assert (np.abs(model.predict(X) - waves(X) * sizes) <= 2e-7 * sizes).all()
    assert (np.abs(model.predict(Q) - plain.predict(Q) * sizes) <= 1e-4 * sizes).all()


def test_units_that_serve_one_of_many_outputs_sum_as_the_others_do(rng):
    centers, X, weights = rng.random((90, 2)), rng.random((70, 2)), rng.normal(size=(90, 50))
    weights[30:, np.arange(50) != 7] = 0
    network = GaussianSum(GaussianLevel(centers, np.full(90, 0.3), weights), np.full(50, 1e-14))
    offsets = X[:, None] - centers
    units = np.exp(-np.square(offsets / 0.3).sum(axis=2))
    slopes = np.einsum("iu,iua,uo->ioa", units, -2 * offsets / 0.3**2, weights)
    np.testing.assert_allclose(network(X), units @ weights, atol=1e-11)
    np.testing.assert_allclose(network(X[:2]), units[:2] @ weights, atol=1e-11)
    np.testing.assert_allclose(
        network.plus(lambda P: np.ones((len(P), 50)), X), units @ weights + 1, atol=1e-11
    )
    np.testing.assert_allclose(network.gradient(X), slopes, atol=1e-10)


@pytest.mark.parametrize(
    ("name", "dims", "tracks"),
    [
        ("rbf-iterative", 1, 1),
        ("rbf-iterative", 3, 6),
        ("rbf-iterative", 3, 600),
        ("rbf-lsq", 3, 600),
    ],
)
def test_no_swings_at_an_exact_step(name, dims, tracks):
    for rng in map(np.random.default_rng, range(8 if dims == 1 else 2)):
        X, Q = rng.random((tracks, dims))[np.arange(600) % tracks], rng.random((20_000, dims))
        X[:, 0] = rng.random(600)
        y = 1.0 * (X[:, 0] + 0.2 * X[:, -1] > 0.6)
        model = nnkit.create(name).fit(X, y)
        swings = np.abs(model.predict(Q) - 0.5) - 0.5
        assert swings.max() < 0.201
        worst, step = Q[swings.argsort()[-20:]], 1e-7 * np.eye(dims)[0]
        slopes = (model.predict(worst + step) - model.predict(worst - step)) / 2e-7
        np.testing.assert_allclose(model.gradient(worst)[:, 0], slopes, rtol=1e-3, atol=1e-2)


def test_no_plane_is_carried_on_from_a_step(rng):
    X = rng.random((1000, 2))
    model = nnkit.create("rbf-iterative").fit(X, (X[:, 0] > 0.5) + rng.normal(0, 0.02, 1000))
    assert not model.trend_slopes_.any()
