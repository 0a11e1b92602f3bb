"""Polygons that are given as input: areas to average over, a mask, or outlines for maps."""

import logging
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import shapely

from nnkit.errors import InputError, Setting, blame, listing, suggestion
from nnkit.gridding.inputs import geometry
from nnkit.gridding.inputs.polygon_files import read_features, shapes_of
from nnkit.gridding.space import LON_LAT, Space
from nnkit.numerics.spatial.sphere import wrapped
from nnkit.numerics.types import Array, Indices
from nnkit.tables.names import abbreviates, words

log = logging.getLogger("nnkit")
#: What the columns that name polygons are called, the likeliest first.
NAME_COLUMNS = (
    r"name|nom|nombre|naam|nome",
    r".*name.*|(.* )?(nom|nombre|naam|nome|label|title)( .*)?",
    r"basin|catchment|watershed|region|district|area|zone",
    r"(.* )?(code?|id|geoid)( .*)?",
)


@dataclass(frozen=True)
class Polygons:
    #: The setting that gave them, and what messages call them.
    setting: str
    source: str
    #: A shapely multipolygon for each, and its attributes by its number in the file, from 1.
    shapes: np.ndarray
    attributes: pd.DataFrame
    #: Anything that pyproj understands, or None if it is not known.
    crs: Any

    def moved_to(self, space: Space) -> Self:
        """Valid, and in this space. Without a CRS they are in degrees, if they can be."""
        if space not in self._moved:
            with blame(self.setting):
                self._moved[space] = self._moved_to(space)
        return self._moved[space]

    @cached_property
    def _moved(self) -> dict[Space, Self]:
        return {}

    def _moved_to(self, space: Space) -> Self:
        west, south, east, north = shapely.total_bounds(self.shapes)
        crs = self.crs
        if max(-west, east) <= 540 and max(-south, north) <= 90.001:
            crs = crs or (LON_LAT if space.on_earth else None)
        elif crs is None or crs == LON_LAT:  # many programs write that on any coordinates
            if space.geographic:
                raise InputError(f"{self.source} is not in degrees, and states no projection")
            crs = space.crs
        own = Space(geographic=True) if crs == LON_LAT else Space.of_crs(crs)
        shapes = geometry.on_globe(self.shapes) if own.geographic else geometry.mended(self.shapes)
        found, target = self._with(shapes), LON_LAT if space.geographic else space.crs
        if target is None:
            own.convert(np.empty(0), np.empty(0), space, self.source)  # refuses degrees
        if target is None or crs == target:
            return replace(found, crs=target)
        shapes = geometry.projected(found.shapes, crs, target)
        if not np.isfinite(shapely.get_coordinates(shapes)).all():
            raise InputError(f"{self.source} lies partly beyond the reach of the projection")
        shapes = geometry.on_globe(shapes) if space.geographic else geometry.mended(shapes)
        return replace(found._with(shapes), crs=target)

    def _with(self, shapes: np.ndarray) -> Self:
        """With these shapes in their place, and without the features that then have no area."""
        if (empty := shapely.is_empty(shapes)).all():
            raise InputError(f"{self.source} holds no polygons")
        if empty.any():
            numbers = listing(self.attributes.index[empty].tolist())
            log.warning("%s: features with no area are left out: numbers %s.", self.source, numbers)
        return replace(self, shapes=shapes[~empty], attributes=self.attributes[~empty])

    @cached_property
    def extent(self) -> tuple[Array, Array]:
        """West and east, and south and north."""
        bounds = shapely.total_bounds(self.shapes)
        return bounds[::2], bounds[1::2]

    @cached_property
    def whole(self) -> Any:
        """Their union, prepared for many queries."""
        shapely.prepare(union := shapely.union_all(self.shapes))
        return union

    @cached_property
    def inner_points(self) -> Array:
        """A point inside each."""
        return shapely.get_coordinates(shapely.point_on_surface(self.shapes))

    def holds(self, x: Array, y: Array) -> np.ndarray:
        """Which of these places are inside any of them, or on an edge."""
        return shapely.intersects_xy(self.whole, self._numbered(x), y)

    def counts(self, x: Array, y: Array) -> Indices:
        """How many of these places each holds."""
        places = shapely.STRtree(shapely.points(self._numbered(x), y))
        return np.bincount(places.query(self.shapes, "intersects")[0], minlength=len(self.shapes))

    def _numbered(self, x: Array) -> Array:
        return wrapped(x, self.extent[0][0]) if self.crs == LON_LAT else x

    def in_degrees(self) -> Self:
        """On the globe, with edges so short that they are straight in any projection."""
        moved = self if self.crs == LON_LAT else self.moved_to(Space(geographic=True))
        return replace(moved, shapes=shapely.segmentize(moved.shapes, 0.1))

    def rings(self) -> list[list[Array]]:
        """Each one's rings, as a `Header` holds them."""
        return geometry.rings_of(self.shapes)

    def merged(self) -> Self:
        """As one."""
        shapes = geometry.polygonal(np.array([self.whole]))
        return replace(self, shapes=shapes, attributes=self.attributes[:1])

    def by_name(self, column: str | None) -> Self:
        """With one attribute, `area`. Features that share a name in a chosen column become one."""
        texts = self.attributes.map(_as_text)
        names = self._chosen(texts, column) if column else self._likeliest(texts)
        numbers, distinct = pd.factorize(names)
        shapes = self.shapes
        if len(distinct) < len(names):
            groups = pd.Series(shapes).groupby(numbers)
            shapes = geometry.polygonal(np.array([shapely.union_all(one) for _, one in groups]))
        count = "1 area" if len(distinct) == 1 else f"{len(distinct):,} areas"
        log.info("%s: %s; name = %s", self.source, count, names.name)
        return replace(self, shapes=shapes, attributes=pd.DataFrame({"area": distinct}))

    def _chosen(self, texts: pd.DataFrame, column: str) -> pd.Series:
        found = [column] if column in texts else [n for n in texts if abbreviates(column, n)]
        if not found:
            problem = f"{self.source} has no column {column!r}. {suggestion(column, texts)}"
            raise InputError(problem, setting="area_name")
        if (blank := texts[found[0]] == "").any():
            problem = f"{self.source}: feature {blank.idxmax()} has no {found[0]}"
            raise InputError(problem, setting="area_name")
        return texts[found[0]]

    def _likeliest(self, texts: pd.DataFrame) -> pd.Series:
        """The likeliest column. Where it is blank or repeats, a feature's number is added."""
        ranks = {name: _rank(name, self.attributes[name]) for name in texts}
        usable = sorted(
            (name for name in texts if ranks[name] is not None), key=lambda n: ranks[n] or 0
        )
        numbers = texts.index.to_series(name="the feature's number").astype(str)
        if not usable:
            return numbers
        telling = (name for name in usable if texts[name].nunique() > len(texts) / 2)
        names = texts[next(telling, usable[0])]
        marked = names.mask(names.duplicated(keep=False), names + " (" + numbers + ")")
        return marked.mask(names == "", numbers)


