import numpy as np

from nnkit.gridding.analysis.history.archive import EARLIER, LATEST, Archive


def hours(numbers):
    """One station reports each time's number, and another at every other time."""
    return Archive.of([(np.arange(1 + n % 2), np.full((1 + n % 2, 1), n)) for n in numbers], None)


def test_it_keeps_the_latest_times_and_an_even_sample_however_it_grew():
    grown = None
    for start in range(0, 3000, 50):
        grown = hours(range(start, start + 50)).after(grown).thinned()
    np.testing.assert_equal(tuple(grown), tuple(hours(range(3000)).thinned()))
    assert len(grown.numbers) == LATEST + EARLIER
    assert grown.numbers[-LATEST:].tolist() == list(range(3000 - LATEST, 3000))
    assert np.diff(grown.numbers).max() < 300
    table = grown.table(np.arange(2))[..., 0]
    np.testing.assert_array_equal(table[:, 0], grown.numbers)
    np.testing.assert_array_equal(np.isnan(table[:, 1]), grown.numbers % 2 == 0)
