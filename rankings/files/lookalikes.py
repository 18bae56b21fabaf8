"""Finds typed names that may be one person's, within a file and among its boards' players."""

import sqlite3
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter

from django.db.models import BooleanField
from django.db.models.expressions import RawSQL
from django.utils.crypto import salted_hmac

from rankings.core.refusals import Refusal
from rankings.files.faults import MOST_SHOWN, Listing, Report
from rankings.files.lookups import in_pages, is_covered_by
from rankings.files.models import Import
from rankings.files.parsers.names import canonical_name, lookalike_key
from rankings.files.scratch import ROWS_IN_A_CHUNK
from rankings.files.versions import Versions
from rankings.models import Event, Standing
from seasons.models import Season

# Past this many standings, newest season first, only the usual spellings of a name are looked up.
MOST_COMPARED = 250_000
_MOST_REMEMBERED = 10_000


def merges(
    scratch: sqlite3.Connection,
    versions: Versions,
    seasons: Collection[Season],
    choice: str | None,
    report: Report,
) -> Iterator[tuple[str, str]]:
    """Pairs of an id in the file and the id that it is to count as.

    `choice` is merge, keep or None. With None, only pairs that an earlier import has merged are
    merged, and any other raises a Refusal. Newly merged pairs are kept in the import's record.
    """
    record, unit, merged = versions.record, report.unit, Listing(MOST_SHOWN, "Merges {:,} more.")
    earlier = (each for each in versions.imports if not each.undone)
    remembered = {pair for each in earlier for pair in each.merged_names if choice != "keep"}
    scratch.create_function("lookalike_key", 1, lookalike_key, deterministic=True)
    scratch.executescript(
        "CREATE TABLE spellings (key, name, line);"
        "INSERT INTO spellings SELECT lookalike_key(user_id), user_id, MIN(line)"
        " FROM file_rows GROUP BY user_id"
    )
    # A player of the board has no line.
    insert = "INSERT INTO spellings VALUES (lookalike_key(?1), ?1, NULL)"
    scratch.executemany(insert, _players(scratch, seasons))
    spellings = scratch.execute(
        "SELECT key, name, MIN(line), COUNT(*) > COUNT(line) FROM spellings WHERE key IN"
        " (SELECT key FROM spellings GROUP BY key HAVING MIN(name) < MAX(name) AND COUNT(line))"
        " GROUP BY key, name ORDER BY key, MIN(line) IS NULL, MIN(line), name"
    )
    unclear = []
    for _, rows in groupby(spellings, itemgetter(0)):
        group = list(rows)
        known = [name for _, name, _, is_known in group if is_known]
        known = [name for name in known if _has_results(name, seasons, versions.earlier)]
        lines = {name: line for _, name, line, _ in group if line is not None}
        first = next(iter(known or lines))
        for name in (name for name in lines if name != first and name not in known):
            if same := next((each for each in known if canonical_name(each) == name), None):
                yield name, same
            elif _hash(name, first) in remembered:
                yield name, first
            elif choice == "merge":
                if len(record.merged_names) < _MOST_REMEMBERED:
                    record.merged_names.append(_hash(name, first))
                merged.add(f"Counts {name!r} as {first!r}.")
                yield name, first
            elif choice is None:
                where = "who is on the board" if known else f"on {unit.lower()} {lines[first]}"
                unclear.append((lines[name], f"{name!r} looks like {first!r}, {where}."))
        if len(unclear) >= MOST_SHOWN:
            break
    report.warnings += merged.sentences()
    if unclear:
        found = [f"{unit} {line}: {text}" for line, text in sorted(unclear)[:MOST_SHOWN]]
        advice = (
            "Use --similar-names merge to count each pair as one player, or --similar-names keep"
            " to count them as two. Nothing was imported."
        )
        raise Refusal("invalid", "\n".join([*found, advice]))


def _hash(*names: str) -> str:
    """The same in either order. It is stored in place of the names, which an erasure would miss."""
    return salted_hmac("similar names", "\n".join(sorted(names))).hexdigest()[:16]


def _has_results(user_id: str, seasons: Collection[Season], replaced: Collection[Import]) -> bool:
    """Whether any result of the player would still count on these boards after the replacing."""
    boards = {season.board_id for season in seasons}
    events = Event.objects.filter(player=user_id, board__in=boards, void_id=None)
    return events.exclude(RawSQL(is_covered_by(replaced), (), BooleanField())).exists()


def _players(scratch: sqlite3.Connection, seasons: Collection[Season]) -> Iterator[tuple[str]]:
    newest_first = sorted(seasons, key=lambda season: -season.start)
    pages = (page for each in newest_first for page in in_pages(each.standings.all(), "player_id"))
    everyone = chain.from_iterable(pages)
    yield from islice(everyone, MOST_COMPARED)
    if next(everyone, None) is not None:
        names = scratch.execute("SELECT DISTINCT user_id FROM file_rows")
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
