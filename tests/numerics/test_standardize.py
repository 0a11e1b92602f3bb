import numpy as np

from nnkit.numerics.standardize import Standardizer, spreads_differ


def test_standardising_can_be_undone_and_spares_constants(rng):
    table = np.c_[rng.normal(5, 3, 30), np.full(30, 0.1)]
    scaling = Standardizer.of(table)
    np.testing.assert_allclose(scaling.apply(table).std(axis=0), [1, 0], atol=1e-12)
    np.testing.assert_allclose(scaling.undo(scaling.apply(table)), table)
    assert scaling.apply_within(table + 1e9, 4)[0].tolist() == [4, 0]


def test_only_varying_columns_can_differ():
    assert spreads_differ(np.array([1, 0, 3.1]))
    assert spreads_differ(np.array([1, 3.0]), inclusive=True)
    for spreads in [1, 3.0], [0, 5.0], [0.0, 0.0]:
        assert not spreads_differ(np.array(spreads))
