"""Taking events back, and restoring them.

A void first lists the events that it covers, in one statement. It then goes through them player
by player, so each standing is folded once and is never seen half voided.
"""

import logging
from collections.abc import Collection
from contextlib import nullcontext
from functools import partial
from typing import Any

import msgspec
from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Value

from rankings.audit import audit_trail
from rankings.core import catalog, sql
from rankings.core.pacing import let_writers_in
from rankings.core.progress import Progress, no_progress
from rankings.core.refusals import Refusal
from rankings.history import archive
from rankings.history.signals import restoring_void
from rankings.index.journal import ChangeType
from rankings.models import ApiKey, Event
from rankings.moderation import ledger, pruned_events
from rankings.moderation.ledger import EventFilter, Impact
from rankings.moderation.models import Void, VoidedEvent
from rankings.privacy.personal_data import lock_player
from rankings.scoring.changes import change_players, refold
from rankings.scoring.state import LockedPlayer
from seasons import clock
from seasons.models import Board, Season

logger = logging.getLogger(__name__)

# A larger void is left to the job.
EVENTS_IN_A_REQUEST = 5000
EVENTS_IN_A_STEP = 500
_BOARDS_NAMED = 10
_ENDS = {Void.State.VOIDING: Void.State.VOIDED, Void.State.RESTORING: Void.State.RESTORED}


def preview_void(wanted: EventFilter, within: Collection[str] | None = None) -> Impact:
    """What a void would touch. Nothing changes."""
    return ledger.impact_of(_events_to_void(wanted, within))


def void_events(
    wanted: EventFilter, actor: str, reason: str = "", *, within: Collection[str] | None = None
) -> Void:
    """Voids the events that match. A large void is left to the job, or to a call of `finish`."""
    if wanted.board and wanted.season:
        # The void keeps its filters, and `previous` will soon mean another season.
        season = catalog.find_season(catalog.current(wanted.board), wanted.season, clock.now())
        wanted = msgspec.structs.replace(wanted, season=season.slug)
    filters = msgspec.to_builtins(_given(wanted))
    user_id = str(filters.pop("user_id", "")) or None
    # While one shard searches its ledger, the others are idle.
    with sql.no_idle_limit() if sql.SHARDED and not user_id else nullcontext(), sql.atomic():
        pruned_events.hold_off_pruning()
        events = _events_to_void(wanted, within)
        if user_id:
            lock_player(user_id)
        void = begin_void(events, actor, reason, filters, user_id=user_id)
        if not void.total:
            why = pruned_events.unless_pruned(wanted, within)
            raise Refusal("unknown_event", f"No event matches, so nothing was voided{why}.")
        _record(actor, "void", void, reason)
    try:
        return finish(void) if void.total <= EVENTS_IN_A_REQUEST else void
    except Refusal:
        restore_void(void.pk, actor, "It could not be finished.")
        raise


def begin_void(
    events: QuerySet[Event],
    actor: str,
    reason: str,
    filters: dict[str, Any],
    *,
    user_id: str | None = None,
) -> Void:
    """Lists what a void covers, in the caller's transaction. The caller records and finishes it.

    The caller has held off pruning, and made sure that nothing which it means has been pruned.
    """
    void = Void.objects.create(
        actor=actor, reason=audit_trail.clean_reason(reason), filters=filters, player_id=user_id
    )
    void.total = _cover(void, events)
    void.season_ids = sorted(void.covered.values_list("season_id", flat=True).distinct())
    void.save()
    return void


