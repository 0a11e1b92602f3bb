import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit.fitting import fit_table
from nnkit.tables import Table
from nnkit.tables.names import recognise
from nnkit.tables.roles import Roles


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("LONGITUDE", "lon"),
        ("Lat (°N)", "lat"),
        ("lon_deg", "lon"),
        ("Elevation [m]", "elevation"),
        ("Stationshoehe", "elevation"),
        ("Station ID", "station"),
        ("Date/Time (UTC)", "time"),
        ("time_utc", "time"),
    ],
)
def test_usual_names(name, role):
    assert recognise(["flat", "cloud height", name], role) == name


@pytest.mark.parametrize(
    ("column", "values", "is_elevation"),
    [
        ("alti", [29.92, 30.11, "M"], False),  # inches of mercury
        ("alti", [1013.2, 998.0, -999], False),
        ("ALTI", [29, 412, 1013], True),
        ("alti_m", [29.5, 30, 31], True),
    ],
)
def test_an_altimeter_setting_is_no_elevation(column, values, is_elevation):
    table = Table.of({column: values, "height": [5, 6, 7]})
    assert Roles(table).column("elevation") == (column if is_elevation else "height")
    assert Roles(table, named={"elevation": column}).column("elevation") == column


def test_a_value_plays_no_other_role():
    table = Table.of(pd.DataFrame(columns=["x", "y", "z", "fold"]))
    assert (Roles(table).column("elevation"), Roles(table).fold) == ("z", "fold")
    roles = Roles(table, values=["y", "z", "fold"])
    assert (roles.coordinates, roles.column("elevation"), roles.fold) == (None, None, None)


def test_a_fit_does_not_learn_from_the_bookkeeping(base):
    (X, y), rows = base, np.arange(50)
    table = pd.DataFrame({"id": rows, "fold": rows % 3, "a": X[:, 0], "note": None, "y": y})
    table.loc[7, "note"] = "checked"
    assert list(fit_table(nnkit.create("knn"), table, "y").columns_["inputs"]) == ["a"]
    assert fit_table(nnkit.create("knn"), table, "y", ["id", "a"]).n_features_in_ == 2
