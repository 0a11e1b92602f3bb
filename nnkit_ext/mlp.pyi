from collections.abc import Sequence

from numpy import ndarray

class Workspace:
    def __init__(
        self,
        sizes: Sequence[int],
        activation: int,
        softmax: bool,
        rows: int,
        itemsize: int,
        columns: ndarray | None,
        starts: ndarray | None,
    ) -> None: ...

def outputs(net: Workspace, w: ndarray, X: ndarray, out: ndarray) -> None: ...
def slopes(net: Workspace, w: ndarray, X: ndarray, out: ndarray) -> None: ...
def loss(
    net: Workspace,
    w: ndarray,
    X: ndarray,
    Y: ndarray,
    weights: ndarray,
    rows: ndarray,
    gradient: ndarray,
) -> float: ...

class Epoch:
    def __init__(
        self,
        order: ndarray,
        losses: ndarray,
        batch: int,
        rate: float,
        penalty: float,
        momentum: float,
        adam: bool,
        steps: int,
    ) -> None: ...

def work(
    epoch: Epoch,
    net: Workspace,
    w: ndarray,
    X: ndarray,
    Y: ndarray,
    weights: ndarray,
    gradients: ndarray,
    memory: ndarray,
) -> None: ...
