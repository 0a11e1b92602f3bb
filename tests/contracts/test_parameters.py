from typing import Literal

import numpy as np
import pytest

import nnkit
from nnkit.contracts.parameters import Configurable, parameter_schema


class Net(Configurable):
    """A network."""

    rate: float | Literal["auto"] = nnkit.param("auto", "The step.", gt=0)
    layers: tuple[int, ...] = nnkit.param((8,), "Units in each layer.", ge=1)
    shuffle: bool = nnkit.param(True, "Whether to shuffle.")


@pytest.mark.parametrize(
    "parameters", [{"rate": 1}, {"rate": np.float32(0.5)}, {"layers": np.array([2, 3])}]
)
def test_equivalent_types_are_accepted_as_given(parameters):
    [(name, value)] = parameters.items()
    assert Net.configured(parameters).get_params()[name] is value


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"rate": 0}, "rate must be number > 0 or 'auto', not 0"),
        ({"rate": "0.1"}, "rate must be"),
        ({"rate": True}, "rate must be"),
        ({"rate": np.nan}, "rate must be"),
        ({"rate": print}, "rate must be"),
        ({"layers": [4, 0]}, r"list of \(integer >= 1\)"),
        ({"shuffle": 1}, "shuffle must be boolean"),
        ({"rat": 1}, "Did you mean 'rate'"),
    ],
)
def test_wrong_values_say_what_is_expected(parameters, message):
    with pytest.raises(nnkit.InputError, match=message):
        Net.configured(parameters)


def test_repr_shows_only_changes():
    assert repr(Net(rate=0.1, layers=[8])) == "Net(rate=0.1)"


def test_the_schema_has_the_sentences_and_defaults():
    schema = parameter_schema(Net)
    assert (schema["description"], schema["additionalProperties"]) == ("A network.", False)
    assert schema["properties"]["layers"]["description"] == "Units in each layer."
    assert schema["properties"]["layers"]["default"] == [8]
