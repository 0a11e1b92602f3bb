"""Finds plugins in package metadata, and imports only those that are named."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import entry_points
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal

import pluggy

from nnkit import hookspecs
from nnkit.errors import PluginError, listing, suggestion

if TYPE_CHECKING:
    from nnkit.model import Model

Kind = Literal["model", "reader"]
KINDS: tuple[Kind, ...] = ("model", "reader")
REGISTERED = "registered"  # stands for the distribution of a plugin that has none


@dataclass(frozen=True)
class Plugin:
    """A model or reader that can be loaded."""

    kind: Kind
    name: str
    distribution: str
    version: str
    import_module: Callable[[], object]

    @property
    def full_name(self) -> str:
        return f"{self.distribution}:{self.name}"

    @cached_property
    def cls(self) -> type[Any]:
        """The plugin's class. The first use imports it."""
        # A manager of its own, so that a broken plugin leaves nothing behind.
        manager = pluggy.PluginManager("nnkit")
        manager.add_hookspecs(hookspecs)
        hook, base = f"nnkit_{self.kind}", _base_class(self.kind)
        try:
            manager.register(module := self.import_module(), self.name)
            found = getattr(manager.hook, hook)()
        except (Exception, SystemExit) as error:
            label = "" if isinstance(error, PluginError) else f"{type(error).__name__}: "
            raise self._broken(f"{label}{error}") from error
        if isinstance(module, type):
            raise self._broken(f"its entry point must name a module with {hook}(), not a class")
        if not getattr(manager.hook, hook).get_hookimpls():
            marked = [caller.name for caller in manager.get_hookcallers(module) or []]
            raise self._broken(
                f"it needs a function named {hook}, marked @nnkit.hookimpl"
                + (f"; it has {listing(marked)}" if marked else "")
            )
        if not (isinstance(found, type) and issubclass(found, base)):
            raise self._broken(
                f"{hook}() must return a subclass of nnkit.{base.__name__}, not {found!r}"
            )
        return found

    def _broken(self, cause: str) -> PluginError:
        origin = f"{self.distribution} {self.version}".strip()
        return PluginError(f"{self.kind} {self.name!r} ({origin}) cannot be loaded: {cause}")


def _base_class(kind: Kind) -> type:
    from nnkit.model import Model
    from nnkit.reader import Reader

    return Model if kind == "model" else Reader


@cache
def plugins(kind: Kind) -> list[Plugin]:
    """Every plugin of one kind, none of them imported."""
    return [
        Plugin(kind, entry.name, entry.dist.name, entry.dist.version, entry.load)
        for entry in sorted(entry_points(group=f"nnkit.{kind}s"), key=lambda entry: entry.name)
        if entry.dist
    ]


def find(name: str, *kinds: Kind) -> Plugin:
    """The one plugin called `name` or `distribution:name`."""
    if not isinstance(name, str):
        raise PluginError(f"give a name, not {name!r}: nnkit.register(name, cls) names a class")
    known = [plugin for kind in kinds or KINDS for plugin in plugins(kind)]
    matches = [plugin for plugin in known if name in (plugin.name, plugin.full_name)]
    label = " or ".join(kinds or KINDS)
    if not matches:
        hint = suggestion(name, (plugin.name for plugin in known))
        raise PluginError(f"no {label} is named {name!r}. {hint}")
    if len(matches) > 1:
        choices = " or ".join(repr(plugin.full_name) for plugin in matches)
        raise PluginError(f"more than one {label} is named {name!r}: write {choices}")
    return matches[0]


def create(name: str, /, **parameters: Any) -> Model:
    """A new, unfitted model, by its YAML name."""
    return find(name, "model").cls.configured(parameters)


def register(name: str, cls: type[Any]) -> None:
    """Add a model or reader class to this process without packaging it, as in a notebook."""
    if not (isinstance(name, str) and isinstance(cls, type)) or ":" in name:
        raise PluginError(f"register takes a name with no colon and a class, not {name!r}, {cls!r}")
    kind = next((kind for kind in KINDS if issubclass(cls, _base_class(kind))), None)
    if kind is None:
        raise PluginError(f"{cls!r} is not a subclass of nnkit.Model or nnkit.Reader")
    module = SimpleNamespace(**{f"nnkit_{kind}": hookspecs.hookimpl(lambda: cls)})
    plugin = Plugin(kind, name, REGISTERED, "", lambda: module)
    known = plugins(kind)
    known[:] = [*(other for other in known if other.full_name != plugin.full_name), plugin]
