"""Which code a result came from, so that work is never resumed with other code."""

import hashlib
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import cloudpickle

from nnkit.host.registry import Plugin

LIBRARIES = ("nnkit", "numpy", "scipy", "scikit-learn")  # a change in one starts the work again


def file_hash(path: Path) -> str:
    """The SHA-256 of a file's contents."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_identity(plugin: Plugin) -> list[str]:
    """Changes with the plugin's version, and when its author edits it between versions."""
    cls = plugin.cls
    source = Path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
    # A class from a notebook has no file.
    code = (
        file_hash(source)
        if source.is_file()
        else hashlib.sha256(cloudpickle.dumps(cls)).hexdigest()
    )
    return [plugin.full_name, plugin.version, cls.__qualname__, code]


def library_versions() -> dict[str, str]:
    """The version of each of `LIBRARIES` that is installed."""
    versions = {}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
