"""Neural-network interpolation and approximation, as plugins.

`create` makes a model, `grid` maps station reports and `run` compares models. Names load on first
use, so `import nnkit` does not import NumPy.
"""

from importlib import import_module
from typing import Any

_EXPORTS = {
    "contracts.hookspecs": ["hookimpl"],
    "contracts.incremental": ["IncrementalModel"],
    "contracts.metric": ["Metric"],
    "contracts.model": ["Model", "Task"],
    "contracts.parameters": ["param"],
    "contracts.reader": ["Reader"],
    "contracts.splitter": ["Splitter"],
    "contracts.writer": ["Writer"],
    "errors": ["FitError", "FitWarning", "InputError", "NnkitError", "PluginError", "Setting"],
    "experiment.results.opening": ["load_results"],
    "experiment.runner": ["check", "run"],
    "gridding": ["grid"],
    "host.reading": ["read"],
    "host.registry": ["create", "register"],
    "host.storage": ["load", "save"],
}
_MODULES = ("contracts", "errors", "fitting", "interpolate", "reader", "tables", "testing")
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("nnkit")
    if name in _MODULES:
        return import_module(f"nnkit.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'nnkit' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"nnkit.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
