"""What a column's name says: its usual role, and its units."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from nnkit.tables.units import multiple_of, standard

#: Each role's names, the likeliest first, as `plain` spells them.
USUAL_NAMES = {
    "lon": "lon longitude long lng longitud geolaenge laenge lange laengengrad langengrad "
    "stationlongitude sitelongitude decimallongitude geogrlaenge elon lengtegraad kinhdo",
    "lat": "lat latitude latitud geobreite breite breitengrad stationlatitude sitelatitude "
    "decimallatitude geogrbreite nlat breedtegraad vido",
    "x": "x easting east xcoord xcoordinate utmx",
    "y": "y northing north ycoord ycoordinate utmy",
    "elevation": "elevation altitude elev alt alti altitud stationelevation stationheight "
    "stationshoehe stationshohe hoehe hohe height z orography orog topography topo terrain dem "
    "siteelevation hght hoogte docao caodo",
    "station": "station stationid stationsid stationcode stationnumber stationno numersta "
    "numposte climateidentifier climateid staid wmostationid wmoid wmo stid stn icao icaoid site "
    "siteid aqssiteid matram codigo id code stationname poste estacion estacao tram tentram name",
    "name": "stationname stationsname staname sitename name nom nomusuel tentram",
    "time": "datetime timestamp validtime obstime observationtime utcdate date messdatum "
    "messdatumbeginn datum fecha aaaammjjhh aaaammjj yyyymmdd localdate datelocal "
    "time zeit yearmonth",
    "clock": "time zeit uhrzeit heure hora",
    "year": "year yr yyyy jahr annee ano năm",
    "month": "month mon mo monat mois mes thang",
    "day": "day dy tag jour dia ngay",
    "hour": "hour hr hh stunde giờ",
    "minute": "minute phut",
    "start": "start begin from startdate begindate datestart datebegin validfrom fromdate datefrom "
    "starttime since opened vondatum von beginn debut datedebut desde tungay",
    "end": "end stop to enddate dateend validto validuntil todate dateto endtime until closed "
    "bisdatum bis ende fin datefin hasta denngay",
    "instrument": "poc monitor monitorid",
    "parameter": "parameter parametername variable variablename element datatype measurand "
    "pollutant characteristicname parametre parametro messgroesse thongso yeuto",
    "value": "value datavalue val wert messwert valeur valor result resultmeasurevalue giatri",
    "units": "unit units unitofmeasure unitsofmeasure uom einheit unite unidad donvi",
}
STROKED = str.maketrans("đĐ", "dD")
#: The units that may end a name, as in "temp_c".
ENDINGS = (
    "c degc celsius gradc f degf fahrenheit k kelvin hpa mb mbar pa kt kts kn knot knots mps kmh "
    "kph mph m meters metres masl km cm mm ft feet in inch inches deg degrees pct percent"
)
UNITS = {ending: standard(ending) for ending in ENDINGS.split()} | {"ms": "m s-1", "dd": "degree"}
#: Endings that are units only after these words: "latency_ms" is no speed, nor "pm10_in" inches.
CONTEXTS = {
    "ms": r"wind|speed|spd|gust|vel|vitesse|vent|current|\b(ws|ff|fx|[uvw])\d*\b",
    "in": r"rain|pre?ci?p|ppt|snow|swe|depth|height|elev|alt|level|evap|\bet\b",
    "dd": r"l[oa][nt]|dir|wind$",
}
#: What tells units in brackets from a remark, such as "(min)" or "(day)", that UDUNITS also knows.
SPELT_OUT = re.compile(
    r"/|[a-z](\^|\*\*)?-\d|^0[.,]|^tenth|^hundredth|^(pp[mb]|in ?hg|mm ?hg|kpa)$|metres?$|meters?$",
    re.I,
)
WORD = re.compile(r"[^\W_]+")
IDENTIFIER = re.compile(r"(.*[_ -])?(id|station|code|wmo)", re.I)


def usual_for(role: str, names: Iterable[str]) -> list[str]:
    """Those of the names that usually play this role, such as "lon", the likeliest first."""
    # A usual name with accents needs them: in Vietnamese, "giờ" is the hour and "gió" the wind.
    spelt = {key: name for name in reversed(list(names)) for key in (plain(name), name.lower())}
    return [spelt[usual] for usual in USUAL_NAMES[role].split() if usual in spelt]


def recognise(names: Iterable[str], role: str) -> str | None:
    """The likeliest of `usual_for`."""
    return next(iter(usual_for(role, names)), None)


def is_identifier(name: str) -> bool:
    """Whether a column of this name holds ids, among which `NA` is a name and not a gap."""
    return bool(IDENTIFIER.fullmatch(name))


def abbreviates(given: str, name: str) -> bool:
    """Whether `given` is the name, but for case, accents, punctuation and perhaps its units."""
    (given_words, given_units), (words, units) = _split(given), _split(name)
    same_units = not given_units or UNITS.get(given_units, given_units) == UNITS.get(units, units)
    return "".join(given_words) == "".join(words) and same_units


def plain(name: str) -> str:
    """A name without case, accents, punctuation or units: "Elevation (m)" is "elevation"."""
    return "".join(words(name))


def words(name: str) -> list[str]:
    """A name's words, without case, accents or units."""
    return list(_split(name)[0])


def units_in(name: str) -> str | None:
    """The units that a header states, as in "temp_c" or "Wind [m/s]"."""
    found, ending = _split(name)
    if (written := bracketed_in(name)) and SPELT_OUT.search(written):
        factor, unit = multiple_of(written)
        if known := standard(unit):
            return known if factor == 1 else f"{factor:g} {known}"
    if ending in CONTEXTS and not (written and ending != "ms"):
        return UNITS[ending] if re.search(CONTEXTS[ending], " ".join(found)) else None
    return UNITS.get(ending)


def bracketed_in(name: str) -> str | None:
    """What a header has in brackets at its end."""
    found = re.search(r"(?<=.)[(\[]([^()\[\]]*)[)\]]\s*$", name)
    return found[1].strip() if found else None


def unaccented(text: str) -> str:
    """The text without its combining marks."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).translate(STROKED)


@lru_cache(maxsize=4096)
def _split(name: str) -> tuple[list[str], str]:
    text = unaccented(str(name)).lower().replace("%", " pct").replace("/", "").strip()
    if bracketed := re.fullmatch(r"(.+?)[(\[](.*)[)\]]", text):
        return WORD.findall(bracketed[1]), "".join(WORD.findall(bracketed[2]))
    found = WORD.findall(text)
    units = found.pop() if len(found) > 1 and found[-1] in (*UNITS, "utc", "gmt") else ""
    return found, units
