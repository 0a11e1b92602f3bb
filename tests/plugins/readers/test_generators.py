import numpy as np
import pytest
from scipy.integrate import solve_ivp

import nnkit


def test_plant_obeys_its_equation():
    table = nnkit.read(reader="plant").query("fold == -1")
    u, y = table["u"], table["y"]
    drive = y * y.shift(1) * y.shift(2) * u.shift(1) * (y.shift(2) - 1) + u
    expected = drive / (1 + y.shift(1) ** 2 + y.shift(2) ** 2)
    assert len(table) == 9000
    np.testing.assert_allclose(table["y_next"][2:], expected[2:], atol=1e-12)
    np.testing.assert_array_equal(table["y_next"][:-1], y[1:])


def test_plant_test_signal_has_the_known_persistence_error():
    test = nnkit.read(reader="plant").query("fold == 0")
    assert test["u"].iloc[[250, 499, 500, 749]].tolist() == [1, 1, -1, -1]
    assert np.sqrt(np.mean((test["y_next"] - test["y"]) ** 2)) == pytest.approx(0.0876, abs=1e-3)


def test_mackey_glass_matches_the_method_of_steps():
    pieces, start = [lambda t: [0.0]], [1.2]

    def slope(t, x):
        past = pieces[-1](t - 17)[0]
        return 0.2 * past / (1 + past**10) - 0.1 * x

    for begin in range(0, 170, 17):
        solved = solve_ivp(
            slope, (begin, begin + 17), start, "DOP853", None, True, rtol=1e-11, max_step=0.5
        )
        pieces.append(solved.sol)
        start = solved.y[:, -1]
    table = nnkit.read(reader="mackey-glass", start=0, steps=170)
    np.testing.assert_allclose(
        table["x"], [pieces[t // 17 + 1](t)[0] for t in table["t"]], atol=1e-6
    )


def test_mackey_glass_defaults_cover_the_customary_samples():
    t = nnkit.read(reader="mackey-glass")["t"]
    assert (t.min() + 18, t.max() - 6) == (118, 1117)


@pytest.mark.parametrize(("shape", "separable"), [("blobs", 1), ("moons", 0), ("spirals", 0)])
def test_shapes_are_balanced_and_only_blobs_part_along_a_line(shape, separable):
    table = nnkit.read(reader="shapes", shape=shape, samples=200, noise=0.02)
    X, y = table[["x1", "x2"]], table["class"]
    assert y.value_counts().to_dict() == {"a": 100, "b": 100}
    assert (nnkit.create("perceptron").fit(X, y).score(X, y) == 1) == separable
    assert (
        nnkit.create("knn", task="classification").fit(X[:150], y[:150]).score(X[150:], y[150:])
        > 0.9
    )
