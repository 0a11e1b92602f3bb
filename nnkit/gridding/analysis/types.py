"""What goes into an analysis, and what comes out."""

from dataclasses import dataclass

from nnkit.numerics.types import Array, Indices


@dataclass(frozen=True)
class Places:
    """Stations or targets. Every number is finite."""

    #: (places, 2) on a plane, in the user's units, or (places, 3) on the sphere, in km.
    positions: Array
    #: Metres. Targets have it only if the stations do; stations may have it alone.
    elevation: Array | None = None
    #: The x and y axes, if the places are cells of a planar grid.
    axes: tuple[Array, Array] | None = None
    #: With `axes`: the places are `model.predict_grid(axes).reshape(-1, outputs)[cells]`.
    cells: Indices | None = None

    def take(self, rows: Indices | slice) -> "Places":
        return Places(
            self.positions[rows], None if self.elevation is None else self.elevation[rows]
        )


@dataclass(frozen=True)
class Reports:
    """One variable at one time, from at least one station."""

    #: Which stations of the network reported, in rising order.
    stations: Indices
    #: (reports, components): two components, east and north, for wind, and otherwise one.
    values: Array


@dataclass(frozen=True)
class Analysis:
    """A field, and what cross-validation says of it. What cannot be estimated is NaN."""

    #: (targets, components).
    values: Array
    #: (targets, components): the standard deviation of a new observation about the value.
    errors: Array
    #: (reports, components): each report minus its prediction from the other stations.
    residuals: Array
    #: (reports, components): the standard error of that prediction.
    expected_errors: Array
    #: (reports,): 1 for a trusted report, less for a suspect, 0 for one left out.
    weights: Array
    #: The change of the first component for each metre of height.
    lapse_rate: float
    #: A few words on what was fitted, for the report.
    method: str
