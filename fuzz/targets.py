"""The parsers to fuzz. Each takes bytes, and may only succeed or raise `nnkit.InputError`."""

import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import nnkit
from nnkit import host
from nnkit.experiment.config import loading
from nnkit.gridding import GridSettings
from nnkit.gridding.inputs.opening import open_inputs
from nnkit.gridding.inputs.polygons import open_polygons
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.station_list import look_up
from nnkit.gridding.stations.time.steps import Step
from nnkit.host.archive import DOCUMENT
from nnkit.host.recognition import as_ascii
from nnkit.tables import Table, cf_times
from nnkit.tables.clock import row_times
from nnkit.tables.roles import Roles
from nnkit.tables.times.zones import users_zone

FOLDER = tempfile.TemporaryDirectory(prefix="nnkit-fuzz-")
SAMPLES = Path(__file__).parents[1] / "tests/plugins/readers/services/samples"
OPTIONS = [
    *(("header", True), ("header", False), ("comments", False), ("skip", 2), ("decimal", ",")),
    *(("separator", " "), ("columns", ["id", "lon"]), ("missing", [-9, "x"]), ("text", ["v"])),
]


class Target(NamedTuple):
    run: Callable[[bytes], object]
    #: Synthetic inputs that it accepts, from which the fuzzer starts.
    seeds: list[str]


def saved(data: bytes) -> Path:
    (path := Path(FOLDER.name, "input")).write_bytes(data)
    return path


def lines(data: bytes) -> list[str]:
    return data.decode(errors="replace").split("\n")


def read(reader: str, data: bytes, **options: object) -> None:
    """Without `nnkit.read`, which would turn any crash into an `InputError`."""
    plugin = host.find(reader, "reader").cls
    plugin.recognises(data)
    assert not Table.of(plugin(**options).read(saved(data))).repeated


def read_with_options(data: bytes) -> None:
    """The first byte chooses one of the options, or none."""
    read("csv", data[1:], **dict(OPTIONS[sum(data[:1]) % 16 :][:1]))


def times(data: bytes) -> None:
    """A line of options and one of names, and then rows. Bars part the cells."""
    options, *rows = (line.split("|") for line in lines(data))
    frame = pd.DataFrame(rows[1:]).rename(columns=dict(enumerate(rows[0] if rows else [])))
    given = dict(zip(("time_format", "time_zone"), options, strict=False))
    table = Table(Table.of(frame).frame, **{name: text or None for name, text in given.items()})
    if len(table) and (names := Roles(table).time):
        assert len(row_times(table, names)) == len(table)


def steps(data: bytes) -> None:
    name, zone, start = (*lines(data), "", "")[:3]
    step = Step.of(name, users_zone(zone), start or None)
    moments = pd.date_range("2024-03-30", "2024-10-28", periods=40)
    starts, ends = step.bounds(step.periods(moments))
    assert ((starts <= moments) & (moments < ends)).all()


def cells(data: bytes) -> None:
    table = Table.of({"value": lines(data)})
    for parse in table.coordinates, table.readings, table.numbers:
        parse("value")


def cf_units(data: bytes) -> None:
    units, calendar = (*lines(data), "standard")[:2]
    cf_times(pd.Series([0.0, 1.5]).to_numpy(), {"units": units, "calendar": calendar})


def model(data: bytes) -> None:
    """A saved model's arrays, under this document."""
    with zipfile.ZipFile(saved_model()) as good, zipfile.ZipFile(path := saved(b""), "w") as other:
        for name in good.namelist():
            other.writestr(name, data if name == DOCUMENT else good.read(name))
    with suppress(nnkit.PluginError):  # it names a model that is not installed
        nnkit.load(path)


@cache
def saved_model() -> Path:
    fitted = nnkit.create("knn", n_neighbors=1).fit([[0], [1]], [0, 1])
    nnkit.save(fitted, path := Path(FOLDER.name, "model.nnkit"))
    return path


def config(data: bytes) -> None:
    loading.load(saved(data), {"models.0.parameters.k": 1, "split.folds": 3})


def service(name: str) -> Target:
    """A weather service's signature and reader, from the samples of its tests."""

    def run(data: bytes) -> None:
        host.find(name, "reader").signs(as_ascii(data))
        read(name, data)

    return Target(run, [path.read_text("utf-8") for path in sorted(SAMPLES.glob(f"{name}*"))])


