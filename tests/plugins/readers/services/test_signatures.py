"""Each service's files reach its reader, and no others do."""

import gzip
import re
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import nnkit
from nnkit import host
from nnkit.host.reading import choose_reader
from nnkit.tables import Table
from nnkit.testing import check_reader


def reader_of(name):
    return re.match("[a-z]+", name)[0]


def test_every_reader_has_a_sample_and_conforms(samples):
    signed = {plugin.name for plugin in host.plugins("reader") if plugin.signature}
    assert set(map(reader_of, samples)) == signed
    for name in samples:
        check_reader(reader_of(name), name)


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("cp1252", "\n"), ("utf-16", "\r")]
)
def test_any_name_encoding_or_line_end(samples, encoding, ending):
    for name, text in samples.items():
        Path("any.dat.gz").write_bytes(gzip.compress(text.replace("\n", ending).encode(encoding)))
        assert choose_reader("any.dat.gz").name == reader_of(name)
        assert nnkit.read("any.dat.gz").equals(nnkit.read(name))


@pytest.mark.parametrize(
    "text",
    [
        '"STATION","DATE","PRCP","PRCP_ATTRIBUTES"\n"XXC00000001","2020-02","5.3",",,7"\n',
        '"STATION","DATE","PRCP","PRCP_ATTRIBUTES"\n"72000099999","2020-02-01","0.1","G"\n',
        "station,date,TMAX\nParis,2020-02-01,24\n",
        "YYYY,MM,DD,hh,rain\n2020,1,1,0,3\n",
        "station,valid,count\nA,true,1\n",
        "id,report\n1,KAAA 292353Z 24012KT 10SM 02/01 A2992\n",
        "STN,lon,lat\n901,4.9,52.6\n",
        "STAID,STANAME,CN,LAT,LON,HGHT\n1,ONE,XX,+46:57:00,+007:45:00,600\n",
    ],
)
def test_look_alikes_stay_plain_tables(text):
    Path("other.csv").write_text(text)
    assert choose_reader("other.csv").name == "csv"


def test_a_plain_table_imports_no_service():
    Path("plain.csv").write_text("a,b\n1,2\n")
    script = "import sys, nnkit; nnkit.read('plain.csv'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert re.findall(r"readers\.services\.(\S+)", loaded) == ["signatures"]


def test_the_csv_reader_gives_the_numbers_as_written():
    assert nnkit.read("ghcn-day.csv", "csv")["TMAX"].tolist() == [246, -18, 611]


@pytest.mark.parametrize("name", ["asos.csv", "dwd.txt", "eccc.csv", "epa.csv", "ghcn-day.csv"])
def test_columns_may_be_reordered_and_respelt(name):
    written, expected = nnkit.read(name, "csv"), nnkit.read(name)
    respelt = written.rename(columns=lambda name: name.swapcase().replace("_", " "))
    respelt.iloc[:, ::-1].to_csv("saved.csv", sep=";", index=False)
    found = Table.of(nnkit.read("saved.csv"))
    for column, units in expected.attrs["units"].items():
        assert_array_equal(found.numbers(found.find(column)), expected[column])
        assert found.units_of(found.find(column)) == units
