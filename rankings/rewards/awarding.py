"""Brings a season's grants into line with a final table, just before that is published.

Nothing can be claimed meanwhile: a season has no grants to see until its first table is published,
and takes no new claim from an edit until the table that has it. Each chunk commits with its place,
so the work may be killed, shared between archivers, or dropped for a newer table.
"""

from collections import defaultdict

from django.db.models import F
from django.dispatch import receiver

from rankings.core import sql
from rankings.core.pacing import let_writers_in
from rankings.core.progress import Progress
from rankings.history import final_tables, tombstones
from rankings.history.models import FinalTable
from rankings.history.signals import preparing_to_publish
from rankings.rewards import holds
from rankings.rewards.models import Awarding, Grant
from rankings.rewards.winners import Winner, Winners
from seasons.models import Season

# Where few rows win, a chunk reads on for more, but only so many times.
_READS_IN_A_CHUNK = 5
_COLUMNS = (
    *("season_id", "group_id", "user_id", "reward"),
    *("final_rank", "state", "deserved", "claim_id"),
)


@receiver(preparing_to_publish)
def award(table: FinalTable, progress: Progress, **_: object) -> bool:
    """Returns False, with the work unfinished, if an archiver has begun on a newer table."""
    season = Season.objects.select_related("board").filter(pk=table.season_id).first()
    if season is None or not season.final_rewards:
        return True
    Awarding.objects.get_or_create(season=season, defaults={"edits": table.edits})
    winners = Winners(table, season)
    while True:
        with sql.atomic():
            awarding = Awarding.objects.select_for_update().filter(season=season).first()
            if awarding is None or awarding.edits > table.edits:
                return False
            if awarding.edits < table.edits:
                awarding = Awarding(season=season, edits=table.edits)
            # So an erasure either finds this chunk's grants, or has taken the player's rows away.
            tombstones.lock_edits(season.pk)
            if awarding.position is None:
                _review_chunk(awarding, winners)
            if awarding.position is not None:
                _open_chunk(season, awarding, awarding.position, winners)
            awarding.save()
        progress(awarding.position or 0, winners.rows)
        if awarding.position == winners.rows:
            return True
        let_writers_in()


def _review_chunk(awarding: Awarding, winners: Winners) -> None:
    """Gives the next grants their new ranks, or takes them back. A claimed one stays claimed."""
    grants = sql.fetch(
        "SELECT id, group_id, user_id, reward, final_rank, state, deserved"
        f" FROM rewards_grant{sql.using('grant_by_season')} WHERE season_id = %s AND id > %s"
        f" ORDER BY id LIMIT {final_tables.ROWS_IN_A_CHUNK}",
        [awarding.season_id, awarding.last_grant],
    )
    won = winners.among({(group, user_id) for _, group, user_id, *_ in grants if user_id})
    by_move, lost, regained = defaultdict(list), [], []
    for pk, group, user_id, reward, rank, state, deserved in grants:
        winner = won.get((group, user_id))
        if winner is None or winner.reward != reward:
            if deserved:
                lost.append(pk)
        elif state != Grant.State.WITHDRAWN:
            if winner.rank != rank:
                by_move[winner.rank - rank].append(pk)
            if not deserved:
                regained.append(pk)
    for move, pks in by_move.items():
        Grant.objects.filter(pk__in=pks).update(rank=F("rank") + move)
    Grant.objects.filter(pk__in=regained).update(deserved=True)
    if lost:
        _take_back(awarding.season_id, lost)
    if grants:
        awarding.last_grant = grants[-1][0]
    if len(grants) < final_tables.ROWS_IN_A_CHUNK:
        awarding.position = 0


def _take_back(season_id: int, pks: list[int]) -> None:
    grants = Grant.objects.filter(pk__in=pks)
    if Season.objects.filter(pk=season_id, revision__gt=0).exists():
        grants.update(deserved=False)
        grants.exclude(state=Grant.State.CLAIMED).update(state=Grant.State.WITHDRAWN)
    else:
        # They came from a table that was never published, so nobody has seen them.
        grants.delete()


def _open_chunk(season: Season, awarding: Awarding, position: int, winners: Winners) -> None:
    """Gives a grant to each of the next winners who lacks it."""
    found: list[Winner] = []
    for _ in range(_READS_IN_A_CHUNK):
        more, position = winners.after(position, final_tables.ROWS_IN_A_CHUNK)
        found += more
        if len(found) >= final_tables.ROWS_IN_A_CHUNK or position == winners.rows:
            break
    awarding.position = position
    has_earlier = bool(awarding.last_grant)
    new = _lacking_theirs(season, found) if found and has_earlier else found
    if not new:
        return
    held = holds.held_among(season.pk, new) if has_earlier else set()
    # A backdated season's prizes may have been paid by whatever ranked it at the time.
    rows = [_row(season, each, is_held=season.is_backdated or each in held) for each in new]
    # One that was withdrawn comes back in its old row.
    sql.run(*sql.insert("rewards_grant", _COLUMNS, rows, replacing_by=4 if has_earlier else 0))


def _lacking_theirs(season: Season, winners: list[Winner]) -> list[Winner]:
    earlier = sql.select_by_key(
        f"SELECT group_id, user_id, reward, state FROM rewards_grant{sql.using('grant_once')}",
        ("user_id", "season_id", "group_id"),
        [(user_id, season.pk, group) for (group, user_id), _, _ in winners],
    )
    standing = {row[:3] for row in sql.fetch(*earlier) if row[3] != Grant.State.WITHDRAWN}
    return [winner for winner in winners if (*winner.holder, winner.reward) not in standing]


def _row(season: Season, winner: Winner, *, is_held: bool) -> tuple[sql.Value, ...]:
    state = Grant.State.HELD if is_held else Grant.State.OPEN
    return season.pk, *winner.holder, winner.reward, winner.rank, str(state), True, b""
