import numpy as np
import pytest
from scipy.spatial import KDTree

import nnkit


def generate(**options):
    return nnkit.read(reader="function", **options)


@pytest.mark.parametrize(
    ("function", "samples", "row", "value"),
    [
        ("franke", 9, 4, 0.3257621),  # the centre
        ("peaks", 9, 4, 8 / (3 * np.e)),
        ("huan", 8, 7, 40 + np.sin(10)),  # the far corner
        ("friedman", 32, 31, 20),
        ("waves", 4, 3, np.sin(4) + np.cos(3)),
        ("runge", 3, 0, 1 / 26),
    ],
)
def test_known_values(function, samples, row, value):
    table = generate(function=function, samples=samples, nodes="grid")
    assert len(table) == samples
    assert table["value"][row] == pytest.approx(value, abs=1e-7)


def test_nodes_are_spread_as_named():
    gaps = {}
    for nodes in ["clustered", "random", "halton", "grid"]:
        X = generate(nodes=nodes, samples=900)[["x1", "x2"]].to_numpy()
        assert X.min() >= 0 and X.max() <= 1
        gaps[nodes] = np.median(KDTree(X).query(X, k=2)[0][:, 1])
    assert sorted(gaps, key=gaps.get) == list(gaps)


def test_noise_leaves_the_nodes_alone():
    difference = generate(noise=0.1) - generate()
    assert not difference[["x1", "x2"]].any(axis=None)
    assert difference["value"].std() == pytest.approx(0.1, rel=0.1)
    assert not generate(random_state=1).equals(generate())


def test_dimensions():
    assert list(generate(function="waves", dimensions=3)) == ["x1", "x2", "x3", "value"]
    with pytest.raises(nnkit.InputError, match="franke has 2 dimensions"):
        generate(dimensions=3)
    with pytest.raises(nnkit.InputError, match="limit"):
        generate(samples=10**12)