def void_match(
    board: str,
    event_id: str,
    user_id: str | None,
    actor: str,
    reason: str = "",
    *,
    group: str | None = None,
    within: Collection[str] | None = None,
) -> tuple[Void, int]:
    """Voids one match, and counts the events newly void. A repeat makes no second void."""
    wanted = EventFilter(board=board, event_id=event_id, user_id=user_id, group=group)
    found = list(ledger.matching(wanted).values_list("void_id", "group"))
    if not found:
        raise _not_on_board(wanted, within)
    if catalog.remembered(board).board.grouped:
        _require_one_group(wanted, {each for _, each in found})
    void_ids = [void_id for void_id, _ in found]
    newly_void = void_ids.count(None)
    holders = Void.objects.filter(pk__in=set(void_ids), state=Void.State.VOIDED)
    filters = {"board": board} | ({"group": group} if group else {}) | {"event_id": event_id}
    same = holders.filter(filters=filters, player=user_id).first()
    if same and not newly_void:
        return same, 0
    return finish(void_events(wanted, actor, reason)), newly_void


def _require_one_group(wanted: EventFilter, groups: Collection[str]) -> None:
    if len(groups) > 1:
        why = f"several groups have an event {wanted.event_id!r}"
    elif wanted.group is None and wanted.user_id is None and pruned_events.last_pruned(wanted):
        why = f"another group may have had an event {wanted.event_id!r}, which has been pruned"
    else:
        return
    raise Refusal(
        "invalid", f"is needed, since {why}. To void them all, use POST /v1/voids", "group"
    )


def _not_on_board(wanted: EventFilter, within: Collection[str] | None) -> Refusal:
    whose = "" if wanted.user_id is None else f" for {wanted.user_id!r}"
    reason = f"{wanted.event_id!r} is not on board {wanted.board!r}{whose}"
    elsewhere = ledger.matching(msgspec.structs.replace(wanted, board=None), within)
    boards = Board.objects.filter(pk__in=elsewhere.values("board")).order_by("slug")
    if slugs := list(boards.values_list("slug", flat=True)):
        more = f" and {len(slugs) - _BOARDS_NAMED} more" if slugs[_BOARDS_NAMED:] else ""
        reason += (
            f". It is on {', '.join(map(repr, slugs[:_BOARDS_NAMED]))}{more}: give one as board,"
            " or void it on every board with POST /v1/voids"
        )
    return Refusal(
        "unknown_event", reason + pruned_events.unless_pruned(wanted, within), "event_id"
    )


def find_void(void_id: int) -> Void:
    void = Void.objects.filter(pk=void_id).first()
    if void is None:
        raise Refusal("not_found", f"There is no void {void_id}.")
    return void


def preview_restore(void: Void) -> Impact:
    """What a restore would touch. `already_void` counts the events that would stay void."""
    covered = void.covered.all()
    players = covered.values("player").distinct().count()
    seasons = ledger.seasons_by_id(void.season_ids)
    return Impact(covered.count(), players, seasons, _count_held_by_others(void, covered))


def restore_void(void_id: int, actor: str, reason: str = "") -> Void:
    """Undoes a void, a large one by the job. Events that another void covers stay void."""
    found = find_void(void_id)
    restoring_void.send(None, void=found)
    with sql.atomic():
        if found.player_id:
            lock_player(found.player_id)
        locked = Void.objects.select_for_update().get(pk=void_id)
        if locked.state in (Void.State.VOIDING, Void.State.VOIDED):
            _record(actor, "restore void", locked, reason)
        void = begin_restore(void_id)
    return finish(void) if void.total <= EVENTS_IN_A_REQUEST else void


def begin_restore(void_id: int) -> Void:
    """Turns a void round, in the caller's transaction. The caller records and finishes it."""
    void = Void.objects.select_for_update().get(pk=void_id)
    if void.state in (Void.State.VOIDING, Void.State.VOIDED):
        void.state, void.reached = Void.State.RESTORING, ""
        void.done = void.held_by_others = 0
    void.fault = ""
    void.save()
    return void


def pending_seasons(void: Void) -> list[Season]:
    """The archived seasons that it touches whose final tables wait to be ranked again."""
    seasons = ledger.seasons_by_id(void.season_ids)
    return [s for s in seasons if s.archived and (void.state in _ENDS or archive.is_edited(s))]


