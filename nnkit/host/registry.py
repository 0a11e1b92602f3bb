"""Finds plugins in package metadata, and imports only those that are named."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import Distribution, EntryPoint, entry_points
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal

import pluggy

import nnkit
from nnkit.contracts import hookspecs
from nnkit.errors import PluginError, Terminated, listing, suggestion

if TYPE_CHECKING:
    from nnkit.contracts.model import Model

PluginKind = Literal["model", "reader", "writer", "metric", "split"]
#: The name of each kind's base class.
BASES: dict[PluginKind, str] = {
    "model": "Model",
    "reader": "Reader",
    "writer": "Writer",
    "metric": "Metric",
    "split": "Splitter",
}
KINDS = tuple(BASES)
#: These are short, so one module may hold several, with an entry point that names each class.
SMALL_KINDS = ("metric", "split")
REGISTERED = "registered"  # stands for the distribution of a plugin that has none


@dataclass(frozen=True)
class Plugin:
    """A model, reader, writer, metric or split that can be loaded."""

    kind: PluginKind
    name: str
    distribution: str
    version: str
    import_module: Callable[[], object]
    #: The file extensions that it claims besides its own name, without their dots.
    extensions: tuple[str, ...] = ()
    #: Whether this reader is shown each file's opening, before any extension counts.
    by_contents: bool = False
    #: Whether this reader takes the files that no other claims.
    fallback: bool = False
    #: Loads the regular expression that is found in the opening of this reader's files.
    signature: Callable[[], str] | None = None

    def signs(self, opening: str) -> bool:
        """Whether a file that starts so has the signature. The reader is not imported."""
        return bool(self._pattern and self._pattern.search(opening))

    @cached_property
    def _pattern(self) -> re.Pattern[str] | None:
        return re.compile(self.signature()) if self.signature else None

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
            module = self.import_module()
            if isinstance(module, type) and self.kind in SMALL_KINDS:
                module = offering(self.kind, module)
            manager.register(module, self.name)
            found = getattr(manager.hook, hook)()
        except Terminated:
            raise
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


_registered: dict[tuple[PluginKind, str], Plugin] = {}  # by kind and name, the latest last


def _base_class(kind: PluginKind) -> type:
    """Only the one that is asked for is imported."""
    return getattr(nnkit, BASES[kind])


def offering(kind: PluginKind, cls: type) -> object:
    """What stands for a module whose hook returns the class."""
    return SimpleNamespace(**{f"nnkit_{kind}": hookspecs.hookimpl(lambda: cls)})


def plugins(kind: PluginKind) -> list[Plugin]:
    """Every plugin of one kind, none of them imported."""
    return [*_installed(kind), *(plugin for plugin in _registered.values() if plugin.kind == kind)]


def forget_plugins() -> None:
    """Drop the registered plugins, and look for installed ones afresh."""
    _registered.clear()
    _installed.cache_clear()


@cache
def _installed(kind: PluginKind) -> tuple[Plugin, ...]:
    entries = sorted(entry_points(group=f"nnkit.{kind}s"), key=lambda entry: entry.name)
    # A distribution parses its files again for each question, so each is asked once.
    origins = {entry.dist for entry in entries if entry.dist}
    known = {origin: _described(origin) for origin in origins}
    return tuple(_declared(kind, entry, *known[entry.dist]) for entry in entries if entry.dist)


def _described(distribution: Distribution) -> tuple[str, str, dict[str, list[EntryPoint]]]:
    """Its name, its version, and its entry points by their groups."""
    metadata, groups = distribution.metadata, defaultdict(list)
    for entry in distribution.entry_points:
        groups[entry.group].append(entry)
    return metadata["Name"], metadata["Version"], groups


def _declared(
    kind: PluginKind,
    entry: EntryPoint,
    distribution: str,
    version: str,
    others: dict[str, list[EntryPoint]],
) -> Plugin:
    """The plugin, with what its distribution's other entry points say of it."""

    def listed(group: str) -> list[str]:
        return [other.name for other in others[f"{entry.group}.{group}"]]

    claims = (claim.rpartition(".") for claim in listed("extensions"))  # each is NAME.EXTENSION
    signatures = (one for one in others[f"{entry.group}.signatures"] if one.name == entry.name)
    return Plugin(
        kind,
        entry.name,
        distribution,
        version,
        entry.load,
        tuple(extension.lower() for name, _, extension in claims if name == entry.name),
        by_contents=entry.name in listed("by_contents"),
        fallback=entry.name in listed("fallback"),
        signature=next((signature.load for signature in signatures), None),
    )


def claiming(kind: PluginKind, extension: str) -> list[Plugin]:
    """For an extension: the last plugin registered, or else its namesakes, or any that list it."""
    extension = extension.lower().removeprefix(".")
    found = [plugin for plugin in plugins(kind) if extension in (plugin.name, *plugin.extensions)]
    registered = [plugin for plugin in found if plugin.distribution == REGISTERED]
    return registered[-1:] or [plugin for plugin in found if plugin.name == extension] or found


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
        A subclass of `nnkit.Model`, `nnkit.Reader`, `nnkit.Writer`, `nnkit.Metric` or
        `nnkit.Splitter`.
    extensions
        For a reader or writer, the file extensions that choose it besides its own name. It takes
        them from installed plugins, and from those registered earlier.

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
        bases = ", ".join(f"nnkit.{base}" for base in BASES.values())
        raise PluginError(f"{cls!r} is not a subclass of {' or '.join(bases.rsplit(', ', 1))}")
    module = offering(kind, cls)
    listed = [extensions] if isinstance(extensions, str) else extensions
    claims = tuple(extension.lower().removeprefix(".") for extension in listed)
    by_contents = kind == "reader" and _has_own_recognises(cls)
    _registered.pop((kind, name), None)
    _registered[kind, name] = Plugin(
        kind, name, REGISTERED, "", lambda: module, claims, by_contents
    )


def _has_own_recognises(cls: type) -> bool:
    return any("recognises" in vars(base) for base in cls.__mro__ if base is not nnkit.Reader)