def layouts(data: bytes) -> None:
    """Two tables, parted by a form feed: the reports, and perhaps a list of stations."""
    reports, _, listed = data.partition(b"\f")
    given = {"file": saved(reports)}
    if listed:
        given["stations"] = Path(FOLDER.name, "stations")
        given["stations"].write_bytes(listed)
    with open_inputs(GridSettings(value="v", reader="csv"), given) as inputs:
        if inputs.station_list:
            look_up(inputs.reports, inputs.station_list, None, Findings())


TARGETS = {
    **{plugin.name: service(plugin.name) for plugin in host.plugins("reader") if plugin.signature},
    "points": Target(
        partial(read, "points"),
        ['{"features": [{"geometry": {"type": "Point", "coordinates": [8, 47]}, "id": 1}]}'],
    ),
    "polygons": Target(
        lambda data: open_polygons(saved(data), "areas", None).by_name(None),
        ['{"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 0]]], "id": "a"}'],
    ),
    "layouts": Target(
        layouts,
        [
            "date,A,B\n2005-01-01,1,T\n\fid,lon,lat,from,to\nA,1,2,,2004\nA,2,2,2005,\nB,3,4,,\n",
            "ID,A,B\nlon,1,2\nlat,3,4\n2020,5,6\n",
            "shape,parameter,value,unit\nPOINT (1 2),v,3,mm\nPOINT Z (2 3 4),w,4,K\n",
            "Station: A\nLat: 14°30' S, Lon: 48.2, Altitude: 9 ft\ndate,v\n2020-01-01,1\n",
        ],
    ),
    "csv": Target(
        read_with_options,
        [
            '?Title\n\nstation,lon,"t\n(C)"\n,deg,C\n#12,1.5,"2,5"\n# note\nB,2,NA\nTotal,3.5,2\n',
            "?sep=;\nid;v;w\n07;1.234;0,5\n1E5;850;<0,1\n\nSource: none\n",
            "?# x y z\n 1  2.5  a b\n 3       c\n",
            "?rain\n2\nx\ty\nv\n1\t2\n3\t4\n",
        ],
    ),
    "fixed-width": Target(
        partial(read, "fixed-width"), ["name      x n\n----- ----- -\nLe Puy  1.5 1\nNice\t  2\n"]
    ),
    "arff": Target(
        partial(read, "arff"),
        [
            "@relation r\n@attribute a {x,'y z'}\n@attribute b real\n@attribute d date "
            "\"yyyy-MM-dd'T'HH:mm Z\"\n@data\nx,1,'2024-01-31T06:00 +0100'\n{0 'y z',2 ?} % c\n"
        ],
    ),
    "libsvm": Target(partial(read, "libsvm"), ["# c\n+1 qid:1 0:0.5 7:-2e1\n-1 2:4\n2\n"]),
    "times": Target(
        times,
        [
            "|Europe/Paris\ntime\n2024-10-27 02:30\n27.10.24 2:30 AM\nJan 5th, 2024 18:00 UTC+2",
            "|\ndate|hour|minute|tz\n01/13/2024|24|0|CST\n01/14/2024|25|5|EST",
            "|\nyear|month|day|time\n98|Feb|3|0630\n2024|2|29|18:00 UTC",
            "%d%m%y %H%M %z|\ndate|time\n310124|0630 +0100",
            "hours since 2024-01-31|UTC+7\ntime\n1.5\n1706716800",
            "|\ndate\n45322.5\n2024.25\n2024013118",
        ],
    ),
    "steps": Target(steps, ["1D\nEurope/Paris\n09:00", "3h\nUTC+05:30", "3months", "10min"]),
    "cells": Target(cells, ["3°30'15\"W\nN46.5\n-3 30", "1.234,5\n<0,5\nmq", "1e3\n1 234.5\ninf"]),
    "cf-units": Target(cf_units, ["hours since 2024-1-31 6:00 +1", "months since 1960-1\n360_day"]),
    "model": Target(model, [zipfile.Path(saved_model(), DOCUMENT).read_text()]),
    "config": Target(
        config,
        [
            "data: &d {file: a.csv, target: y}\nsplit: random\nmodels:\n- knn\n"
            "- {model: mlp, sweep: {k: [1, 2e-3]}}\ngrid:\n  <<: {value: t}\n  region: [1,2,3,4]\n"
        ],
    ),
}


def check(name: str, data: bytes) -> None:
    """Run one target."""
    try:
        TARGETS[name].run(data)
    except nnkit.InputError as error:
        assert str(error)
