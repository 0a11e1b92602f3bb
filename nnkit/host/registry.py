"""Finds plugins in package metadata, and imports only those that are named."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import EntryPoint, entry_points
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal

import pluggy

import nnkit
from nnkit.contracts import hookspecs
from nnkit.errors import PluginError, listing, suggestion

if TYPE_CHECKING:
    from nnkit.contracts.model import Model

PluginKind = Literal["model", "reader", "writer"]
KINDS: tuple[PluginKind, ...] = ("model", "reader", "writer")
REGISTERED = "registered"  # stands for the distribution of a plugin that has none


@dataclass(frozen=True)
class Plugin:
    """A model, reader or writer that can be loaded."""

    kind: PluginKind
    name: str
    distribution: str
    version: str
    import_module: Callable[[], object]
    #: The file extensions that it claims besides its own name, without their dots.
    extensions: tuple[str, ...] = ()

    @property
    def full_name(self) -> str:
        return f"{self.distribution}:{self.name}"

    @property
    def suffixes(self) -> list[str]:
        """The usual endings of its files, such as ".nc"."""
        return [f".{extension}" for extension in self.extensions or [self.name]]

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


def _base_class(kind: PluginKind) -> type:
    return getattr(nnkit, kind.title())


@cache
def plugins(kind: PluginKind) -> list[Plugin]:
    """Every plugin of one kind, none of them imported."""
    return [
        Plugin(kind, entry.name, entry.dist.name, entry.dist.version, entry.load, _claims(entry))
        for entry in sorted(entry_points(group=f"nnkit.{kind}s"), key=lambda entry: entry.name)
        if entry.dist
    ]


def _claims(entry: EntryPoint) -> tuple[str, ...]:
    """The extensions that its distribution lists for a plugin, as entry points NAME.EXTENSION."""
    listed = entry.dist.entry_points.select(group=f"{entry.group}.extensions") if entry.dist else []
    claims = (claim.name.rpartition(".") for claim in listed)
    return tuple(extension.lower() for name, _, extension in claims if name == entry.name)


def claiming(kind: PluginKind, extension: str) -> list[Plugin]:
    """The plugins that are named as a file extension or, failing any, those that list it."""
    extension = extension.lower().removeprefix(".")
    namesakes = [plugin for plugin in plugins(kind) if plugin.name == extension]
    return namesakes or [plugin for plugin in plugins(kind) if extension in plugin.extensions]


def named(name: str, *kinds: PluginKind) -> list[Plugin]:
    """The plugins of these kinds called `name` or `distribution:name`: at least one."""
    if not isinstance(name, str):
        raise PluginError(f"give a name, not {name!r}: nnkit.register(name, cls) names a class")
    known = [plugin for kind in kinds for plugin in plugins(kind)]
    if matches := [plugin for plugin in known if name in (plugin.name, plugin.full_name)]:
        return matches
    hint = suggestion(name, (plugin.name for plugin in known))
    raise PluginError(f"no {kinds[0] if len(kinds) == 1 else 'plugin'} is named {name!r}. {hint}")


def find(name: str, kind: PluginKind) -> Plugin:
    """The one plugin of this kind called `name` or `distribution:name`."""
    if len(matches := named(name, kind)) > 1:
        choices = " or ".join(repr(plugin.full_name) for plugin in matches)
        raise PluginError(f"more than one {kind} is named {name!r}: write {choices}")
    return matches[0]


def create(name: str, /, **parameters: Any) -> Model:
    """A new, unfitted model. `help` on it lists its parameters, as does `nnkit describe NAME`.

    Parameters
    ----------
    name
        The plugin's name, as in a config; `distribution:name` if two share it.
    **parameters
        The model's parameters, which are checked at once.

    Examples
    --------
    >>> import nnkit
    >>> nnkit.create("knn", n_neighbors=1).fit([[0], [1]], [10, 20]).predict([[0.9]])
    array([20.])
    """
    return find(name, "model").cls.configured(parameters)


def register(name: str, cls: type[Any], extensions: Iterable[str] = ()) -> None:
    """Add a plugin to this process without packaging it, as in a notebook.

    Parameters
    ----------
    name
        What configs and `create` call it. Registering a name again replaces its class.
    cls
        A subclass of `nnkit.Model`, `nnkit.Reader` or `nnkit.Writer`.
    extensions
        For a reader or writer, the file extensions that choose it besides its own name.

    Examples
    --------
    >>> import nnkit
    >>> class Zero(nnkit.Model):
    ...     def _fit(self, X, Y, weights): ...
    ...     def _predict(self, X): return 0 * X[:, :1]
    >>> nnkit.register("zero", Zero)
    >>> nnkit.create("zero").fit([[1]], [5]).predict([[2]])
    array([0.])
    """
    if not (isinstance(name, str) and isinstance(cls, type)) or ":" in name:
        raise PluginError(f"register takes a name with no colon and a class, not {name!r}, {cls!r}")
    kind = next((kind for kind in KINDS if issubclass(cls, _base_class(kind))), None)
    if kind is None:
        raise PluginError(f"{cls!r} is not a subclass of nnkit.Model, nnkit.Reader or nnkit.Writer")
    module = SimpleNamespace(**{f"nnkit_{kind}": hookspecs.hookimpl(lambda: cls)})
    listed = [extensions] if isinstance(extensions, str) else extensions
    claims = tuple(extension.lower().removeprefix(".") for extension in listed)
    plugin = Plugin(kind, name, REGISTERED, "", lambda: module, claims)
    known = plugins(kind)
    known[:] = [*(other for other in known if other.full_name != plugin.full_name), plugin]
