"""Finds a player's id and name in text that people typed, and replaces them."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

REDACTED = "…"
# A shorter number is more often a score, a year or a ticket than a player.
SHORTEST_CERTAIN_NUMBER = 7

_ACCENTS = re.compile("[\u0300-\u036f]")
# Thai, Lao, Khmer, kana, Han and Hangul: a name is written straight against the next word.
_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_UNSPACED}]"
# File names and handles have these in place of a space.
_BETWEEN_WORDS = r"[\s_.-]+"
_BEFORE_AN_ID = r"(?:\b(?:player|user|account|(?:player|user)[ _]?id)[\s:=#'\"(]*|@)"


class Redactor:
    """Matches whole words, in any letter case and with or without accents.

    A short number, a single letter or one of the `ambiguous` names may be anything, so it is a
    mention only after a word such as "player", or in brackets with another of the player's names.
    With `certain`, it always is.
    """

    def __init__(self, *names: str, ambiguous: Collection[str] = (), certain: bool = False) -> None:
        given = {_fold(name).strip() for name in names}
        folded = given.union(_fold(name).strip() for name in ambiguous) - {""}
        clear = folded if certain else {name for name in given & folded if not _is_ambiguous(name)}
        self._first_words = [name.split()[0] for name in folded]
        patterns = [f"({_as_word(name)})" for name in clear]
        for name in folded - clear:
            word, other = _as_word(name), "|".join(map(_as_word, folded - {name})) or "(?!)"
            patterns += [
                f"{_BEFORE_AN_ID}({word})",
                rf"(?:{other})\s*\(({word})\)",
                rf"({word})\s*\((?:{other})\)",
            ]
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def redact(self, text: str) -> str:
        """The text, with each mention replaced. Text that has none comes back unchanged."""
        folded = _fold(text)
        if not any(word in folded for word in self._first_words):
            return text
        spans = [found.span(1) for each in self._patterns for found in each.finditer(folded)]
        if not spans:
            return text
        composed = unicodedata.normalize("NFC", text)
        # Folding changes lengths: this gives each folded character's place in the text.
        places = [n for n, character in enumerate(composed) for _ in _fold_character(character)]
        redacted, kept_from = "", 0
        for start, end in sorted(spans):
            if places[start] >= kept_from:
                redacted += composed[kept_from : places[start]] + REDACTED
            kept_from = max(kept_from, places[end - 1] + 1)
        return redacted + composed[kept_from:]


def is_lone_word(name: str) -> bool:
    """Whether a name is one word of letters, and so may be an everyday word such as "Refund"."""
    return _fold(name).isalpha() and not re.search(f"[{_UNSPACED}]", name)


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(map(_fold_character, unicodedata.normalize("NFC", text)))


@lru_cache(4096)
def _fold_character(character: str) -> str:
    # By way of upper case, where the dotless i of Turkish meets the usual one.
    caseless = unicodedata.normalize("NFKD", character).upper().casefold().replace("\u2019", "'")
    return unicodedata.normalize("NFC", _ACCENTS.sub("", caseless))


def _is_ambiguous(name: str) -> bool:
    if not any(character.isalpha() for character in name):
        return name.isascii() and len(name) < SHORTEST_CERTAIN_NUMBER
    return bool(re.fullmatch(_LETTER, name))


def _as_word(name: str) -> str:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, name[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, name[-1]) else ""
    if name.isdigit():
        after += r"(?![.,]\d|\s*(?:points?|pts)\b)"
    return before + _BETWEEN_WORDS.join(map(re.escape, name.split())) + after
