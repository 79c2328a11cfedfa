import numpy as np

from knnbench.data.copies import row_identities
from knnbench.data.table import Table


def identities(inputs):
    none = np.empty(0, np.int32)
    return row_identities(Table(inputs, none, none, none, [], [])).tolist()


def test_rows_with_the_same_values_have_one_identity_however_they_are_stored():
    inputs = np.array([[0.0, np.nan], [1, 2], [-0.0, -np.nan], [2, 1], [1, 2], [0, 0]])
    for stored in (inputs, np.asfortranarray(inputs), inputs.astype(np.float32)):
        found = identities(stored)
        assert [found.index(identity) for identity in found] == [0, 1, 0, 3, 1, 5]
        assert set(found) == {0, 1, 2, 3}
