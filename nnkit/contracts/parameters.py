"""One declaration of a plugin's parameters gives its constructor, checks, help and schema."""

import dataclasses
import json
import os
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Self,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

from nnkit.contracts import docstrings
from nnkit.errors import InputError, PluginError, suggestion

if TYPE_CHECKING:
    from pydantic import BaseModel


def param(default: Any, doc: str, **bounds: float) -> Any:
    """Declare a parameter of a model, or an option of a reader.

    Parameters
    ----------
    default
        Its value when none is given. The attribute's annotation is its type.
    doc
        One sentence, for `help`, `nnkit describe` and the editor's schema.
    **bounds
        Limits on each number in it: `ge`, `gt`, `le` and `lt`.

    Examples
    --------
    >>> import nnkit
    >>> class Smoother(nnkit.Model):
    ...     width: float = nnkit.param(1.0, "How far a sample reaches.", gt=0)
    >>> Smoother(width=2.0)
    Smoother(width=2.0)
    """
    return dataclasses.field(default=default, metadata={"doc": doc, "bounds": bounds})


@dataclass_transform(kw_only_default=True, eq_default=False)
@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Configurable:
    """A class whose annotated attributes are its keyword parameters."""

    #: What to write in place of other libraries' parameter names.
    equivalents: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(cls) -> None:
        if "__init__" in vars(cls):
            raise PluginError(
                f"{cls.__name__} defines __init__, which nnkit writes itself: declare each "
                'parameter in the class, as in `k: int = nnkit.param(3, "What k does.")`'
            )
        written = cls.__doc__
        dataclasses.dataclass(cls, kw_only=True, eq=False, repr=False)
        entries = [
            docstrings.entry(field.name, field.default, field.metadata.get("doc", ""))
            for field in dataclasses.fields(cls)
        ]
        cls.__doc__ = written and docstrings.with_parameters(written, entries)

    @classmethod
    def configured(cls, parameters: Mapping[str, Any]) -> Self:
        """An instance with these parameters, checked."""
        instance = cls().set_params(**parameters)
        instance.check_params()
        return instance

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Every parameter's value, by name."""
        return {name: getattr(self, name) for name in _defaults(self)}

    def set_params(self, **parameters: Any) -> Self:
        """Change these parameters. Their values are checked at the next `fit`."""
        known = _defaults(self)
        for name, value in parameters.items():
            if name not in known:
                owner, hint = type(self).__name__, _hint(type(self), name)
                raise InputError(f"{owner} has no parameter {name!r}. {hint}", setting=name)
            setattr(self, name, value)
        return self

    def changed_params(self) -> dict[str, Any]:
        """The parameters that are not at their defaults, as plain Python values."""
        defaults = _defaults(self)
        values = {
            name: _plain(v) for name, v in self.get_params().items() if v is not defaults[name]
        }
        return {name: v for name, v in values.items() if repr(v) != repr(_plain(defaults[name]))}

    def check_params(self) -> None:
        """Raise `InputError` on a wrong type or range. Extend it for rules across parameters."""
        for name, value in self.changed_params().items():
            if problem := parameter_problem(type(self), name, value):
                raise InputError(f"{type(self).__name__}: {problem}", setting=name)

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in self.changed_params().items())
        return f"{type(self).__name__}({shown})"


def _defaults(owner: Any) -> dict[str, Any]:
    return _class_defaults(owner if isinstance(owner, type) else type(owner))


@cache
def _class_defaults(cls: Any) -> dict[str, Any]:
    return {field.name: field.default for field in dataclasses.fields(cls)}


def _hint(cls: Any, name: str) -> str:
    """What to write in place of an unknown parameter."""
    if name in cls.equivalents:
        return f"Use {cls.equivalents[name]}."
    return suggestion(name, _defaults(cls))


def _plain(value: Any) -> Any:
    """NumPy values, tuples and paths as their JSON counterparts."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return os.fspath(value) if isinstance(value, os.PathLike) else value


@cache
def _validator(cls: type) -> "type[BaseModel]":
    from pydantic import ConfigDict, Field, create_model

    hints = get_type_hints(cls)
    fields: dict[str, Any] = {
        field.name: (
            _bounded(hints[field.name], Field(**field.metadata.get("bounds", {}))),
            Field(field.default, description=field.metadata.get("doc")),
        )
        for field in dataclasses.fields(cls)
    }
    config = ConfigDict(extra="forbid", allow_inf_nan=False, protected_namespaces=())
    return create_model(cls.__name__, __config__=config, __doc__=docstrings.prose(cls), **fields)


def _bounded(hint: Any, bounds: Any) -> Any:
    """The type with the bounds put on each number in it."""
    if hint in (int, float):
        return Annotated[hint, bounds]
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return reduce(or_, (_bounded(part, bounds) for part in parts))
    if origin in (list, tuple, Sequence):
        return origin[tuple(_bounded(part, bounds) for part in parts)]
    if origin is dict:
        return origin[parts[0], _bounded(parts[1], bounds)]
    return hint


def parameter_problem(cls: type, name: str, value: Any) -> str | None:
    """Why `value` is wrong for the parameter, if it is."""
    from pydantic import ValidationError

    if name not in _defaults(cls):
        return f"no parameter is named {name!r}. {_hint(cls, name)}"
    try:
        # As JSON, strict mode takes a list for a tuple and 1 for 1.0, but not "1" or True.
        _validator(cls).model_validate_json(json.dumps({name: _plain(value)}), strict=True)
    except (ValidationError, TypeError):
        expected = type_text(parameter_schema(cls)["properties"][name])
        return f"{name} must be {expected}, not {value!r}"
    return None


def parameter_schema(cls: type) -> dict[str, Any]:
    """The JSON Schema of a plugin's parameters."""
    return _validator(cls).model_json_schema()


def type_text(schema: Mapping[str, Any]) -> str:
    """A JSON Schema type in words, such as "number >= 0 or 'auto'"."""
    if "anyOf" in schema:
        return " or ".join(type_text(option) for option in schema["anyOf"])
    if "enum" in schema or "const" in schema:
        return " or ".join(repr(choice) for choice in schema.get("enum") or [schema["const"]])
    if schema.get("type") == "array":
        return f"list of ({type_text(schema['items'])})" if schema.get("items") else "list"
    signs = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
    bounds = " and ".join(f"{sign} {schema[key]:g}" for key, sign in signs.items() if key in schema)
    if isinstance(values := schema.get("additionalProperties"), Mapping) and values:
        return f"mapping to ({type_text(values)})"
    name = schema.get("type", "anything")
    return f"{'mapping' if name == 'object' else name} {bounds}".strip()
