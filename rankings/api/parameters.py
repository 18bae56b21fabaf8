"""Splits a query string, and tells a mistaken parameter from one that is only unknown.

Ignoring `boad=cup` would answer with another board's table. Yet shipped games add parameters of
their own, such as `t=123`, which must go on being ignored.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from urllib.parse import unquote_plus

# A slip in a word this short is often another word, such as `age` for `page`.
_SHORT_WORD = 4
_LONGEST_NAME = 30
_MOST_PARAMETERS = 1000
# These choose whose ranks are read, so a guess would answer with another table or player.
_NEVER_GUESSED = ("board", "season", "country", "user_id")
_SYNONYM = re.compile(r"(?:leader)?(board|season|country)(?:id|slug|name|code)?")


def split_query(query: str) -> dict[str, list[str]]:
    """Each name's values. `parse_qs` would take longer over 200 friends than their ranks do."""
    fields = query.split("&")
    if len(fields) > _MOST_PARAMETERS:
        raise ValueError(f"there are more than {_MOST_PARAMETERS} parameters.")
    is_escaped = "%" in query or "+" in query
    given: dict[str, list[str]] = defaultdict(list)
    for field in filter(None, fields):
        name, _, value = field.partition("=")
        if is_escaped:
            name, value = unquote_plus(name, errors="strict"), unquote_plus(value, errors="strict")
        given[name].append(value)
    return given


def single_value(name: str, values: Sequence[str]) -> str:
    """The last value given. Raises ValueError if an earlier one chose other ranks."""
    if name in _NEVER_GUESSED and len(set(values)) > 1:
        raise ValueError(f"{name} is given more than once, with different values.")
    return values[-1]


def check_names(given: Iterable[str], known: tuple[str, ...]) -> None:
    """Raises ValueError for `offset`, and for a near miss or a synonym of a known name."""
    for name in given:
        if name in known or len(name) > _LONGEST_NAME:
            continue
        letters = _letters(name)
        if letters == "offset":
            paging = [each for each in ("page", "cursor") if each in known]
            advice = f"Use {paging[0]} and limit" if paging else "This route has no pages"
            raise ValueError(f"{name} is not a parameter. {advice}.")
        if meant := _near_miss_of(letters, known):
            raise ValueError(f"{name} is not a parameter. Did you mean {meant}?")


def _letters(name: str) -> str:
    """So that `userId`, `user-id` and `user_id[]` are all one."""
    return re.sub(r"[\W_]", "", name.lower())


def _near_miss_of(letters: str, known: tuple[str, ...]) -> str | None:
    if (synonym := _SYNONYM.fullmatch(letters)) and synonym[1] in known:
        return synonym[1]
    variants = _with_one_left_out(letters)
    for name, own_letters, own_variants in _spellings(known):
        is_distinct = len(own_letters) > _SHORT_WORD or letters[:1] == own_letters[0]
        if is_distinct and not variants.isdisjoint(own_variants):
            return name
    return None


@cache
def _spellings(known: tuple[str, ...]) -> list[tuple[str, str, set[str]]]:
    return [(name, _letters(name), _with_one_left_out(_letters(name))) for name in known]


def _with_one_left_out(word: str) -> set[str]:
    """Two words share one of these if a letter was added, dropped, changed or moved."""
    return {word, *(word[:n] + word[n + 1 :] for n in range(len(word)) if len(word) >= _SHORT_WORD)}
