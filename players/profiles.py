"""What an id, a name, a country and an avatar may be."""

import re
import unicodedata
from typing import NamedTuple

from django_countries.data import COUNTRIES

LONGEST_ID = 64
LONGEST_NAME = 100
LONGEST_AVATAR_URL = 1000
# Kosovo has players, but only a provisional code.
COUNTRY_CODES = frozenset([*COUNTRIES, "XK"])

# Control characters, and halves of surrogate pairs, which have no UTF-8 form.
_UNWRITABLE = r"\x00-\x1f\x7f-\x9f\ud800-\udfff"
_ID = re.compile(rf"(?!\s|\.\.?\Z)[^{_UNWRITABLE}]{{1,{LONGEST_ID}}}(?<!\s)")
_UNWRITABLE_CHARACTER = re.compile(rf"[{_UNWRITABLE}]")
_CONTROL_CHARACTER = re.compile(rf"[{_UNWRITABLE}\u2028\u2029]")
# Spaces, format characters such as the zero-width space, and marks with no letter to sit on.
_INVISIBLE_CATEGORIES = frozenset(["Zs", "Cf", "Mn", "Me"])
# The Hangul fillers, the empty Braille cell and the null notehead: letters and symbols, but blank.
_BLANK_GLYPHS = "\u115f\u1160\u3164\uffa0\u2800\U0001d159"
_HTTPS_URL = re.compile(rf"https://[^\s/?#{_UNWRITABLE}][^\s{_UNWRITABLE}]*", re.IGNORECASE)


class Profile(NamedTuple):
    """What lists show of a player. An unknown country or avatar is empty."""

    user_name: str
    country: str = ""
    avatar_url: str = ""


def clean_id(value: str | int, field: str) -> str:
    text = str(value)
    if not _ID.fullmatch(text):
        raise ValueError(
            f"{field} must be 1 to {LONGEST_ID} characters with no control character and"
            " no space at either end, and must not be just one or two dots"
        )
    return text


def clean_group(value: str | int) -> str:
    """A group's id has a player's form. It leaves one byte free, for the mark of its team."""
    text = clean_id(value, "group")
    if len(text) == LONGEST_ID and len(text.encode()) == 4 * LONGEST_ID:
        raise ValueError(f"group must be shorter than {4 * LONGEST_ID} bytes")
    return text


def clean_line(text: str, field: str, longest: int) -> str:
    if len(text) > longest or _UNWRITABLE_CHARACTER.search(text):
        raise ValueError(f"{field} must be at most {longest} characters, with no control character")
    return text


def clean_name(name: str, field: str = "user_name") -> str:
    """The name of a board or a key, which whoever typed it can mend."""
    return clean_line(name, field, LONGEST_NAME)


def clean_user_name(name: str | int) -> str:
    """A player's name as lists can show it, or "" if it draws nothing.

    It is never refused: players choose their names, and the score must count whatever they chose.
    """
    name = str(name)
    if not name.isprintable():
        name = _CONTROL_CHARACTER.sub(" ", name)
    name = name.strip()[:LONGEST_NAME].rstrip()
    return name if name.isascii() or any(map(_is_visible, name)) else ""


def _is_visible(character: str) -> bool:
    category = unicodedata.category(character)
    return category not in _INVISIBLE_CATEGORIES and character not in _BLANK_GLYPHS


def clean_country(code: str) -> str:
    if not code.isascii() or code.upper() not in COUNTRY_CODES:
        raise ValueError("country must be a two-letter ISO 3166 code, such as SE or GB")
    return code.upper()


def clean_avatar_url(url: str) -> str:
    if len(url) > LONGEST_AVATAR_URL or not _HTTPS_URL.fullmatch(url):
        raise ValueError(
            f"avatar_url must be an https:// address of at most {LONGEST_AVATAR_URL} characters"
        )
    return url
