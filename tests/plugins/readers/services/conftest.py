"""A small synthetic file in each service's layout."""

from pathlib import Path

import pytest


def record(element, *days, month="202002", station="XXC00000001"):
    """A .dly line from (value, three flags) for its first days."""
    cells = [f"{value:5}{flags}" for value, flags in days] + ["-9999   "] * (31 - len(days))
    return f"{station}{month}{element}{''.join(cells)}\n"


SAMPLES = {
    "ghcn.dly": record("TMAX", (246, "  7"), (-18, "  7"), (611, " X7"))
    + record("PRCP", (0, "T 7"), (-9999, "   "), (53, "  7")),
    "ghcn-day.csv": """\
"STATION","DATE","LATITUDE","LONGITUDE","ELEVATION","NAME","PRCP","PRCP_ATTRIBUTES","TMAX","TMAX_ATTRIBUTES"
"XXC00000001","2020-02-01","35.5","-97.5","350.0","ONE, XX","    0","T,,7,0700","  246",",,7"
"XXC00000001","2020-02-02","35.5","-97.5","350.0","ONE, XX",,,"  -18",",,7"
"XXC00000001","2020-02-03","35.5","-97.5","350.0","ONE, XX","   53",",,7","  611",",X,7"
""",
    "ghcn-year.csv": """\
XXC00000001,20200201,TMAX,246,,,7,
XXC00000001,20200201,PRCP,0,T,,7,0700
XXC00000001,20200202,TMAX,-18,,,7,
XXC00000001,20200203,PRCP,53,,,7,
XXC00000001,20200203,TMAX,611,,X,7,
""",
    "ghcn-list.txt": """\
XXC00000001  35.5000  -97.5000  350.0 OK FIRST PLACE                    GSN     70001
XXM00000002  -6.0497  124.9500 -999.9    SECOND
""",
    "ecad.txt": """\
Synthetic series, in the layout of a blended one

17-21 TG   : mean temperature in 0.1 &#176;C
This is the series of NOWHERE, ONE (STAID: 7).

 SOUID,    DATE,   TG, Q_TG
   100,20200101,  -99,    0
   100,20200102,  412,    1
   100,20200103,-9999,    9
""",
    "knmi.txt": """\
# STN      LON(east)   LAT(north)     ALT(m)  NAME
# 901:         4.979       52.644      -2.40  DE EERSTE
# 902          5.180       52.100       1.90  Tweede
#
# STN,YYYYMMDD,    H,   DD,   FF,    T,   RH,    P,    N
#
  901,20200501,   24,    0,   10,   -1,   -1,10132,    9
  902,20200501,   24,  360,   72,  127,  121,     ,    8
""",
    "dwd.txt": """\
STATIONS_ID;MESS_DATUM;QN_9;TT_TU;RF_TU;   D;eor
         44;2020063023;    3;  17.5;-999; 990;eor
         44;2020070100;    3;  -999;  81.0; 270;eor
""",
    "ndbc.txt": """\
#STN     LAT      LON  YYYY MM DD hh mm WDIR WSPD   PRES  WTMP
#text    deg      deg   yr mo day hr mn degT  m/s    hPa  degC
41900  30.859  -71.732 2020 06 09 05 00   99  5.0  999.0    MM
ABCD1  37.577  -73.445 2020 06 09 05 20  999 99.0 9999.0  21.9
""",
    "metar.txt": """\
2024/03/01 00:05
KAAA 292353Z 24012G20KT 1 1/2SM -RA OVC008 M02/M04 A2992 RMK AO2 SLP134 P0010 T10171039

2024/03/01 00:05
EBBB 010000Z VRB02MPS //// 12/07 Q1013 TEMPO 27030G45KT 0800
""",
    "mesonet.mdf": """\
  101 ! Synthetic
  2 2020 05 04 00 00 00
 STID  STNM  TIME   TAIR   TS60
 AAAA     1  1380   21.8   -998
 BBBB     2  1440   -999    9.5
""",
    "asos.csv": """\
#DEBUG: synthetic
station,valid,lon,lat,tmpf,p01i,alti
AAA,2020-05-23 01:54,-91.2,41.5,57.2,T,29.92
BBB,2020-05-23 01:54,-91.1,41.1,M,0.02,M
""",
    "eccc.csv": """\
x,y,CLIMATE_IDENTIFIER,LOCAL_DATE,TOTAL_RAIN,TOTAL_RAIN_FLAG,DIRECTION_MAX_GUST
-76.4,45.2,610A100,2020-07-01 00:00:00,0,T,27
-76.4,45.2,610A100,2020-07-02 00:00:00,31.5,A,
-76.4,45.2,610A100,2020-07-03 00:00:00,2.5,E,36
""",
    "epa.csv": """\
"Date","Source","Site ID","POC","Daily Mean PM2.5 Concentration","Units","Site Latitude","Site Longitude"
"01/02/2023","AQS","010000001","1","4.0","ug/m3 LC","41.5","-91.2"
"01/02/2023","AQS","010000001","3","5.0","ug/m3 LC","41.5","-91.2"
"01/02/2023","AQS","010000002","1","4.5","ug/m3 LC","41.1","-91.1"
"01/02/2023","AQS","010000002","3","4.5","ug/m3 LC","41.1","-91.1"
""",  # noqa: E501
    "inmet.csv": """\
REGIÃO:;XX
ESTAÇÃO:;LUGAR
CODIGO (WMO):;A900
LATITUDE:;-14,5
LONGITUDE:;-48,25
ALTITUDE:;800,5
DATA (YYYY-MM-DD);HORA (UTC);PRECIPITAÇÃO TOTAL, HORÁRIO (mm);
2018-01-01;00:00;,2;
2018-01-01;01:00;-9999;
""",
    "unidata.csv": """\
time,station,latitude[unit="degrees_north"],longitude[unit="degrees_east"],air_temperature[unit="Celsius"]
2020-01-15 23:50:00Z,A,48.6,10.5,9.9
2020-01-15 23:50:00Z,B,48.4,11.5,-99999
""",
}


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in SAMPLES.items():
        Path(name).write_text(text, encoding="utf-8")
    return SAMPLES
