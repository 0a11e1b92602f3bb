import numpy as np
import pytest
from scipy.sparse import csr_array

from nnkit.tables.imputing import Imputer


@pytest.mark.parametrize("last", [[4, 0, 0], [np.nan, 0, 0]])
def test_sparse_rows_get_the_medians_of_columns_that_training_saw_whole(last):
    X = np.array([[1, 2000, 0], [2, 2002, 7], [3, 0, 0], last])
    filled = Imputer.of(csr_array(X)).apply(csr_array(np.full((1, 3), np.nan))).toarray()
    np.testing.assert_array_equal(filled[0, :3], np.nanmedian(X, axis=0))
