"""What the analysis is told besides the reports: a first guess, and covariates."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from nnkit.numerics.types import Array


@dataclass(kw_only=True, eq=False)
class Predictor(ABC):
    """One quantity, at the stations and the targets. It can be sent to a worker.

    A `step` numbers the observations' times. The arrays given may be shared: do not change them.
    """

    name: str
    #: Whether it is a first guess of the variable, in the variable's units.
    is_background: bool = False
    #: Whether it changes with time.
    timed: bool = False
    #: The terrain of the model that made it, in metres, at the sites and at the places.
    ground: tuple[Array, Array] | None = None

    @abstractmethod
    def at_stations(self, step: int) -> Array:
        """A value for each site of the network, and NaN in holes."""

    @abstractmethod
    def at_targets(self, step: int) -> Array:
        """A value for each place that is analysed, and NaN in holes."""
