"""Which reader gets a file, and what a reader may declare."""

import gzip
import os
import sys

import pandas as pd
import pytest

import nnkit
from nnkit import host
from nnkit.tables import Table

pytestmark = pytest.mark.usefixtures("registry")

BY_CONTENTS = object()
READER = """
import nnkit, pandas

class Acme(nnkit.Reader):
    @classmethod
    def recognises(cls, opening):
        return opening.startswith(b"ACME")

    def read(self, path):
        return pandas.DataFrame({"acme": [1]})

@nnkit.hookimpl
def nnkit_reader():
    return Acme
"""


def offer(install, claim, source=READER, name="acme"):
    entry_points = f"[nnkit.readers]\n{name} = {name}_x\n"
    if claim == BY_CONTENTS:
        entry_points += f"[nnkit.readers.by_contents]\n{name} = {name}_x\n"
    else:
        entry_points += f"[nnkit.readers.extensions]\n{name}.{claim} = {name}_x\n"
    install(name, entry_points, {f"{name}_x": source})


@pytest.fixture
def plain(tmp_path):
    (path := tmp_path / "plain.txt").write_text("a,b\n1,2\n")
    return path


def test_a_reader_claims_an_extension_without_being_imported(install, plain):
    offer(install, "dly")
    assert list(nnkit.read(plain)) == ["a", "b"]
    assert "acme_x" not in sys.modules
    assert list(nnkit.read(plain.rename(plain.with_suffix(".DLY")))) == ["acme"]


def test_a_signature_wins_over_the_extension(install, plain, tmp_path):
    offer(install, BY_CONTENTS)
    (path := tmp_path / "own.csv.gz").write_bytes(gzip.compress(b"ACME,b\n1,2\n"))
    assert list(nnkit.read(path)) == ["acme"]
    assert list(nnkit.read(path, "csv")) == ["ACME", "b"]
    assert list(nnkit.read(plain)) == ["a", "b"]


def test_a_broken_signature_reader_is_passed_over(install, plain, caplog):
    offer(install, BY_CONTENTS, "raise RuntimeError('no licence')")
    assert list(nnkit.read(plain)) == ["a", "b"]
    assert "no licence" in caplog.text


def test_two_claims_are_not_settled_silently(install, plain):
    for name in ("acme", "other"):
        offer(install, "txt", name=name)
    with pytest.raises(nnkit.PluginError, match="'acme:acme' or 'other:other' with `reader`"):
        nnkit.read(plain)


def test_a_further_default_argument_does_not_make_a_generator(plain):
    class Lenient(nnkit.Reader):
        def read(self, path, encoding=None):
            return pd.read_csv(path, encoding=encoding)

    nnkit.register("lenient", Lenient)
    assert nnkit.read(plain, reader="lenient").shape == (1, 2)


@pytest.mark.parametrize(
    "members",
    [
        {"needs_file": False, "read": lambda self, path: pd.DataFrame({"a": [1]})},
        {"read": lambda self, path=None, rows=1: pd.DataFrame({"a": [1]})},
    ],
)
def test_a_reader_says_that_it_takes_no_file(members, plain):
    nnkit.register("made", type("Made", (nnkit.Reader,), members))
    assert nnkit.read(reader="made").shape == (1, 1)
    with pytest.raises(nnkit.InputError, match="takes no file"):
        nnkit.read(plain, reader="made")


def test_a_reader_may_say_more_in_a_table(plain):
    class Described(nnkit.Reader):
        def read(self, path):
            return Table(pd.DataFrame({"x": [0, 1], "y": [0, 1], "v": [5, 6]}), units={"v": "ppm"})

    nnkit.register("described", Described, extensions=[".txt"])
    assert nnkit.grid(plain, value="v", resolution=0.5)["v"].units == "ppm"


@pytest.mark.parametrize("extension", ["signature", "other", "by_contents", "fallback"])
def test_no_extension_has_a_second_meaning(plain, extension):
    assert list(nnkit.read(plain.rename(plain.with_suffix(f".{extension}")))) == ["a", "b"]
    assert host.claiming("reader", extension) == []


def test_registering_leaves_earlier_listings_alone():
    before = host.plugins("reader")
    nnkit.register("later", type("Later", (nnkit.Reader,), {}))
    assert [plugin.name for plugin in host.plugins("reader")[len(before) :]] == ["later"]


@pytest.fixture
def piped():
    """Gives the path of a pipe that holds some text."""
    if os.name != "posix":
        pytest.skip("pipes have no paths here")
    ends = []

    def piped(text):
        out, into = os.pipe()
        os.write(into, text.encode())
        os.close(into)
        ends.append(out)
        return f"/dev/fd/{out}"

    yield piped
    for end in ends:
        os.close(end)


def test_a_pipe_is_recognised_by_its_contents(piped, nnkit_cli):
    rows = "1 1:0.5 2:1 3:2\n-1 1:2 2:3 3:1\n2 1:4\n"
    frame = nnkit.read(path := piped(rows))
    assert (list(frame), frame.attrs["path"]) == (["label", "x1", "x2", "x3"], path)
    assert nnkit_cli(f"fit {piped(rows)} --target label --model knn -o m").exit_code == 0
    assert list(nnkit.read(piped("a,b\n1,2\n"))) == ["a", "b"]
    with pytest.raises(nnkit.InputError, match=r"^/dev/fd/\d+: line 4"):
        nnkit.read(piped(rows + "oops\n"))


def test_a_pipes_reader_gets_its_own_options(piped):
    class Acme(nnkit.Reader):
        level: float = nnkit.param(0.0, "The value.")

        @classmethod
        def recognises(cls, opening):
            return opening.startswith(b"ACME")

        def read(self, path):
            return pd.DataFrame({"x": range(6), "y": [0, 1, 3] * 2, "v": self.level})

    nnkit.register("acme", Acme)
    options = {"level": 2.5}
    grid = nnkit.grid(piped("ACME"), value="v", model="knn", reader_options=options)
    assert float(grid["v"].mean()) == pytest.approx(2.5)
    nnkit.check(
        {"data": {"file": piped("ACME"), "options": options, "target": "v"}, "models": "knn"}
    )
