"""Countries as results give them: ISO or sporting codes, English names, and flags."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, lru_cache

from django_countries import countries
from django_countries.ioc_data import IOC_TO_ISO

from players.profiles import COUNTRY_CODES
from rankings.files.faults import Option, ambiguous_value
from rankings.files.parsers.names import lookalike_key
from rankings.files.parsers.options import CountryCodes

# Codes of football, chess and past Games, and everyday names, that django-countries lacks.
_OTHER_SPELLINGS = {
    "GB": "UK ENG SCO WAL WLS NIR England Scotland Wales NorthernIreland GreatBritain Britain",
    "XK": "KOS KVX XKX Kosovo",
    "US": "UnitedStates",
    "CF": "CTA",
    "CI": "IvoryCoast",
    "CN": "PRChina",
    "CZ": "CzechRepublic",
    "FO": "FAI",
    "GG": "GCI",
    "GQ": "EQG",
    "IE": "RepublicOfIreland",
    "JE": "JCI",
    "KR": "Korea RepublicOfKorea",
    "LB": "LIB",
    "MC": "MNC",
    "MK": "Macedonia",
    "NL": "Holland TheNetherlands",
    "PF": "TAH Tahiti",
    "RO": "ROM",
    "SG": "SIN",
    "TR": "Turkey",
    "TT": "TRI",
    "TW": "ChineseTaipei",
    # Neutral athletes, refugee teams, and ways to write "none".
    "": "FID AIN ANA EOR IOA OAR ROC UNK Unknown None Null NaN",
}
_BY_SPELLING = {
    spelling.lower(): code for code, each in _OTHER_SPELLINGS.items() for spelling in each.split()
}
_FLAG_LETTERS = {ord("🇦") + letter: ord("A") + letter for letter in range(26)}


@cache
def _by_name() -> dict[str, str]:
    return {lookalike_key(name): code for code, name in countries} | _BY_SPELLING


def _readings(code: str) -> dict[CountryCodes, str]:
    iso = countries.alpha2(code) if len(code) == 3 and code.isalpha() else ""
    readings: dict[CountryCodes, str] = {"iso": iso, "ioc": IOC_TO_ISO.get(code, "")}
    return {system: country for system, country in readings.items() if country}


class Countries:
    """Reads one column. `column` gives all its texts, and is called only if one is ambiguous."""

    def __init__(self, codes: CountryCodes | None, column: Callable[[], Iterable[str]]) -> None:
        self._codes = codes
        self._column = column
        self.read = lru_cache(1024)(self._read)

    def _read(self, text: str) -> str | None:
        """The two-letter code, or None for a cell that says there is no country."""
        code = text.translate(_FLAG_LETTERS).upper()
        if code in COUNTRY_CODES:
            return code
        if code == "N/A" or not code.strip("-–—?"):
            return None
        readings = _readings(code)
        if len(set(readings.values())) > 1:
            return readings[self._codes or self._codes_that_are_meant(text, readings)]
        found = next(iter(readings.values()), None) or _by_name().get(lookalike_key(text))
        if found is None and not (found := countries.by_name(text)):
            raise ValueError(f"must be such as DE, GER or Germany, not {text[:60]!r}")
        return found or None

    def _codes_that_are_meant(self, text: str, readings: dict[CountryCodes, str]) -> CountryCodes:
        if len(self._codes_shown) == 1:
            return next(iter(self._codes_shown))
        meanings = {Option("country_codes", s): countries.name(c) for s, c in readings.items()}
        raise ambiguous_value(text, meanings, "country")

    @cached_property
    def _codes_shown(self) -> set[CountryCodes]:
        """By the column's codes that only one system has."""
        codes = {text.upper() for text in self._column() if len(text) == 3 and text.isascii()}
        return {system for each in map(_readings, codes) if len(each) == 1 for system in each}
