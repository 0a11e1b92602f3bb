from collections.abc import Sequence

from numpy import ndarray

class Workspace:
    def __init__(
        self, sizes: Sequence[int], activation: int, softmax: bool, rows: int, itemsize: int
    ) -> None: ...

def outputs(net: Workspace, w: ndarray, X: ndarray, out: ndarray) -> None: ...
def slopes(net: Workspace, w: ndarray, X: ndarray, out: ndarray) -> None: ...
def loss(
    net: Workspace,
    w: ndarray,
    X: ndarray,
    Y: ndarray,
    weights: ndarray,
    order: ndarray,
    gradient: ndarray,
) -> float: ...
def epoch(
    net: Workspace,
    w: ndarray,
    X: ndarray,
    Y: ndarray,
    weights: ndarray,
    order: ndarray,
    memory: ndarray,
    batch: int,
    rate: float,
    alpha: float,
    momentum: float,
    adam: bool,
    steps: float,
) -> float: ...
