"""How gridding and experiments call a model's optional methods, and what they do without them."""

import inspect
from collections.abc import Mapping
from typing import Any

from nnkit.contracts.model import Model
from nnkit.errors import PluginError


def map_params(model: Model, axes: int) -> dict[str, Any]:
    """The parameters that tell the model that its first `axes` inputs are a map position."""
    return _parameters(model, "_map_params", axes)


def learns_input_scales(model: Model) -> bool:
    """Whether the model can be given a further input whose scale beside the map is unknown."""
    return bool(_call(model, "_learns_input_scales"))


def tuned_params(fitted: Model) -> dict[str, Any]:
    """The parameters that spare a fit to like data its search; none if the model cannot say."""
    return _parameters(fitted, "_tuned_params")


def _call(model: Model, method: str, *arguments: Any) -> Any:
    """Checked here and not on import, so that a plugin with such a helper can still fit."""
    own = getattr(model, method)
    try:
        inspect.signature(own).bind(*arguments)
    except TypeError:
        declared = ", ".join(inspect.signature(getattr(Model, method)).parameters)
        raise PluginError(
            f"{type(model).__name__}.{method} cannot be called as {method}({declared}), an "
            "optional method of nnkit.Model. If it is a helper or attribute of its own, rename it"
        ) from None
    return own(*arguments)


def _parameters(model: Model, method: str, *arguments: Any) -> dict[str, Any]:
    found = _call(model, method, *arguments)
    if not (isinstance(found, Mapping) and found.keys() <= model.get_params().keys()):
        raise PluginError(
            f"{type(model).__name__}.{method} must return a dict of the model's own parameters, "
            f"not {found!r}"
        )
    return dict(found)
