"""Numbers and times in the forms that game engines send them, for the API, the queue and files.

Many engines have only floats, or write every value as a string. The fields are typed Any, as no
msgspec type takes all of those forms and keeps every digit; each `clean_` function gives one form.
"""

import re
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from seasons import clock
from seasons.calendar import FIRST_YEAR, LAST_YEAR
from seasons.options import check_number
from seasons.points import HIGHEST_SCORE, Number

_NUMERAL = re.compile(r"[+-]?[0-9]{1,400}(?:\.[0-9]{1,400})?(?:[eE][+-]?[0-9]{1,3})?")
# March 1973 in each unit, and then the year 5138. Less is a duration or a field that was never set.
_FIRST_SECOND, _FIRST_MILLISECOND, _END_OF_MILLISECONDS = 10**8, 10**11, 10**14

_AWARE_TIME = Annotated[datetime, Meta(tz=True)]


def _any_of(*schemas: dict[str, Any]) -> Meta:
    return Meta(extra_json_schema={"anyOf": list(schemas)})


_NUMERAL_SCHEMA = {"type": "string", "pattern": f"^{_NUMERAL.pattern}$"}
_VERSION_SCHEMA = {"type": "integer", "minimum": 0, "maximum": HIGHEST_SCORE}
_NULL_SCHEMA = {"type": "null"}
SentNumber = Annotated[Any, _any_of({"type": "number"}, _NUMERAL_SCHEMA)]
OptionalNumber = Annotated[Any, _any_of({"type": "number"}, _NUMERAL_SCHEMA, _NULL_SCHEMA)]
SentVersion = Annotated[Any, _any_of(_VERSION_SCHEMA, _NUMERAL_SCHEMA)]
OptionalVersion = Annotated[Any, _any_of(_VERSION_SCHEMA, _NUMERAL_SCHEMA, _NULL_SCHEMA)]
OptionalTime = Annotated[
    Any,
    _any_of(
        {"type": "string", "format": "date-time"},
        {"type": "number", "minimum": _FIRST_SECOND, "exclusiveMaximum": _END_OF_MILLISECONDS},
        _NUMERAL_SCHEMA,
        _NULL_SCHEMA,
    ),
]


def clean_number(value: Any, field: str) -> Number:
    if type(value) is int:
        return value
    number: Number = Decimal(value) if _is_numeral(value) else value
    check_number(number, field)
    return number


def _is_numeral(value: object) -> bool:
    return isinstance(value, str) and bool(_NUMERAL.fullmatch(value))


def clean_version(value: object, field: str) -> int:
    number = clean_number(value, field)
    if not 0 <= number <= HIGHEST_SCORE or number != int(number):
        raise ValueError(f"{field} must be a whole number from 0 to {HIGHEST_SCORE}")
    return int(number)


def clean_moment(value: object) -> datetime:
    """The time `at`, from RFC 3339 or from Unix seconds or milliseconds."""
    try:
        time: datetime = msgspec.convert(value, _AWARE_TIME)
    except msgspec.ValidationError:
        return _from_unix_time(value)
    if not FIRST_YEAR < time.year < LAST_YEAR:
        raise ValueError(f"at must be between the years {FIRST_YEAR} and {LAST_YEAR}")
    return time


def _from_unix_time(value: object) -> datetime:
    if type(value) in (int, Decimal) or _is_numeral(value):
        number = clean_number(value, "at")
        if _FIRST_SECOND <= number < _END_OF_MILLISECONDS:
            unit = clock.SECOND if number < _FIRST_MILLISECOND else clock.SECOND // 1000
            return clock.to_datetime(int(number * unit))
    raise ValueError(
        "at must be a time with its zone, such as 2027-01-31T18:00:00Z,"
        " or Unix seconds or milliseconds after 1973"
    )
