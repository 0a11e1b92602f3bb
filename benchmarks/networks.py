"""The perceptron, ADALINE, MLP and recurrent fuzzy network: time per epoch, on synthetic data.

Each time is a whole `fit` of a fixed number of epochs, divided by that number. The errors are on
rows that training did not see.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np
from harness import Row, main, rmse

import nnkit

EPOCHS, TEST_ROWS, RULES = 10, 2000, 16
RATES = 0.01, 0.001  # Adam's default in nnkit, and in the peers


def table(rows: int, features: int, kind: str, seed: int) -> tuple[np.ndarray, ...]:
    """Training inputs and targets, then test ones. The inputs need no scaling."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows + TEST_ROWS, features))
    u, v = rng.standard_normal((2, features)) @ X.T / np.sqrt(features)
    y = (np.sin(2 * u) + u * v / 2 if kind == "curved" else u) + 0.1 * rng.standard_normal(len(X))
    y = (y > 0).astype(int) if kind == "classes" else y
    return X[:rows], y[:rows], X[rows:], y[rows:]


def held_out_rmse(data: Any, model: Any) -> float:
    return rmse(model.predict(data[2]), data[3])


def held_out_mistakes(data: Any, model: Any) -> float:
    return float(np.mean(model.predict(data[2]) != data[3]))


def ours(name: str, data: Any, epochs: int = EPOCHS, **settings: Any) -> Any:
    model = nnkit.create(name, max_iter=epochs, **settings).fit(*data[:2])
    assert model.n_iter_ == epochs
    return model


def scikit_learn(name: str, data: Any, **settings: Any) -> Any:
    from sklearn import linear_model, neural_network

    estimator = getattr(neural_network if name.startswith("MLP") else linear_model, name)
    with warnings.catch_warnings(action="ignore"):  # it says that max_iter was reached
        model = estimator(max_iter=EPOCHS, random_state=0, **settings).fit(*data[:2])
    assert model.n_iter_ == EPOCHS
    return model


class TorchMLP:
    def __init__(
        self,
        data: Any,
        hidden_layer_sizes: tuple[int, ...],
        batch_size: int,
        learning_rate_init: float,
    ) -> None:
        import torch

        torch.manual_seed(0)
        X, y = torch.tensor(data[0]), torch.tensor(data[1])[:, None]
        sizes = pairwise([X.shape[1], *hidden_layer_sizes, 1])
        layers = [part for pair in sizes for part in (torch.nn.Linear(*pair), torch.nn.ReLU(True))]
        self.network = torch.nn.Sequential(*layers[:-1]).double()
        optimizer = torch.optim.Adam(self.network.parameters(), lr=learning_rate_init, fused=True)
        for _ in range(EPOCHS):
            order = torch.randperm(len(X))
            for x, t in zip(X[order].split(batch_size), y[order].split(batch_size), strict=True):
                optimizer.zero_grad()
                torch.nn.functional.mse_loss(self.network(x), t).backward()
                optimizer.step()

    def predict(self, X: np.ndarray) -> np.ndarray:
        import torch

        return self.network(torch.tensor(X)).detach().numpy()


def plant(seed: int) -> tuple[np.ndarray, np.ndarray]:
    steps = nnkit.read(reader="plant").query("fold < 0")
    return steps[["u", "y"]].to_numpy(), steps["y_next"].to_numpy()


def torch_rfnn(data: Any) -> None:
    """One pass and one step on the exact gradient. Only the recurrence is inside the loop."""
    import torch

    X, y = (torch.tensor(array) for array in data)
    shape = X.shape[1], RULES
    start = torch.randn(shape), torch.ones(shape), torch.zeros(shape), torch.randn(RULES) / RULES
    centres, widths, feedback, consequents = leaves = [p.double().requires_grad_() for p in start]
    gain, memberships = feedback / widths, [torch.zeros(shape, dtype=torch.float64)]
    for offset in ((X[:, :, None] - centres) / widths).unbind():
        memberships.append(torch.exp(-torch.addcmul(offset, gain, memberships[-1]).square()))
    torch.nn.functional.mse_loss(torch.stack(memberships[1:]).prod(1) @ consequents, y).backward()
    torch.optim.SGD(leaves, lr=0.01).step()


def rows() -> Iterator[Row]:
    endless = {"n_iter_no_change": EPOCHS}
    for name, kind, peer, error in [
        ("perceptron", "classes", "Perceptron", held_out_mistakes),
        ("adaline", "linear", "SGDRegressor", held_out_rmse),
    ]:
        yield Row(
            f"{name}, 200,000 x 20, per epoch",
            partial(table, 200_000, 20, kind),
            partial(ours, name, **endless),
            {f"scikit-learn {peer}": partial(scikit_learn, peer, tol=None, penalty=None)},
            error,
            target=2,
            per=EPOCHS,
        )
    shapes = [((32,), 32, 8), ((64, 64), 200, 3), ((256, 256), 200, 2)]
    for (hidden, batch, target), rate in product(shapes, RATES):
        shape = {"hidden_layer_sizes": hidden, "batch_size": batch, "learning_rate_init": rate}
        yield Row(
            f"mlp {hidden}, batch {batch}, rate {rate}, 20,000 x 10, float64, per epoch",
            partial(table, 20_000, 10, "curved"),
            partial(ours, "mlp", **shape),
            {
                "scikit-learn": partial(scikit_learn, "MLPRegressor", **shape, **endless),
                "PyTorch": partial(TorchMLP, **shape),
            },
            held_out_rmse,
            target=target,
            per=EPOCHS,
        )
    yield Row(
        f"rfnn, {RULES} rules, 9,000 steps of the plant, one epoch",
        plant,
        partial(ours, "rfnn", epochs=1, solver="online", n_rules=RULES),
        {"PyTorch": torch_rfnn},
        target=100,
    )


if __name__ == "__main__":
    main(rows())
