"""The words of a name, and the keys under which a search finds it.

A key is the name from one of its words to its end, without case, accents, spaces or punctuation:
`[ABC] O'Brien` has `abcobrien`, `obrien` and `brien`. So one index range finds a word, or several
in a row, however they were punctuated. A capital inside a name starts a word too: `TheRealBob`.
A change to the keys needs a migration that remakes them.
"""

import re
import unicodedata
from functools import lru_cache

KEY_BYTES = 48
MOST_WORDS = 100

_ASCII_WORD = re.compile("[a-z0-9]+")
# Between a small letter and a capital, and before the last of several capitals, as in XDark.
_CASE_CHANGE = re.compile("(?<=[a-zß-öø-ÿа-я])(?=[A-ZÀ-ÖØ-ÞА-Я])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# A generated id, which is shown for a player with no name, changes case many more times.
_MOST_CASE_CHANGES = 5
# What a player with no name is often shown as. Nobody searches for its parts.
_UUID = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no space says where a word of a name starts.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]"
)
# Unicode takes these for letters of their own, but people search for them without the stroke.
_STRUCK_LETTERS = str.maketrans("øłđħı", "oldhi")
_APOSTROPHE_LETTERS = "\u02b9\u02bb\u02bc\u02bd\u02be\u02bf"
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)


def fold(text: str) -> str:
    """`text` without case, accents or invisible marks."""
    if text.isascii():
        return text.lower()
    letters = "".join(map(_without_accent, unicodedata.normalize("NFKD", text).casefold()))
    # Puts Korean syllables together again.
    return unicodedata.normalize("NFC", letters)


@lru_cache(8192)
def _without_accent(character: str) -> str:
    invisible = unicodedata.category(character) == "Cf" or ord(character) in _VARIATION_SELECTORS
    if invisible or unicodedata.combining(character):
        return ""
    return character.translate(_STRUCK_LETTERS)


def words_of(text: str) -> list[str]:
    """Folded. An emoji is a word, and so is each character of a script that has no spaces."""
    text = fold(text)
    if not text.isascii():
        return "".join(map(_spaced, text)).split()[:MOST_WORDS]
    return [text.replace("-", "")] if _UUID.fullmatch(text) else _ASCII_WORD.findall(text)


@lru_cache(8192)
def _spaced(character: str) -> str:
    category = unicodedata.category(character)
    if category == "So" or (category[0] in "LM" and _UNSPACED.match(character)):
        return f" {character} "
    return character if category[0] in "LMN" and character not in _APOSTROPHE_LETTERS else " "


def endings_of(name: str) -> list[str]:
    """The name from each of its words on, longest first. Punctuation alone counts as one word."""
    spaced, changes = _CASE_CHANGE.subn(" ", name)
    words = words_of(spaced if changes <= _MOST_CASE_CHANGES else name)
    if len(words) < 2:
        return words or ["".join(fold(name).split())]
    endings = ["".join(words)]
    for word in words[:-1]:
        endings.append(endings[-1][len(word) :])
    return endings


def key_of(ending: str) -> bytes:
    return ending.encode()[:KEY_BYTES]


def search_key(name: str) -> bytes:
    """The key of the whole name, which the player's own row holds."""
    return key_of(endings_of(name)[0])


def search_keys(name: str) -> list[bytes]:
    """All of a name's keys, each once, starting with its `search_key`."""
    if name.isascii() and name.isalnum() and (name[1:].islower() or name.upper() == name):
        # The commonest kind, which an import meets thousands of times a second.
        return [key_of(name.lower())]
    return list(dict.fromkeys(map(key_of, endings_of(name))))


class SearchText:
    """What somebody typed. It matches a name in which each term starts a word, in any order."""

    def __init__(self, text: str) -> None:
        self.whole = endings_of(text)[0]
        terms = ("".join(words_of(term)) for term in text.split())
        self.terms = list(dict.fromkeys(filter(None, terms))) or [self.whole]

    def matches(self, endings: list[str]) -> bool:
        """Takes the `endings_of` a name. `dark star` also matches `Darkstar`."""
        return _starts_any(self.whole, endings) or all(
            _starts_any(term, endings) for term in self.terms
        )


def _starts_any(term: str, endings: list[str]) -> bool:
    return term in endings[0] and any(ending.startswith(term) for ending in endings)
