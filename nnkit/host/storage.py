"""Saves fitted models as arrays and JSON, and opens them without running anything they hold."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import nnkit
from nnkit import host
from nnkit.contracts.model import Model
from nnkit.contracts.scikit_learn import OWN_ATTRIBUTES
from nnkit.errors import InputError, NnkitError, PluginError
from nnkit.files import PathLike, atomic_write
from nnkit.host.archive import Decoder, Encoder

FORMAT, FORMAT_VERSION = "nnkit-model", 1


def save(model: Model, path: PathLike) -> None:
    """Write a fitted model. An earlier file stays whole until the new one is.

    Parameters
    ----------
    model
        A fitted model of an installed or registered plugin.
    path
        The file to write, by custom ending in .nnkit.

    Examples
    --------
    >>> import nnkit
    >>> model = nnkit.create("knn").fit([[0], [1]], [10, 20])
    >>> nnkit.save(model, "model.nnkit")
    >>> nnkit.load("model.nnkit").predict([[1]])
    array([20.])
    """
    if not isinstance(model, Model):
        raise InputError(f"save(model, path) takes an nnkit model, not {type(model).__name__}")
    model.check_fitted()
    plugin, encoder, state = _plugin_of(type(model)), Encoder(), {}
    for name, value in model.__getstate__().items():
        if name in OWN_ATTRIBUTES:
            continue
        try:
            state[name] = encoder.encode(value)
        except TypeError as error:
            raise PluginError(
                f"model {plugin.name!r} cannot be saved: its {name!r} holds {error}, and a model "
                "file takes only arrays, numbers, text, lists and dicts"
            ) from error
    _try_out(model)  # a file that would not load must not replace one that does
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "nnkit_version": nnkit.__version__,
        "model": plugin.name,
        "distribution": plugin.distribution,
        "plugin_version": plugin.version,
        "state_version": model.state_version,
        "parameters": {name: state.pop(name) for name in model.get_params()},
        "state": state,
    }
    with atomic_write(path) as scratch:
        encoder.write(document, scratch)


def load(path: PathLike) -> Model:
    """The model in a file that `save` wrote, in this release or an earlier one.

    Nothing in the file is run, and its plugin must be installed. `save` has an example.

    Parameters
    ----------
    path
        The model file.
    """
    if not Path(path).is_file():
        raise InputError(f"{path} {'is not a file' if Path(path).exists() else 'does not exist'}")
    try:
        with zipfile.ZipFile(path) as archive:
            return _restored(Decoder(archive))
    except (_Newer, PluginError) as error:
        kind = PluginError if isinstance(error, PluginError) else InputError
        raise kind(f"{path}: {error}") from error
    except Exception as error:  # a plugin's code meets the state too, and may fail in any way
        cause = error if isinstance(error, NnkitError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{path} is damaged, or is not an nnkit model ({cause})") from error


class _Newer(Exception):
    """The file is sound, but from a later release."""


def _plugin_of(cls: type[Model]) -> host.Plugin:
    loaded_first = sorted(host.plugins("model"), key=lambda plugin: "cls" not in vars(plugin))
    for plugin in loaded_first:
        with suppress(PluginError):
            if plugin.cls is cls:
                return plugin
    raise PluginError(f"{cls.__name__} is not a plugin: name it with nnkit.register before saving")


def _restored(decoder: Decoder) -> Model:
    document = decoder.document
    if document["format"] != FORMAT or document["format_version"] < 1:
        raise InputError(f"its format is {document['format']!r} {document['format_version']}")
    if document["format_version"] > FORMAT_VERSION:
        raise _Newer(f"nnkit {document['nnkit_version']} saved it in a newer format: upgrade nnkit")
    cls, version = _installed_class(document), document["state_version"]
    if version > cls.state_version:
        raise _Newer(f"it needs {document['distribution']} {document['plugin_version']} or later")
    saved = document["parameters"] | document["state"]
    state = {name: decoder.decode(value) for name, value in saved.items()}
    if version < cls.state_version:
        state = cls._migrate(state, version)
    model = cls.configured({name: state.pop(name) for name in cls().get_params() if name in state})
    if reserved := [name for name in state if hasattr(cls, name) and not _is_default(cls, name)]:
        raise InputError(f"{reserved[0]!r} is not fitted state")
    vars(model).update(state)
    try:
        _try_out(model)
    except PluginError as error:  # here the file is at fault
        raise InputError(str(error)) from error
    return model


def _is_default(cls: type[Model], name: str) -> bool:
    """Whether a class attribute is a plain value that a plugin gave for fitting to replace."""
    return not hasattr(Model, name) and not hasattr(type(getattr(cls, name)), "__get__")


def _installed_class(document: dict[str, Any]) -> type[Model]:
    """The file's names are only compared with those of installed plugins."""
    name, distribution = document["model"], document["distribution"]
    if not any(
        plugin.name == name and distribution in (plugin.distribution, host.REGISTERED)
        for plugin in host.plugins("model")
    ):
        remedy = f"install {distribution} {document['plugin_version']} or later"
        if distribution == host.REGISTERED:
            remedy = "call nnkit.register with its class first"
        raise PluginError(f"it holds a {name!r} model, which is not installed: {remedy}")
    full_name = name if distribution == host.REGISTERED else f"{distribution}:{name}"
    return host.find(full_name, "model").cls


def _try_out(model: Model) -> None:
    """One prediction shows now whatever would otherwise fail at the first use."""
    model.check_state()
    model.predict(np.zeros((1, model.n_features_in_)))
