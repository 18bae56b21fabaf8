"""Names that people have typed, where they serve as ids."""

import unicodedata
from functools import lru_cache

# They draw nothing, and come along when a name is pasted from a web page or a chat.
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"))
# Letters with a stroke, then Cyrillic and Greek letters that are drawn like Latin ones.
_DRAWN_ALIKE = str.maketrans(
    "øłđħıаеорсухіјѕοαβεζηικμνρτυχвкмнт", "oldhiaeopcyxijsoabezhikmnptyxbkmht"
)
_ACCENTS = range(0x300, 0x370)
_ASCII_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())


def canonical_name(name: str) -> str:
    """One spelling for texts that no reader can tell apart: composed, with plain spaces."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.translate(_INVISIBLE))
    return " ".join(name.split())


def lookalike_key(name: str) -> str:
    """Equal for names that differ only in case, accents, width, spacing or punctuation."""
    if name.isascii():
        key = name.encode().translate(None, _ASCII_PUNCTUATION).decode().lower()
    else:
        key = "".join(map(_bare, unicodedata.normalize("NFKD", name)))
    # A name such as "???" is like no other.
    return key or canonical_name(name)


@lru_cache(4096)
def _bare(character: str) -> str:
    """Marks that are part of a letter, as in Hindi or Japanese, stay. So do emoji."""
    category = unicodedata.category(character)
    if character.isascii() and not character.isalnum():
        return ""
    if category[0] in "PZC" or ord(character) in _ACCENTS or character in "\ufe0e\ufe0f\u02bc":
        return ""
    return character.casefold().translate(_DRAWN_ALIKE)
