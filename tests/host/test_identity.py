import importlib
import sys

import pytest

from nnkit.host.identity import class_identity

SOURCES = {
    "mine/__init__.py": "",
    "mine/model.py": "import json, beside\nclass Line:\n def fit(_):\n  from later import b",
    "mine/deep/kernel.py": "a = 1",
    "beside.py": "import further as f",
    "further.py": "a = 1",
    "later.py": "b = 1",
    "unrelated.py": "c = 1",
}


@pytest.fixture
def fresh_class(tmp_path, monkeypatch):
    """Imports the class as a new process would."""
    for name, text in SOURCES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)

    def forget():
        for name in ("mine", "mine.model", "beside", "further"):
            sys.modules.pop(name, None)

    yield lambda: forget() or importlib.import_module("mine.model").Line
    forget()


@pytest.mark.parametrize("edited", SOURCES)
def test_it_follows_every_module_that_the_code_can_reach(fresh_class, tmp_path, edited):
    before = class_identity(loaded := fresh_class())
    (tmp_path / edited).write_text(SOURCES[edited] + "\nz = 2")
    seen = {before, class_identity(loaded), class_identity(fresh_class())}
    assert len(seen) == (1 if edited == "unrelated.py" else 3)
