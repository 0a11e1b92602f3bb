"""Each map of one variable."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from matplotlib.axes import Axes

from nnkit.contracts.gridded import Header, Layer, MapStyle, Summary, VariableSummary
from nnkit.errors import require
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array
from nnkit.tables import time_text
from nnkit_plugins.writers._maps import geography
from nnkit_plugins.writers._maps.labels import INK, as_numbers, shortened, write_labels
from nnkit_plugins.writers._maps.margins import UNIT_SIGNS
from nnkit_plugins.writers._maps.marks import DRAWN_STATIONS, draw_arrows, draw_stations
from nnkit_plugins.writers._maps.record import PeriodRecord
from nnkit_plugins.writers._maps.scales import ColourScale, check_colours
from nnkit_plugins.writers._maps.sheet import MapSheet, dot_size

Panel = Callable[[Axes], None]
FEW_AREAS = 40  # up to which their values are written on the map
SHOWN_MEMBERS = 4
CHANCES = np.array([0, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 100.0])
#: They stop short of dark, under which coasts and stations would not show.
CHANCE_COLOURS = ["#fff8f0", "#fbc4b4", "#f27aa8", "#b548b0"]


def check_maps(header: Header) -> None:
    """Refuse what cannot be drawn."""
    for style in header.maps.styles.values():
        check_colours(style.colours)
    if header.maps.coasts:
        require(geography.PACKAGE, "geo")


@dataclass(frozen=True)
class Maps:
    """Unless they are of the whole period, they are at the time that the summary holds."""

    sheet: MapSheet
    summary: Summary
    variable: VariableSummary
    record: PeriodRecord

    def panels(self, kind: str) -> list[Panel]:
        """Those of one of the kinds that the `maps` setting names."""
        if kind == "exceedance":
            return [partial(self.draw_chance, layer) for layer in self._parts("exceedance")]
        if kind == "members":
            return [partial(self.draw_member, layer) for layer in self._members]
        if kind in ("total", "mean", "period"):
            summed = kind == "total" or (kind == "period" and self.style.accumulates)
            return [partial(self.draw_period, summed)]
        return [self.draw_error if kind == "error" else self.draw_field]

    @property
    def style(self) -> MapStyle:
        return self.sheet.header.maps.styles[self.variable.shaded.name]

    @property
    def units(self) -> str:
        return self.variable.shaded.attributes.get("units", "")

    @property
    def error(self) -> Layer:
        """The standard error of what is shaded, or else of the first component."""
        name = self.variable.shaded.attributes.get("ancillary_variables", "").partition(" ")[0]
        own = (layer for layer in self.sheet.header.layers if layer.name == name)
        return next(own, self.variable.errors[0])

    def scale(self, values: Array, style: MapStyle | None = None) -> ColourScale:
        return ColourScale.of(style or self.style, values, self.variable.values[:, 0])

    def draw_field(self, axes: Axes) -> None:
        """The variable, with the stations that reported then."""
        variable, snapshot = self.variable, self.summary.snapshot
        field, is_wind = snapshot[variable.shaded.name], len(variable.components) > 1
        scale = self.scale(field)
        self._draw(
            axes,
            field,
            scale,
            self.units,
            f"{'wind' if is_wind else variable.shaded.column}{self._when}",
        )
        if is_wind:
            draw_arrows(axes, self.sheet, *(snapshot[layer.name] for layer in variable.components))
        else:
            self.sheet.isolines(axes, field, scale)
        draw_stations(axes, self.sheet, self.variable, self.summary.drawn, labelled=True)

    def draw_error(self, axes: Axes) -> None:
        field, title = self.summary.snapshot[self.error.name], self.error.attributes["long_name"]
        self._draw(
            axes, field, ColourScale.plain(field, "Purples", 12), self.units, title + self._when
        )
        draw_stations(axes, self.sheet, self.variable, self.summary.drawn)

    def draw_period(self, summed: bool, axes: Axes) -> None:
        layer, times = self.variable.shaded, self.sheet.header.times
        field = self.record.total(layer.name) if summed else self.record.mean(layer.name)
        title = f"{layer.column}, {'total' if summed else 'mean'}"
        if times is not None:
            first, last = time_text(times)[[0, -1]]
            count = self.record.counts[layer.name]
            missing = f" of the {len(times):,}" if count < len(times) else ""
            title += f" of {count:,}{missing} times\n{first} to {last}"
        # Beside a map of one time, fixed levels are that map's, and would not suit a total.
        kinds = self.sheet.header.maps.kinds
        style = (
            replace(self.style, levels=[]) if summed and (not kinds or "value" in kinds) else None
        )
        self._draw(axes, field, self.scale(field, style), self.units, title)

    def draw_chance(self, layer: Layer, axes: Axes) -> None:
        scale = ColourScale.between(CHANCES, CHANCE_COLOURS)
        units = UNIT_SIGNS.get(self.units, self.units)
        threshold = f"{layer.position['threshold']:g} {units}".strip()
        title = f"chance of {self.variable.shaded.column} over {threshold}{self._when}"
        self._draw(axes, 100 * self.summary.snapshot[layer.name], scale, "%", title)
        draw_stations(axes, self.sheet, self.variable, self.summary.drawn)

    def draw_member(self, layer: Layer, axes: Axes) -> None:
        scale = self.scale(np.array([self.summary.snapshot[one.name] for one in self._members]))
        title = f"{self.variable.shaded.column}, member {layer.position['realization']:g}"
        self._draw(axes, self.summary.snapshot[layer.name], scale, self.units, title + self._when)

    def draw_residuals(self, axes: Axes) -> None:
        """Each station's mean cross-validated residual."""
        stations = self.variable.by_station().dropna(subset="residual")
        stations = stations.iloc[evenly(len(stations), DRAWN_STATIONS)][::-1]  # the worst on top
        limit = stations["residual"].abs().quantile(0.98) or 1
        scale = replace(ColourScale.plain(np.array([-limit, limit]), "RdBu_r", 14), extend="both")
        axes.scatter(
            *self.sheet.placed(stations),
            c=scale.colours[scale.bands(stations["residual"].to_numpy())],
            s=5 * dot_size(len(stations)),
            edgecolors=INK,
            linewidths=0.3 if len(stations) < 1000 else 0,
            zorder=6,
        )
        self.sheet.outline_areas(axes)
        self.sheet.frame(axes, scale, self.units, "report minus prediction")

    @cached_property
    def _when(self) -> str:
        times = self.sheet.header.times
        return "" if times is None else f", {time_text(times)[self.summary.drawn]}"

    @property
    def _members(self) -> list[Layer]:
        return self._parts("members")[:SHOWN_MEMBERS]

    def _parts(self, suffix: str) -> list[Layer]:
        start = f"{self.variable.shaded.column}_{suffix}"
        return [
            one for one in self.sheet.header.layers if one.part_of and one.column.startswith(start)
        ]

    def _draw(self, axes: Axes, field: Array, scale: ColourScale, units: str, title: str) -> None:
        sheet, header = self.sheet, self.sheet.header
        sheet.shade(axes, field, scale)
        sheet.frame(axes, scale, units, title)
        if header.areas and header.points is not None and len(field) <= FEW_AREAS:
            order = np.argsort(-header.fixed["area_size"].values, kind="stable")
            names = header.points["area"].to_numpy()[order]
            texts = [
                f"{shortened(n)}\n{v}" for n, v in zip(names, as_numbers(field[order]), strict=True)
            ]
            places = np.column_stack([header.x, header.y])[order]
            write_labels(axes, places, texts, sheet.points_per_unit(axes), raised=False)
