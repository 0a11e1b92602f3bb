"""Which columns, or which variables of a file, are the background of each value."""

import logging
from collections.abc import Sequence
from itertools import permutations

from nnkit.errors import InputError, Setting, listing
from nnkit.gridding.inputs.opening import Source
from nnkit.gridding.kinds import Kind, named_kind
from nnkit.gridding.stations.variables import Variable
from nnkit.gridding.wind import are_components
from nnkit.tables.names import plain
from nnkit.tables.roles import DECLINED

WIND_NAMES = (("eastward_wind", "northward_wind"), ("x_wind", "y_wind"))
#: A source, and the names in it of each component.
Choice = tuple[Source, list[str]]


def backgrounds(sources: Sequence[Source], variables: Sequence[Variable]) -> list[Choice | None]:
    """For each variable. One source that is given for several serves those that it names."""
    if not sources:
        return [None] * len(variables)
    if len(sources) == len(variables):
        pairs = zip(sources, variables, strict=True)
        return [
            None if one == DECLINED else (one, _names(one, variable)) for one, variable in pairs
        ]
    if len(sources) == 1:
        found = [_of_its_own(sources[0], variable, variables) for variable in variables]
        if any(found):
            _name_the_rest(variables, found)
            return [(sources[0], names) if names else None for names in found]
    if len(variables) == 1:
        raise InputError(
            f"{variables[0].name} takes one ",
            Setting("background"),
            ". Others can be ",
            Setting("covariates"),
        )
    raise InputError(
        f"cannot tell which of {listing([one.name for one in variables])} has a background: give ",
        Setting("background"),
        f" for each of them in turn, with '{DECLINED}' for one that has none",
    )


def _name_the_rest(variables: Sequence[Variable], found: list[list[str]]) -> None:
    if rest := [one.name for one, names in zip(variables, found, strict=True) if not names]:
        logging.getLogger("nnkit").warning(
            "No background was recognised for %s. To choose, give %s for each value in turn.",
            listing(rest),
            Setting("background"),
        )


def offered(source: Source) -> list[str]:
    """The names that the user chose, or else all but a model's terrain."""
    if isinstance(source, str):
        return source.split(",")
    others = [name for name in source.variables if name != source.ground]
    return list(source.chosen) or others or list(source.variables)


def _names(source: Source, variable: Variable) -> list[str]:
    names = offered(source)
    if variable.is_direction_alone:
        raise InputError(f"{variable.name} is a direction alone: a background needs the speed too")
    if variable.kind.vector:
        chosen = isinstance(source, str) or source.chosen
        if pair := _components(source, names) or (chosen and len(names) == 2 and names):
            return pair
        example = "u,v" if isinstance(source, str) else f"{source.name}:u,v"
        raise InputError(
            f"a wind's background needs an east and a north component, and there "
            f"{'is' if len(names) == 1 else 'are'} {listing(names, 12)}. Name them as in {example}"
        )
    if isinstance(source, str):
        return [source]
    if len(names) != 1 and len(names := _of_its_own(source, variable, [variable])) != 1:
        raise source.ambiguity(offered(source))
    return names


def _of_its_own(source: Source, variable: Variable, variables: Sequence[Variable]) -> list[str]:
    """By its name or, if no other value is of that kind, by its kind."""
    names = offered(source)
    if variable.kind.vector:
        return [] if variable.is_direction_alone else _components(source, names)
    alike = [name for name in names if _kind(source, name) == variable.kind]
    only_one = [one.kind for one in variables].count(variable.kind) == 1 == len(alike)
    return _namesakes(names, variable)[:1] or (alike if only_one else [])


def _namesakes(names: list[str], variable: Variable) -> list[str]:
    return [name for name in names if plain(name) == plain(variable.name)]


def _kind(source: Source, name: str) -> Kind | None:
    """By its standard name, or else its name or long name. Codes such as `tp` say little."""
    if isinstance(source, str):
        return named_kind(name)
    stated, described = (source.find(name).text(key) for key in ("standard_name", "long_name"))
    return named_kind(stated) if stated else named_kind(name) or named_kind(described)


def _components(source: Source, names: list[str]) -> list[str]:
    """The only pair that is a wind, east first."""
    stated = {
        n: "" if isinstance(source, str) else source.find(n).text("standard_name") for n in names
    }
    pairs = [
        [east, north]
        for east, north in permutations(names, 2)
        if (stated[east], stated[north]) in WIND_NAMES or are_components((east, north))
    ]
    return pairs[0] if len(pairs) == 1 else []
