"""How each service's files begin. Every file is tried on these, so nothing is imported here."""

#: Between cells, however a spreadsheet has saved them again.
_ = r'[ "]*+[,;\t|][ "]*+'
#: Up to the first cell of a line near the top.
_LINE = r'\A(?:.*+\n){0,600}?[ \t#"]*+'
_GHCN_ID = r"[A-Z]{2}[A-Z0-9][A-Za-z0-9_-]{8}"

GHCN_DLY = rf"\A\s*+{_GHCN_ID}\d{{6}}[A-Z][A-Z0-9]{{3}}[ \d-]{{4}}\d"
GHCN_STATIONS = rf"\A\s*+{_GHCN_ID} [ \d-]{{3}}\.\d{{4}} [ \d-]{{4}}\.\d{{4}} [ \d-]{{4}}\.\d"
_ELEMENT = "(?:PRCP|SNOW|SNWD|TMAX|TMIN|TAVG|AWND)"
GHCN_BY_ELEMENT = (
    rf"{_LINE}{_GHCN_ID}{_}\d{{4}}-?\d\d-?\d\d{_}[A-Z][A-Z0-9]{{3}}{_}-?\d++"
    rf"(?:{_}[A-Za-z0-9]?){{3}}"
)
#: Not the summaries of months or years, whose dates have no day, nor GSOD, whose ids are numbers.
GHCN_BY_DAY = (
    rf"{_LINE}(?i:STATION{_}(?=.*\bDATE\b))"
    rf'(?:(?=(?i:.*\b{_ELEMENT}_ATTRIBUTES)).*+\n[\s,;"]*+[A-Z][\w-]*+'
    rf'|(?=(?i:.*\b{_ELEMENT}\b)).*+\n[\s,;"]*+{_GHCN_ID})'
    rf"{_}.*(?:\b\d{{1,4}}[-/. ]\w{{1,9}}[-/. ]\d|\b(?:1[89]|20)\d{{6}}\b)"
)
GHCN = "|".join([GHCN_DLY, GHCN_STATIONS, GHCN_BY_ELEMENT, GHCN_BY_DAY])

ECAD = rf"{_LINE}(?i:(?:STAID{_}(?:SOUID{_})?|SOUID{_})DATE{_}\w\w{_}Q_\w\w\b)"
KNMI = rf"{_LINE}(?i:STN{_}YYYYMMDD{_}\w)"
DWD = rf"{_LINE}(?i:STATIONS_ID{_}MESS_DATUM)"
NDBC_REPORTS = rf"{_LINE}(?:STN +LAT +LON +)?YY(?:YY)? +MM +DD +hh"
NDBC_STATIONS = rf"{_LINE}STATION_ID *\| *OWNER *\| *TTYPE"
NDBC = f"{NDBC_REPORTS}|{NDBC_STATIONS}"
METAR = (
    rf"{_LINE}(?:\d{{12}} +|\d{{4}}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d\S* +)?(?:(?:METAR|SPECI|COR) +)*"
    r"[A-Z][A-Z0-9]{3} +\d{6}Z +(?:(?:AUTO|COR|CC[A-Z]) +)?(?:[\dVRB/]{5,6}(?:G\d+)?(?:KT|MPS))"
    r"[^,;\t\n]*+(?:\n|\Z)"
)
MESONET = r"\A\s*+101\b.*+\n *\d+ +\d{4}(?: +\d\d?){5}\s+STID +STNM +TIME\b"
ASOS = rf"{_LINE}station{_}valid{_}.*\b(?:tmp[fc]|dwp[fc]|relh|sknt|drct|p01[im]|alti|mslp|vsby)\b"
ECCC = (
    rf"{_LINE}(?:x{_}y{_}(?=.*\bLOCAL_DATE\b).*\bCLIMATE_IDENTIFIER\b"
    rf"|Longitude \(x\){_}.*Climate ID)"
)
EPA = rf"{_LINE}Date{_}(?:Source{_})?Site ID{_}POC{_}"
INMET = r'\A[\s"]*+REGI\S{0,2}O:.*+\n(?:.*+\n){0,8}?"?LATITUDE:'
UNIDATA = rf'{_LINE}(?:time|date){_}.*\w\[unit="'