def describe(void: Void) -> str:
    """What a void or its restore has done so far, and what it has not, for people."""
    sentences = [f"Void {void.pk} is {void.state}."]
    if void.state in _ENDS:
        sentences.append(void.fault or "A job carries it on.")
    elif void.held_by_others:
        how = "Void already" if void.state == Void.State.VOIDED else "Still held by another void"
        sentences.append(f"{how}: {void.held_by_others:,} of its {_events(void)}.")
    if pending := pending_seasons(void):
        which = str(pending[0]) if len(pending) == 1 else f"{len(pending):,} archived seasons"
        sentences.append(f"The ranks of {which} do not show it until a job has remade them.")
    return " ".join(sentences)


def finish(void: Void, progress: Progress = no_progress) -> Void:
    """Carries a void, or its restoring, to its end. Any number of callers may share the work."""
    while (void := find_void(void.pk)).state in _ENDS:
        progress(void.done, void.total)
        ahead = void.covered.filter(player__gt=void.reached).order_by("player_id")
        user_ids = set(ahead.values_list("player_id", flat=True)[:EVENTS_IN_A_STEP])
        if not user_ids:
            _update(void, state=_ENDS[Void.State(void.state)], done=F("total"), reached="")
            continue
        try:
            change_players(user_ids, partial(_step, void))
        except Refusal as refusal:
            _update(void, fault="A player's sum would pass 64 bits.")
            raise Refusal(refusal.code, f"Void {void.pk} has stopped. {refusal}") from None
        if void.total > EVENTS_IN_A_REQUEST:
            let_writers_in()
    archive.rerank_small(ledger.seasons_by_id(void.season_ids))
    return void


def finish_all(progress: Progress = no_progress) -> None:
    """Finishes every void that is under way: large ones, and any whose request died."""
    for void in Void.objects.under_way().order_by("total"):
        try:
            finish(void, progress)
        except Refusal as refusal:
            logger.warning("%s", refusal)


def _given(wanted: EventFilter) -> dict[str, object]:
    """The filters that are set, without the other fields of a subclass, such as a reason."""
    values = {name: getattr(wanted, name) for name in EventFilter.__struct_fields__}
    return {name: value for name, value in values.items() if value is not None and value != ()}


def _events_to_void(wanted: EventFilter, within: Collection[str] | None) -> QuerySet[Event]:
    if not _given(wanted):
        raise Refusal("invalid", "Give a filter or a list of ids: this would void every event.")
    if wanted.ids:
        known = ledger.matching(EventFilter(ids=wanted.ids), within)
        if missing := set(wanted.ids) - set(known.values_list("pk", flat=True)):
            why = pruned_events.unless_pruned(wanted, within)
            # A limited key is not told whether the event exists elsewhere.
            if within is not None:
                raise Refusal("forbidden", f"holds an event outside this key's boards{why}", "ids")
            raise Refusal("unknown_event", f"holds {min(missing)}, which is no event's{why}", "ids")
    if wanted.key is not None and wanted.key_id is None:
        _require_one_key(wanted.key, within)
    events = ledger.matching(wanted, within)
    pruned_events.require_none_pruned(wanted, within, events)
    return events


def _require_one_key(name: str, within: Collection[str] | None) -> None:
    """Refuses a name that several keys have had, as a leaked key's replacement often does."""
    keys = list(ApiKey.objects.filter(name=name).order_by("pk"))
    if len(keys) > 1 and within is not None:
        keys = [key for key in keys if ledger.matching(EventFilter(key_id=key.pk), within).exists()]
    if len(keys) > 1:
        listed = ", ".join(
            f"{key.pk} (made {key.created_at:%Y-%m-%d}{', revoked' if key.revoked_at else ''})"
            for key in keys
        )
        reason = f"{name!r} is the name of {len(keys)} keys. Give one as key_id: {listed}"
        raise Refusal("invalid", reason, "key")


