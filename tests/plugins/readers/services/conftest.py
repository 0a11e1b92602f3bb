"""samples/ has a small synthetic file in each service's layout, named after its reader."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    """Each sample's text by its name. The test runs in a folder of their copies."""
    shutil.copytree(Path(__file__).with_name("samples"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return {path.name: path.read_text(encoding="utf-8") for path in tmp_path.iterdir()}
