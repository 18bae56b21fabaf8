"""Finds typed names that may be one person's, within a file and among its boards' players.

On a grouped board, names are compared within each group.
"""

import sqlite3
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter

from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL
from django.utils.crypto import salted_hmac

from rankings.core.refusals import Refusal
from rankings.files.faults import MOST_SHOWN, ImportReport, Sentences
from rankings.files.lookups import in_pages, is_covered_by
from rankings.files.models import Import
from rankings.files.parsers.names import canonical_name, lookalike_key
from rankings.files.scratch import ROWS_IN_A_CHUNK
from rankings.files.versions import Versions
from rankings.models import Event, Group, PrunedTally, Standing
from seasons.models import Season
from seasons.schedule import Schedule

# Past this many standings, newest season first, only the usual spellings of a name are looked up.
MOST_COMPARED = 250_000
_MOST_REMEMBERED = 10_000


def merges(
    scratch: sqlite3.Connection,
    versions: Versions,
    seasons: Collection[Season],
    choice: str | None,
    report: ImportReport,
) -> Iterator[tuple[str, str, str]]:
    """Each id in the file that is to count as another, with that other id and their group.

    `choice` is merge, keep or None. With None, only pairs that an earlier import has merged are
    merged, and any other raises a Refusal. Newly merged pairs are kept in the import's record.
    """
    record, unit, merged = versions.record, report.unit, Sentences(MOST_SHOWN, "Merges {:,} more.")
    earlier = (each for each in versions.imports if not each.undone)
    remembered = {pair for each in earlier for pair in each.merged_names if choice != "keep"}
    scratch.create_function("lookalike_key", 1, lookalike_key, deterministic=True)
    scratch.executescript(
        "CREATE TABLE spellings (group_id, key, name, line);"
        "INSERT INTO spellings SELECT group_id, lookalike_key(user_id), user_id, MIN(line)"
        " FROM file_rows GROUP BY user_id, group_id"
    )
    # A player of the board has no line.
    insert = "INSERT INTO spellings VALUES (?2, lookalike_key(?1), ?1, NULL)"
    scratch.executemany(insert, _players(scratch, seasons))
    spellings = scratch.execute(
        "SELECT group_id, key, name, MIN(line), COUNT(*) > COUNT(line) FROM spellings"
        " WHERE (group_id, key) IN (SELECT group_id, key FROM spellings GROUP BY 1, 2"
        " HAVING MIN(name) < MAX(name) AND COUNT(line))"
        " GROUP BY 1, 2, 3 ORDER BY 1, 2, MIN(line) IS NULL, MIN(line), name"
    )
    unclear = []
    for (group, _), rows in groupby(spellings, itemgetter(0, 1)):
        alike = [row[2:] for row in rows]
        known = [name for name, _, is_known in alike if is_known]
        known = [name for name in known if _has_results(name, group, seasons, versions.earlier)]
        lines = {name: line for name, line, _ in alike if line is not None}
        first = next(iter(known or lines))
        for name in (name for name in lines if name != first and name not in known):
            if same := next((each for each in known if canonical_name(each) == name), None):
                yield name, same, group
            elif _hash(name, first) in remembered:
                yield name, first, group
            elif choice == "merge":
                if len(record.merged_names) < _MOST_REMEMBERED:
                    record.merged_names.append(_hash(name, first))
                merged.add(f"Counts {name!r} as {first!r}.")
                yield name, first, group
            elif choice is None:
                where = f"who is {f'in group {group!r}' if group else 'on the board'}"
                where = where if known else f"on {unit.lower()} {lines[first]}"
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


def similar_groups(scratch: sqlite3.Connection, schedules: Iterable[Schedule]) -> list[str]:
    """Warns of new groups that look like another of the file's, or of the boards'."""
    boards = [each.board for each in schedules if each.board.grouped]
    if not boards:
        return []
    scratch.create_function("lookalike_key", 1, lookalike_key, deterministic=True)
    scratch.execute("CREATE TABLE groups (id TEXT PRIMARY KEY, is_new)")
    scratch.execute("INSERT INTO groups SELECT DISTINCT group_id, TRUE FROM file_rows")
    for board in boards:
        known = chain.from_iterable(in_pages(Group.objects.filter(board=board), "group"))
        scratch.executemany("REPLACE INTO groups VALUES (?, FALSE)", islice(known, MOST_COMPARED))
    pairs = scratch.execute(
        "SELECT MIN(id), MAX(id) FROM groups GROUP BY lookalike_key(id)"
        " HAVING COUNT(*) > 1 AND MAX(is_new) LIMIT ?",
        [MOST_SHOWN],
    )
    return [f"Groups {one!r} and {other!r} look alike, but count as two." for one, other in pairs]


def _hash(*names: str) -> str:
    """The same in either order. It is stored in place of the names, which an erasure would miss."""
    return salted_hmac("similar names", "\n".join(sorted(names))).hexdigest()[:16]


def _has_results(
    user_id: str, group: str, seasons: Collection[Season], replaced: Collection[Import]
) -> bool:
    """Whether any result of the player would still count on these boards after the replacing."""
    boards = {season.board_id for season in seasons}
    events = Event.objects.filter(player=user_id, board__in=boards, void_id=None)
    events = events.filter(group=group) if group else events
    pruned = PrunedTally.objects.filter(player=user_id, season_id__in=[s.pk for s in seasons])
    return (
        events.exclude(RawSQL(is_covered_by(replaced), (), BooleanField())).exists()
        or (pruned.filter(group=group) if group else pruned).exists()
    )


def _players(scratch: sqlite3.Connection, seasons: Collection[Season]) -> Iterator[tuple[str, str]]:
    """The boards' players, each with their group if the board is grouped."""
    newest_first = sorted(seasons, key=lambda season: -season.start)
    everyone = chain.from_iterable(map(_players_in, newest_first))
    yield from islice(everyone, MOST_COMPARED)
    if next(everyone, None) is not None:
        names = scratch.execute("SELECT DISTINCT user_id FROM file_rows")
        while rows := names.fetchmany(ROWS_IN_A_CHUNK):
            found = Standing.objects.filter(player__in=_usual_spellings(name for (name,) in rows))
            yield from _with_groups(found.filter(season__in=seasons))


def _players_in(season: Season) -> Iterator[tuple[str, str]]:
    for page in in_pages(season.standings.all(), "player_id"):
        if season.board.grouped:
            # A page may end among one player's groups.
            yield from _with_groups(
                season.standings.filter(player__pk__range=(*page[0], *page[-1]))
            )
        else:
            yield from ((user_id, "") for (user_id,) in page)


def _with_groups(standings: QuerySet[Standing]) -> set[tuple[str, str]]:
    rows = standings.values_list("player", "group", "season__board__grouped")
    return {(user_id, group if is_grouped else "") for user_id, group, is_grouped in rows}


def _usual_spellings(names: Iterable[str]) -> set[str]:
    return {
        spelling
        for name in names
        for spelling in (
            *(name, name.lower(), name.upper(), name.title()),
            *(lookalike_key(name), unicodedata.normalize("NFD", name)),
        )
    }
