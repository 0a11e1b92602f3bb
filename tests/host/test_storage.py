import io
import json
import pickle
import sys
import zipfile
from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import nnkit


class Line(nnkit.Model):
    """A least-squares plane through the origin."""

    ridge: float = nnkit.param(0.0, "Unused.", ge=0)
    state_shapes: ClassVar = {"slopes_": "features outputs"}

    def _fit(self, X, Y, weights):
        self.slopes_ = np.linalg.lstsq(X, Y)[0]

    def _predict(self, X):
        return X @ self.slopes_


@pytest.fixture
def path(registry, base, tmp_path):
    nnkit.register("line", Line)
    nnkit.save(Line(ridge=2).fit(*base), tmp_path / "model.nnkit")
    return tmp_path / "model.nnkit"


def rewrite(path, change=None, parts=None):
    with zipfile.ZipFile(path) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(contents["model.json"])
    if change:
        change(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (contents | {"model.json": json.dumps(document)} | (parts or {})).items():
            archive.writestr(name, data)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def test_every_kind_of_state_comes_back(path, base):
    model = Line().fit(*base)
    model.plain_ = {1: (None, True, "é"), "array": [np.float32(0.1), np.int64(3), -np.inf]}
    model.text_, model.rows_ = np.array(["a", None]), csr_array(np.eye(2))
    model.shared_ = model.slopes_
    nnkit.save(model, path)
    loaded = nnkit.load(path)
    assert repr(loaded.plain_) == repr(model.plain_)
    assert loaded.text_.tolist() == ["a", None]
    assert loaded.rows_.toarray().tolist() == [[1, 0], [0, 1]]
    assert loaded.shared_ is loaded.slopes_
    assert loaded.slopes_.flags.writeable


def test_what_cannot_be_saved_leaves_the_earlier_file(path, base):
    earlier, model = path.read_bytes(), Line().fit(*base)
    model.function_ = print
    unregistered = type("Other", (Line,), {})().fit(*base)
    for wrong, message in [
        (model, "function_"),
        (Line(), "not fitted"),
        (unregistered, "register"),
    ]:
        with pytest.raises(nnkit.NnkitError, match=message):
            nnkit.save(wrong, path)
    assert path.read_bytes() == earlier


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format_version=2), "newer format: upgrade"),
        (lambda d: d.update(state_version=2, plugin_version="3.1"), "3.1 or later"),
        (lambda d: d.update(state_version=0), "cannot read its state version 0"),
        (lambda d: d.update(format="other"), "not an nnkit model"),
        (lambda d: d.update(distribution="nets", plugin_version="2"), "install nets 2"),
        (lambda d: d.update(model="gone"), "nnkit.register"),
        (lambda d: d["parameters"].update(ridge=-1), "ridge must be"),
        (lambda d: d["state"].update(n_features_in_=3), r"slopes_ has shape \(2, 1\)"),
        (lambda d: d["state"].pop("slopes_"), "damaged.*slopes_"),
        (lambda d: d["state"].update(predict=1), "'predict' is not fitted state"),
    ],
)
def test_inconsistent_files_are_refused(path, change, message):
    rewrite(path, change)
    with pytest.raises(nnkit.NnkitError, match=f"model.nnkit.*{message}"):
        nnkit.load(path)


def test_loading_runs_and_imports_nothing_from_the_file(path, tmp_path):
    rewrite(path, lambda d: d.update(model="this", distribution="this"))
    with pytest.raises(nnkit.PluginError):
        nnkit.load(path)
    assert "this" not in sys.modules

    class Touch:
        def __reduce__(self):
            return (tmp_path / "touched").touch, ()

    line = {"model": "line", "distribution": "registered"}
    rewrite(path, lambda d: d.update(line), {"0.npy": npy(np.array([Touch()]))})
    (tmp_path / "pickled").write_bytes(pickle.dumps(Touch()))
    for file in (path, tmp_path / "pickled"):
        with pytest.raises(nnkit.InputError, match="damaged"):
            nnkit.load(file)
    assert not (tmp_path / "touched").exists()


def test_an_older_state_is_migrated(path, base):
    class Newer(Line):
        state_version = 2
        state_shapes: ClassVar = {"rows_": "outputs features"}

        @classmethod
        def _migrate(cls, state, version):
            return state | {"rows_": state.pop("slopes_").T}

        def _predict(self, X):
            return X @ self.rows_.T

    nnkit.register("line", Newer)
    loaded = nnkit.load(path)
    assert (type(loaded), loaded.ridge) == (Newer, 2)
    np.testing.assert_allclose(loaded.predict(base[0]), Line().fit(*base).predict(base[0]))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    X = np.random.default_rng(0).random((20, 2))
    path = tmp_path_factory.mktemp("saved") / "model.nnkit"
    nnkit.save(model := nnkit.create("adaline").fit(X, X[:, 0]), path)
    return path, path.read_bytes(), X, model.predict(X)


@settings(max_examples=150)
@given(st.floats(0, 1, exclude_max=True), st.integers(0, 255))
def test_a_cut_or_altered_file_never_gives_other_predictions(saved, place, flip):
    path, data, X, wanted = saved
    at = int(place * len(data))
    path.write_bytes(data[:at] + (bytes([data[at] ^ flip]) + data[at + 1 :] if flip else b""))
    try:
        loaded = nnkit.load(path)
    except nnkit.InputError as error:
        assert "damaged" in str(error)
    else:
        np.testing.assert_array_equal(loaded.predict(X), wanted)
