"""Tells a mistaken query parameter from one that is only unknown.

Ignoring `boad=cup` would answer with another board's table. Yet shipped games add parameters of
their own, such as `t=123`, which must go on being ignored.
"""

import re
from collections.abc import Iterable
from functools import cache

# A slip in a word this short is often another word, such as `age` for `page`.
_SHORT_WORD = 4
_LONGEST_NAME = 30


def check_names(given: Iterable[str], known: tuple[str, ...]) -> None:
    """Raises ValueError for `offset`, and for a near miss of a known name."""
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
