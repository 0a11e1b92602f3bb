"""How each service's files begin. Every file is tried on these, so nothing is imported here."""

#: Between cells, however a spreadsheet has saved them again.
_ = r'[ "]*+[,;\t|][ "]*+'
#: Up to a line near the top.
_LINE = r"\A(?:.*+\n){0,400}?"
_FIRST_CELL = rf'{_LINE}[ \t#"]*+'
_GHCN_ID = r"[A-Z]{2}[A-Z0-9][A-Za-z0-9_-]{8}"
_ELEMENT = "(?:PRCP|SNOW|SNWD|TMAX|TMIN|TAVG|AWND)"


def names(*cells: str) -> str:
    """Looks ahead for a line with all these cells, in any order and case. `_` may be a space."""
    forms = (cell.replace("_", "[_ ]") for cell in cells)
    each = (
        rf'(?=(?:[^,;\t|\n]*+[,;\t|])*?[ #"]*+(?:{form})[ "]*+(?:[,;\t|\n]|\Z))' for form in forms
    )
    return f'(?![ "]*+[-\\d])(?i:{"".join(each)})'


GHCN_DLY = rf"\A\s*+{_GHCN_ID}\d{{6}}[A-Z][A-Z0-9]{{3}}[ \d-]{{4}}\d"
GHCN_STATIONS = rf"\A\s*+{_GHCN_ID} [ \d-]{{3}}\.\d{{4}} [ \d-]{{4}}\.\d{{4}} [ \d-]{{4}}\.\d"
GHCN_ROW = rf"{_FIRST_CELL}{_GHCN_ID}{_}"
GHCN_BY_ELEMENT = (
    rf"{GHCN_ROW}\d[\d./-]{{4,9}}{_}[A-Z][A-Z0-9]{{3}}{_}-?\d[\d.eE+]*+(?:{_}\w?){{3}}"
)
#: Not the summaries of months or years, whose dates have no day, nor GSOD, whose ids are numbers.
GHCN_BY_DAY = (
    rf"{_LINE}{names('STATION|STATION_?ID|ID', 'DATE|DAY|TIME', _ELEMENT)}"
    rf"(?!.*+\n[^,;\t\n]*+{_}\d{{4}}{_}|.*+\n.*?{_}\d{{4}}-\d\d{_})"
    rf"(?:(?:.*+\n){{1,3}}?.*?\b(?=[A-Z]{{2}}\w{{1,3}}\d{{3}}){_GHCN_ID}\b"
    rf'|{names(f"{_ELEMENT}_ATTRIBUTES")}.*+\n"?[A-Z]{{2}})'
)
GHCN = "|".join([GHCN_DLY, GHCN_STATIONS, GHCN_BY_ELEMENT, GHCN_BY_DAY])

ECAD_NAMES = names("STAID|SOUID", "DATE", "Q_[A-Z]{2}")
ECAD = _LINE + ECAD_NAMES
KNMI_NAMES = names("STN", "YYYYMMDD")
KNMI = _LINE + KNMI_NAMES
DWD = _LINE + names("STATIONS_ID", "MESS_DATUM(?:_BEGINN)?")
NDBC_NAMES = r'[ \t#"]*+(?:STN~LAT~LON~)?YY(?:YY)?~MM~DD~hh'.replace("~", '[ ,;\t"]++')
NDBC_STATIONS = rf"{_FIRST_CELL}STATION_ID *\| *OWNER *\| *TTYPE"
#: Other tables begin with these parts of a date too, so it takes one of NDBC's columns, or spaces.
_NDBC_OWN = r"(?=.*?\b(?:WDIR|WSPD|WVHT|[AWO]TMP)\b|[^,;\t\n]*+\n)"
NDBC = f"{_LINE}(?={NDBC_NAMES}){_NDBC_OWN}|{NDBC_STATIONS}"
METAR = (
    rf"{_FIRST_CELL}(?:\d{{12}} +|\d{{4}}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d\S* +)?"
    r"(?:(?:METAR|SPECI|COR) +)*+[A-Z][A-Z0-9]{3} +\d{6}Z +(?:(?:AUTO|COR|CC[A-Z]) +)?"
    r"[\dVRB/]{5,6}(?:G\d+)?(?:KT|MPS)[^,;\t\n]*+(?:\n|\Z)"
)
MESONET_NAMES = r" *+STID +STNM +TIME\b"
MESONET = rf"{_LINE} *+\d+ +\d{{4}}(?: +\d\d?){{5}}\s*?\n{MESONET_NAMES}"
ASOS = _LINE + names("station", "valid", "tmp[fc]|dwp[fc]|relh|sknt|drct|p01[im]|alti|mslp|vsby")
ECCC = _LINE + names("CLIMATE_ID(?:ENTIFIER)?", r"LOCAL_DATE|Date/Time(?: \(\w+\))?")
EPA = _LINE + names("POC", "Site_ID", "Date")
INMET = rf"{_LINE}(?i:(?=.{{0,99}}?REGI\S{{0,2}}O:)(?:.*+\n){{1,8}}?.{{0,99}}?LATITUDE:)"
UNIDATA = rf'{_LINE}(?i:(?![ "]*+\d).*?\w\[unit=")'
