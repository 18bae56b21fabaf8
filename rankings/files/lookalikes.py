"""Finds typed names that may be one person's, within a file and among its boards' players."""

import sqlite3
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby, islice
from operator import itemgetter

from rankings.core.refusals import Refusal
from rankings.files import lookups
from rankings.files.models import Import
from rankings.files.parsers.names import canonical_name, lookalike_key
from rankings.files.staging import ROWS_IN_A_CHUNK
from rankings.models import Standing
from seasons.models import Season

# Past this many standings, newest season first, only the usual spellings of a name are looked up.
MOST_COMPARED = 250_000
_MOST_SHOWN = 10


def merges(
    scratch: sqlite3.Connection,
    seasons: Collection[Season],
    replaced: Collection[Import],
    choice: str | None,
    unit: str,
) -> Iterator[tuple[str, str]]:
    """Pairs of a staged id and the id that it is to count as. `choice` is merge, keep or None.

    Raises a Refusal if there is a doubt that `choice` does not settle. `unit` is what the
    file calls a place in it.
    """
    scratch.create_function("lookalike_key", 1, lookalike_key, deterministic=True)
    scratch.executescript(
        "CREATE TABLE spellings (key, name, line);"
        "INSERT INTO spellings SELECT lookalike_key(user_id), user_id, MIN(line)"
        " FROM staged GROUP BY user_id"
    )
    # A player of the board has no line.
    insert = "INSERT INTO spellings VALUES (lookalike_key(?1), ?1, NULL)"
    scratch.executemany(insert, _players(scratch, seasons))
    spellings = scratch.execute(
        "SELECT key, name, MIN(line), COUNT(*) > COUNT(line) FROM spellings WHERE key IN"
        " (SELECT key FROM spellings GROUP BY key HAVING MIN(name) < MAX(name) AND COUNT(line))"
        " GROUP BY key, name ORDER BY key, MIN(line) IS NULL, MIN(line), name"
    )
    doubts = []
    for _, rows in groupby(spellings, itemgetter(0)):
        group = list(rows)
        known = [name for _, name, _, is_known in group if is_known]
        known = [name for name in known if lookups.has_results(name, seasons, replaced)]
        lines = {name: line for _, name, line, _ in group if line is not None}
        first = next(iter(known or lines))
        for name in (name for name in lines if name != first and name not in known):
            if same := next((each for each in known if canonical_name(each) == name), None):
                yield name, same
            elif choice == "merge":
                yield name, first
            elif choice is None:
                where = "who is on the board" if known else f"on {unit.lower()} {lines[first]}"
                doubts.append((lines[name], f"{name!r} looks like {first!r}, {where}."))
        if len(doubts) >= _MOST_SHOWN:
            break
    if doubts:
        found = [f"{unit} {line}: {doubt}" for line, doubt in sorted(doubts)[:_MOST_SHOWN]]
        advice = (
            "Use --similar-names merge to count each pair as one player, or --similar-names keep"
            " to count them as two. Nothing was imported."
        )
        raise Refusal("invalid", "\n".join([*found, advice]))


def _players(scratch: sqlite3.Connection, seasons: Collection[Season]) -> Iterator[tuple[str]]:
    newest_first = sorted(seasons, key=lambda season: -season.start)
    everyone = (user_id for season in newest_first for user_id in lookups.players_of(season))
    yield from zip(islice(everyone, MOST_COMPARED))
    if next(everyone, None) is not None:
        names = scratch.execute("SELECT DISTINCT user_id FROM staged")
        while rows := names.fetchmany(ROWS_IN_A_CHUNK):
            found = Standing.objects.filter(player__in=_usual_spellings(name for (name,) in rows))
            yield from found.filter(season__in=seasons).values_list("player").distinct()


def _usual_spellings(names: Iterable[str]) -> set[str]:
    return {
        spelling
        for name in names
        for spelling in (
            *(name, name.lower(), name.upper(), name.title()),
            *(lookalike_key(name), unicodedata.normalize("NFD", name)),
        )
    }