def _cover(void: Void, events: QuerySet[Event]) -> int:
    """Lists the events under the void, and counts them. Only on shards does this lock them."""
    rows = events.values_list("player", "pk", "season", Value(void.pk))
    select, values = rows.query.sql_with_params()
    with connection.cursor() as cursor:
        columns = "user_id, ledger_id, season_id, void_id"
        cursor.execute(f"INSERT INTO history_voidedevent ({columns}) {select}", values)
        return int(cursor.rowcount)


def _events(void: Void) -> str:
    return f"{void.total:,} event{'' if void.total == 1 else 's'}"


def _record(actor: str, action: str, void: Void, reason: str) -> None:
    subject = f"{void}: {_events(void)}"
    if import_id := void.filters.get("import_id"):
        subject += f" of import {import_id}"
    audit_trail.record(actor, action, subject, reason, user_id=void.player_id)


def _lock_if_unchanged(void: Void) -> bool:
    """Locks the void, and says that no other caller has moved it on since we read it."""
    # By its id alone: coming through the index on its state would take locks in another order.
    locked = Void.objects.select_for_update().filter(pk=void.pk).first()
    return locked is not None and (locked.state, locked.reached) == (void.state, void.reached)


def _update(void: Void, **fields: object) -> None:
    with transaction.atomic(savepoint=False):
        if _lock_if_unchanged(void):
            Void.objects.filter(pk=void.pk).update(**fields)


def _step(void: Void, players: dict[str, LockedPlayer]) -> None:
    """Voids or restores the covered events of some players, and remakes their standings."""
    if not _lock_if_unchanged(void):
        return
    erased = [each.user_id for each in players.values() if each.stored_profile is None]
    void.covered.filter(player__in=erased).delete()
    covered = void.covered.filter(player__in=players)
    rows = list(covered.values_list("ledger_id", "season_id", "player_id"))
    held = F("held_by_others") + _count_held_by_others(void, covered)
    if void.state == Void.State.RESTORING:
        covered.delete()
    ledger_ids = [ledger_id for ledger_id, _, _ in rows]
    _update_ledger(ledger_ids)
    why: ChangeType = "void" if void.state == Void.State.VOIDING else "restore"
    refold(players, {(season_id, user_id) for _, season_id, user_id in rows}, why)
    # Restoring deletes what it has been through, and so needs no note of its place.
    reached = max(players) if void.state == Void.State.VOIDING else ""
    _update(void, done=F("done") + len(rows), held_by_others=held, reached=reached)
    if why == "restore":
        pruned_events.prune_again_from(_first_received(ledger_ids))


def _first_received(ledger_ids: list[int]) -> dict[int, int]:
    """By board id."""
    firsts: dict[int, int] = {}
    for start in range(0, len(ledger_ids), EVENTS_IN_A_STEP):
        part = Event.objects.filter(pk__in=ledger_ids[start : start + EVENTS_IN_A_STEP])
        for board_id, at in part.values_list("board", "received_at"):
            firsts[board_id] = min(at, firsts.get(board_id, at))
    return firsts


def _count_held_by_others(void: Void, covered: QuerySet[VoidedEvent]) -> int:
    same = VoidedEvent.objects.filter(player=OuterRef("player"), ledger_id=OuterRef("ledger_id"))
    return covered.filter(Exists(same.exclude(void=void))).count()


def _update_ledger(ledger_ids: list[int]) -> None:
    """Gives each event the first void that covers it, if there is one."""
    for start in range(0, len(ledger_ids), EVENTS_IN_A_STEP):
        part = ledger_ids[start : start + EVENTS_IN_A_STEP]
        sql.fetch(
            "UPDATE rankings_event SET void_id = (SELECT MIN(v.void_id) FROM history_voidedevent v"
            f"{sql.using('voided_by_player')}"
            " WHERE v.user_id = rankings_event.user_id AND v.ledger_id = rankings_event.id)"
            f" WHERE id IN {sql.marks(len(part))}",
            part,
        )