def _rank(column: str, values: pd.Series) -> int | None:
    """How likely a column is to hold names, from 0; None if it cannot."""
    textual = any(isinstance(value, str) for value in values)
    spelt = " ".join(words(column))
    matches = [rank for rank, usual in enumerate(NAME_COLUMNS) if re.fullmatch(usual, spelt)]
    if not textual:  # numbers name things only as codes
        return matches[0] if matches and matches[0] in (0, 3) and values.notna().any() else None
    return matches[0] if matches else len(NAME_COLUMNS)


def _as_text(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value).strip()


def open_polygons(given: Any, setting: str, layer: str | None) -> Polygons:
    """From a path or an object. `setting` is the name of the one that gave it."""
    source = str(given) if isinstance(given, Path) else f"the {setting}"
    with blame(setting):
        try:
            features = read_features(given, Setting(f"{setting}_layer", layer))
            geometries = shapes_of(features)
            if not np.isfinite(shapely.get_coordinates(geometries)).all():
                raise InputError("a coordinate is not a number")
        except InputError as error:
            raise InputError(f"cannot read {source}: ", *error.args) from error
        attributes = features.attributes.rename(columns=str).set_axis(range(1, len(geometries) + 1))
        return Polygons(setting, source, geometries, attributes, features.crs)._with(
            geometry.polygonal(geometries)
        )
