"""From the settings' backgrounds and covariates to each variable's predictors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnkit.errors import InputError, Setting, blame
from nnkit.gridding.guidance.aim import Aim, Draft, Reference
from nnkit.gridding.guidance.choosing import Choice, backgrounds
from nnkit.gridding.guidance.columns import ColumnFinder
from nnkit.gridding.guidance.from_rasters import sampled
from nnkit.gridding.guidance.sampled import Sampled, Turned, turning
from nnkit.gridding.guidance.scales import check_scale, scaling
from nnkit.gridding.inputs.opening import GridInputs, Source
from nnkit.gridding.inputs.rasters import Raster
from nnkit.gridding.predictors import Predictor
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.space import Space
from nnkit.gridding.stations.observations import Observations
from nnkit.gridding.stations.rows import PlacedRows
from nnkit.gridding.stations.variables import one_each
from nnkit.gridding.targets.areas import Areas
from nnkit.gridding.targets.coverage import Coverage, Footprint
from nnkit.gridding.targets.shapes import Grid, Points
from nnkit.numerics.types import Array
from nnkit.tables import Table
from nnkit.tables.roles import DECLINED
from nnkit.tables.units import Conversion, in_metres

ALONG_AXES = 8  # the flag of GRIB's table 3.3


@dataclass(frozen=True)
class Guidance:
    """The predictors, checked against the reports. Each list has an item for each variable."""

    space: Space
    backgrounds: list[list[Draft]]
    grounds: list[Draft | None]
    covariates: list[Draft]
    points: Table | None

    @classmethod
    def of(
        cls, inputs: GridInputs, settings: GridSettings, placed: PlacedRows, observed: Observations
    ) -> Self:
        space, units = placed.space, settings.background_units
        columns = ColumnFinder(inputs, settings, placed)
        reference = [Reference(observed, space, one) for one in observed.histories]
        for setting, given in (
            ("background_units", units),
            ("background_terrain", inputs.background_terrain),
        ):
            if given and not inputs.background:
                raise InputError(
                    Setting(setting), " needs ", Setting("background"), setting=setting
                )
        stated = one_each(units, len(reference), "background_units")
        with blame("background"):
            choices = backgrounds(inputs.background, [one.variable for one in reference])
            first = [
                _background(choice, unit, one, columns) if choice else []
                for choice, unit, one in zip(choices, stated, reference, strict=True)
            ]
        with blame("background_terrain" if inputs.background_terrain else "background"):
            grounds = [choice and _ground(choice, reference[0], columns) for choice in choices]
        with blame("covariates"):
            others = [d for one in inputs.covariates for d in _covariates(one, reference, columns)]
        return cls(space, first, grounds, others, inputs.points.table if inputs.points else None)

    @property
    def footprint(self) -> Footprint | None:
        """Of all the backgrounds together, if there is one."""
        return self._covers if any(self.backgrounds) else None

    def _covers(self, x: Array, y: Array) -> np.ndarray:
        found = [drafts[0].covers(x, y, self.space) for drafts in self.backgrounds if drafts]
        return np.any(found, axis=0)

    def predictors(
        self, targets: Grid | Points | Areas, coverage: Coverage
    ) -> list[list[Predictor]]:
        if not (any(self.backgrounds) or self.covariates):
            return [[] for _ in self.backgrounds]
        own_times = isinstance(targets, Points) and targets.slices is not None
        x, y = self.space.coordinates(coverage.places.positions)
        degrees = targets.degrees if isinstance(targets, Grid) else None
        aim = Aim(x, y, self.space, self.points, coverage.filled, own_times, degrees)
        with blame("covariates"):
            covariates = [draft.aimed(aim) for draft in self.covariates]
        found = []
        for drafts, ground in zip(self.backgrounds, self.grounds, strict=True):
            with blame("background"):
                first = [draft.aimed(aim) for draft in drafts]
            with blame("background_terrain"):
                aimed = ground and ground.aimed(aim)
            for one in first:
                one.ground = (aimed.at_stations(0), aimed.at_targets(0)) if aimed else None
            found.append([*first, *covariates])
        return [list(each) for each in found]


def _background(
    choice: Choice, units: str | None, reference: Reference, columns: ColumnFinder
) -> list[Draft]:
    (source, names), variable = choice, reference.variable
    drafts: list[Draft] = []
    for component, name in enumerate(names):
        reference = replace(reference, component=component)
        if isinstance(source, str):
            table, column = columns.find(name)
            stated = units or table.units_of(column)
            scale = scaling(f"the column {column!r}", stated, variable)
            # A rate is added up only from a raster, whose times say over how long.
            conversion = Conversion() if scale.is_rate else scale.conversion
            drafts.append(replace(columns.tabulated(name, reference, True), conversion=conversion))
        else:
            raster = source.find(name)
            stated = units or raster.units
            drafts.append(
                sampled(raster, source.when, reference, scaling(raster.name, stated, variable))
            )
        if not (units and variable.units):
            made = drafts[-1]
            check_scale(
                made.name, stated, variable, *reference.pairs(made.at_stations, reference.steps())
            )
    if variable.kind.vector and not isinstance(source, str) and _along_axes(source.find(names[0])):
        return _turned(drafts, reference)
    return drafts


def _along_axes(wind: Raster) -> bool:
    """Whether a component follows the raster's own axes, and those are not east and north."""
    flags = wind.text("GRIB_resolutionAndComponentFlags")
    own = wind.text("standard_name") == "x_wind" or wind.text("GRIB_uvRelativeToGrid") == "1"
    own = own or (flags.isdigit() and bool(int(flags) & ALONG_AXES))
    return own and wind.mesh.on_earth and not wind.mesh.space.geographic


def _turned(drafts: list[Draft], reference: Reference) -> list[Draft]:
    along, across = drafts
    assert isinstance(along, Sampled) and isinstance(across, Sampled) and along.mesh
    shares = turning(along.mesh, *reference.places)
    return [
        Turned(
            name=part.name,
            is_background=True,
            timed=part.timed,
            parts=(along, across),
            component=component,
            station_shares=shares[component],
        )
        for component, part in enumerate(drafts)
    ]


def _ground(choice: Choice, reference: Reference, columns: ColumnFinder) -> Draft | None:
    """The user's, or else that in the background's file."""
    source, names = choice
    given = next(iter(columns.inputs.background_terrain), None)
    if given == DECLINED:
        return None
    if isinstance(given, str):
        table, column = columns.find(given)
        metres = Conversion(in_metres(table.units_of(column), f"the column {column!r}"))
        return replace(columns.tabulated(given, reference, False), conversion=metres, timed=False)
    if given:
        heights = given.heights()
    elif not isinstance(source, str) and source.ground not in (None, *names):
        heights = source.find(source.ground or "").as_heights()
    else:
        return None
    return sampled(replace(heights, bands=1), "none", reference, None)


def _covariates(source: Source, reference: list[Reference], columns: ColumnFinder) -> list[Draft]:
    if isinstance(source, str):
        gridded = [one for one in reference if columns.find(source)[1] in one.variable.columns]
        return [columns.tabulated(source, [*gridded, *reference][0], False)]
    if len(names := list(source.chosen or source.variables)) != 1 and not source.chosen:
        raise source.ambiguity(names)
    return [sampled(source.find(name), source.when, reference[0], None) for name in names]
