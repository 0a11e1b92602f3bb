"""Each check fires on a writer with the fault that it looks for, and not on a sound one."""

import time

import numpy as np
import pytest
import xarray as xr

import nnkit
from nnkit import testing

pytestmark = pytest.mark.usefixtures("registry")


class Plain(nnkit.Writer):
    """Every value, as bytes."""

    def write(self, start, values):
        with self.path.open("ab") as file:
            file.write(values.tobytes())


def refuse(header):
    raise nnkit.InputError("never")


FAULTS = {
    "documented": {"__doc__": None},
    "writes_what_it_accepts": {"check": staticmethod(refuse)},
    "holds_the_values": {"write": lambda self, start, values: self.path.write_text("nothing")},
    "leaves_one_file": {"finish": lambda self, summary: self.path.with_suffix(".prj").touch()},
    "reopens_the_same": {"reopen": staticmethod(lambda path: xr.Dataset({"temperature": np.pi}))},
}


def test_a_sound_writer_passes():
    nnkit.register("plain", Plain)
    testing.check_writer("plain")


@pytest.mark.parametrize("check", testing.WRITER_CHECKS)
def test_each_check_fires(check):
    nnkit.register("faulty", type("Faulty", (Plain,), {"__doc__": "Faulty.", **FAULTS[check]}))
    with pytest.raises(testing.ConformanceError) as caught:
        testing.check_writer("faulty")
    assert list(caught.value.failures) == [check]


@pytest.mark.parametrize("stamp", [lambda path: path.name, lambda path: str(time.time_ns())])
def test_a_stamp_neither_passes_for_values_nor_hides_them(stamp):
    class Stamped(nnkit.Writer):
        def finish(self, summary):
            with self.path.open("a") as file:
                file.write(stamp(self.path))

    nnkit.register("both", type("Both", (Stamped, Plain), {}))
    testing.check_writer("both", only=["holds_the_values"])
    nnkit.register("stamped", Stamped)
    with pytest.raises(testing.ConformanceError, match="not with the values"):
        testing.check_writer("stamped", only=["holds_the_values"])
