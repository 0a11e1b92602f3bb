"""Members of a synthetic field, beside the plain analysis and GSTools' conditioned fields."""

from functools import partial

import numpy as np
from harness import Row, main


def stations(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.random((2, 1000))
    waves = rng.normal(size=(200, 2)) * np.geomspace(3, 200, 200)[:, None]
    sizes = np.linalg.norm(waves, axis=1).clip(3) ** -0.5
    value = np.cos(np.column_stack([x, y]) @ waves.T + rng.uniform(0, 7, 200)) @ sizes
    return {"x": x, "y": y, "value": value + rng.normal(0, 0.1, 1000)}


def ours(table, members, side):
    import nnkit

    grid = {"region": (0, 1, 0, 1), "resolution": 1 / (side - 1)}
    return nnkit.grid(table, value="value", members=members, **grid)


def gstools_fields(table, members, side):
    """It keeps its kriging from one member to the next."""
    import gstools

    gstools.config.NUM_THREADS = 2
    places, model = (table["x"], table["y"]), gstools.Exponential(dim=2)
    kriging = gstools.krige.Ordinary(model, places, table["value"], fit_variogram=True)
    fields = gstools.CondSRF(kriging)
    fields.set_pos([np.linspace(0, 1, side)] * 2, "structured")
    return [fields(seed=seed).copy() for seed in range(members)]


def rows():
    yield Row(
        "50 members from 1,000 stations, on 500 x 500",
        stations,
        partial(ours, members=50, side=500),
        {"nnkit, no members": partial(ours, members=0, side=500)},
        target=0.2,
    )
    small = {"members": 5, "side": 100}  # GSTools would take over an hour on the other
    yield Row(
        "5 members from 1,000 stations, on 100 x 100",
        stations,
        partial(ours, **small),
        {"GSTools": partial(gstools_fields, **small)},
        target=10,
    )


if __name__ == "__main__":
    main(rows())
