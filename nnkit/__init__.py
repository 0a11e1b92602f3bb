"""Neural-network interpolation and approximation, as plugins.

Names load on first use, so `import nnkit` does not import NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nnkit.errors import *  # noqa: F403
    from nnkit.experiment import check as check
    from nnkit.experiment import load_results as load_results
    from nnkit.experiment import run as run
    from nnkit.hookspecs import hookimpl as hookimpl
    from nnkit.host import create as create
    from nnkit.host import register as register
    from nnkit.incremental import IncrementalModel as IncrementalModel
    from nnkit.model import Model as Model
    from nnkit.parameters import param as param
    from nnkit.reader import Reader as Reader
    from nnkit.reading import read as read
    from nnkit.storage import load as load
    from nnkit.storage import save as save

_EXPORTS = {
    "errors": ["FitError", "FitWarning", "InputError", "NnkitError", "PluginError"],
    "experiment": ["check", "load_results", "run"],
    "gridding": ["grid"],
    "hookspecs": ["hookimpl"],
    "host": ["create", "register"],
    "incremental": ["IncrementalModel"],
    "model": ["Model"],
    "parameters": ["param"],
    "reader": ["Reader"],
    "reading": ["read"],
    "storage": ["load", "save"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("nnkit")
    if name not in _HOMES:
        raise AttributeError(f"module 'nnkit' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"nnkit.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
