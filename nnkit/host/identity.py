"""Which code a result came from, so that work is never resumed with other code."""

import hashlib
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import all_suffixes
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle

from nnkit.host.registry import Plugin

LIBRARIES = ("nnkit", "numpy", "scipy", "scikit-learn")  # a change in one starts the work again
#: The packages whose code is known by the versions of those libraries and of Python.
VERSIONED = {"nnkit", "nnkit_ext", "numpy", "scipy", "sklearn", *sys.stdlib_module_names}
SITE_FOLDERS = {"site-packages", "dist-packages"}
IMPORT = re.compile(
    rb"\bfrom +(\w+)[\w.]* +import\b|(?:^|[:;])[ \t]*import +([\w., ]+)|import_module\([\"'](\w+)",
    re.M,
)
_first_seen: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def file_hash(path: Path) -> str:
    """The SHA-256 of a file's contents."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_identity(plugin: Plugin) -> list[str]:
    """Changes with the plugin's version, and when its author edits it between versions."""
    return [plugin.full_name, plugin.version, plugin.cls.__qualname__, class_identity(plugin.cls)]


def class_identity(cls: Any) -> str:
    """A hash of the package of a class or function, and of the other code that this imports.

    A process keeps the code that it loaded, so after an edit it has neither identity alone.
    """
    owners = [owner for owner in getattr(cls, "__mro__", [cls]) if _top(owner) not in VERSIONED]
    if not owners:
        return ""
    hashes, packages = [], {_top(owner) for owner in owners}
    for owner in owners:
        module = sys.modules.get(owner.__module__)
        if not Path(getattr(module, "__file__", None) or "").is_file():  # as in a notebook
            hashes.append(hashlib.sha256(cloudpickle.dumps(owner)).hexdigest())
            packages |= _used_by(owner)
    found = hashlib.sha256(" ".join([*hashes, *_hashes(packages, _top(cls))]).encode()).hexdigest()
    return _first_seen.setdefault(cls, found) + found


def library_versions() -> dict[str, str]:
    """The version of each of `LIBRARIES` that is installed."""
    versions = {}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def _top(thing: Any) -> str:
    """The top-level package of a module, class or function."""
    name = thing.__name__ if inspect.ismodule(thing) else getattr(thing, "__module__", None)
    return name.partition(".")[0] if isinstance(name, str) else "builtins"


def _used_by(owner: Any) -> set[str]:
    """The packages of the global names that a class's methods, or a function, refer to."""
    functions = [member for member in (owner, *vars(owner).values()) if inspect.isfunction(member)]
    return {
        _top(function.__globals__[name]) if name in function.__globals__ else name
        for function in functions
        for name in function.__code__.co_names
    }


def _hashes(packages: Iterable[str], own: str) -> list[str]:
    """Of each file of these packages and of those they import, but not of other libraries."""
    waiting, seen, hashes = list(packages), set(VERSIONED), []
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        if name != own and _is_installed(name) and not _ship_together(name, own):
            continue
        for file in _files(name):
            hashes.append(file_hash(file))
            waiting += _imports(file) if file.suffix == ".py" else []
    return sorted(hashes)


def _places(package: str) -> list[Path]:
    """A top-level package's folders, or a module's file. It is not imported."""
    if (module := sys.modules.get(package)) is not None:
        found = vars(module).get("__path__") or [vars(module).get("__file__")]
    else:
        spec = find_spec(package)
        found = (spec.submodule_search_locations or [spec.origin]) if spec else []
    return [Path(place) for place in found if place]


def _files(package: str) -> Iterator[Path]:
    for place in _places(package):
        files = place.rglob("*") if place.is_dir() else filter(Path.is_file, [place])
        code = (file for file in files if file.name.endswith(tuple(all_suffixes())))
        yield from (file for file in code if file.parent.name != "__pycache__" and file.is_file())


def _imports(file: Path) -> list[str]:
    """The top-level names that a file imports, even inside functions."""
    listed = b",".join(b"".join(found) for found in IMPORT.findall(file.read_bytes()))
    return re.findall(r"(?:^|,) *(\w+)", listed.decode())


def _is_installed(package: str) -> bool:
    return any(SITE_FOLDERS & {*place.parts} for place in _places(package))


def _ship_together(package: str, other: str) -> bool:
    if other == "nnkit_plugins" or not _is_installed(other):
        return False
    return bool({*_distributions().get(package, [])} & {*_distributions().get(other, [])})


_distributions = cache(packages_distributions)
