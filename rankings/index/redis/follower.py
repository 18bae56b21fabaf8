"""Moves each shard along the journal, replaying the entries that it lacks."""

import logging
import secrets
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence

import msgspec
from msgspec import Struct

from rankings.core import catalog
from rankings.core.progress import Progress, no_progress
from rankings.core.refusals import CannotAnswer
from rankings.index import journal
from rankings.index.journal import Change, Position
from rankings.index.redis import namespace
from rankings.index.redis.acks import Ack, Deliveries, read_acks
from rankings.index.redis.replay import CHANGES_IN_A_CHUNK, Replay
from rankings.index.redis.shards import Call, Script, Shards, shard

logger = logging.getLogger(__name__)

# A replica that has the heartbeat of this long ago has all that was written before it.
FRESH_SECONDS = 1.8
# Another database that has not looked after a shard for this long is taken to be gone.
ABANDONED_MILLISECONDS = 3000
_ENTRIES_IN_A_STEP = 2000
_ENTRIES_IN_A_QUERY = 50
_CHANGES_IN_A_STEP = 20_000

_INSPECT, _ADVANCE, _CLAIM = Script("inspect_shard"), Script("advance"), Script("claim")


class ShardState(Struct, array_like=True):
    """See `lua/prelude.lua` for the stored fields. A shard that is not there has no era."""

    owner: str
    era: str
    entry_id: int
    token: int
    required: int
    # The server's own, and whether the shard was last followed on another.
    run_id: str
    restarted: bool
    followed_at: int
    silence: int
    repairs: int
    incomplete: bool
    is_being_replayed: bool

    @property
    def position(self) -> Position:
        return Position(self.entry_id, self.token)

    @property
    def is_behind(self) -> bool:
        return self.restarted or self.entry_id < self.required


class Inspection:
    """The shards that answered, by number. `failure` is why another did not."""

    def __init__(self, shards: Shards, follower: str = "") -> None:
        self.states: dict[int, ShardState] = {}
        self.acks: dict[int, list[Ack]] = {}
        self.failure: CannotAnswer | None = None
        calls = [(shard(number), (follower, _ENTRIES_IN_A_STEP)) for number in shards.numbers]
        for number, reply in enumerate(shards.run(_INSPECT, calls, probing=bool(follower))):
            if isinstance(reply, CannotAnswer):
                self.failure = reply
                continue
            *fields, next_acks, newest_ack = reply
            as_text = [each.decode() if isinstance(each, bytes) else each for each in fields]
            self.states[number] = msgspec.convert(as_text, ShardState, strict=False)
            self.acks[number] = list({*read_acks(next_acks + newest_ack)})


class ShardFollower:
    """Any number of processes may follow at once: a shard moves only from where they saw it."""

    def __init__(self, shards: Shards) -> None:
        self._shards = shards
        self._name = secrets.token_hex(4)
        self._seen: dict[int, ShardState] = {}
        self._head = Position(0, 0)
        self._heartbeats: deque[tuple[float, int]] = deque(maxlen=8)

    @property
    def wants_repair(self) -> bool:
        return any(state.repairs for state in self._seen.values())

    def fresh_heartbeat(self) -> int:
        """The oldest `followed_at` that a replica may have and still answer; 0 if none is known."""
        since = time.monotonic() - FRESH_SECONDS
        return next((beat for at, beat in tuple(self._heartbeats) if at >= since), 0)

    def catch_up(self, *, overdue_only: bool = False, progress: Progress = no_progress) -> None:
        """Raises CannotAnswer if a shard could not be reached, after seeing to the others.

        `progress` may raise to stop it between two steps through a backlog.
        """
        earlier, self._head = self._head, Position(0, 0)
        if self._shards.lacks_entries:
            # Tells the shards so before any query, since the database may be down too.
            Inspection(self._shards, self._name)
        give_up_at = time.monotonic() + 2 * ABANDONED_MILLISECONDS / 1000
        while True:
            self._shards.identify()
            started, inspection = time.monotonic(), Inspection(self._shards, self._name)
            # After the inspection, so that it covers whatever a new primary may have lost.
            head = journal.head()
            if not self._head.id:
                self._head = head
                if earlier.id and not journal.contains(earlier):
                    catalog.forget()
            due = min(earlier.id, head.id) if overdue_only else self._head.id
            if self._step(inspection, head, due):
                progress(min(state.entry_id for state in inspection.states.values()), due)
                continue
            owners = {state.owner for state in inspection.states.values()}
            are_ours = owners <= {self._shards.identity.owner}
            if are_ours or overdue_only or time.monotonic() > give_up_at:
                break
            # Until their owner shows that it is alive or gone. A command gets no later chance.
            time.sleep(0.1)
        for number, state in inspection.states.items():
            if state.is_being_replayed and not overdue_only:
                # The other follower may stop short of what this caller must see.
                self._shards.note_undelivered(number, due)
        if inspection.failure:
            raise inspection.failure
        self._heartbeats.append((started, min(s.followed_at for s in inspection.states.values())))

    def _step(self, inspection: Inspection, head: Position, due: int) -> bool:
        """Says whether there is more to do."""
        states, before = inspection.states, self._seen
        self._seen = states
        if states:
            self._shards.is_info_barred = any(not state.run_id for state in states.values())
        if self._claim_shards(states, before):
            return True
        by_position: dict[Position, dict[int, ShardState]] = defaultdict(dict)
        for number, state in states.items():
            if state.owner == self._shards.identity.owner and not state.is_being_replayed:
                by_position[state.position][number] = state
        more = [
            self._follow(position, group, inspection, head, due)
            for position, group in by_position.items()
        ]
        return any(more)

    def _claim_shards(
        self, states: Mapping[int, ShardState], before: Mapping[int, ShardState]
    ) -> bool:
        """Starts the shards that are not there, and decides whose the others are."""
        own = self._shards.identity
        if empty := {number: state for number, state in states.items() if not state.era}:
            return self._start_afresh(empty)
        foreign = {number: state for number, state in states.items() if state.owner != own.owner}
        free = {
            number: state
            for number, state in foreign.items()
            if own.namespace == own.owner or state.silence > ABANDONED_MILLISECONDS
        }
        if free:
            return self._run(_CLAIM, [(shard(n), [state.era]) for n, state in free.items()])
        for number, state in foreign.items():
            earlier = before.get(number)
            if earlier and earlier.owner == state.owner and earlier.followed_at < state.followed_at:
                logger.warning("A copy of this database uses this Redis too; taking other keys")
                namespace.move_out(own.owner)
                return True
        return False

    def _start_afresh(self, states: Mapping[int, ShardState]) -> bool:
        start = secrets.token_hex(4), *journal.settled_head()
        return self._run(_CLAIM, [(shard(n), (state.era, *start)) for n, state in states.items()])

    def _follow(
        self,
        position: Position,
        group: Mapping[int, ShardState],
        inspection: Inspection,
        head: Position,
        due: int,
    ) -> bool:
        """Moves on some shards that share a position. Says whether they have further to go."""
        required = max(head.id if each.restarted else each.required for each in group.values())
        acks = [ack for number in group for ack in inspection.acks[number]]
        settled_up_to = max(due, min(required, head.id))
        following = journal.unbroken_after(position, _ENTRIES_IN_A_STEP, settled_up_to)
        if following is None or required > head.id or _any_foreign(acks, following):
            logger.warning("Redis is too far from this database to catch up, and will be rebuilt")
            catalog.forget()
            return self._start_afresh(group)

        due, bits = max(due, required), sum(1 << number for number in group)
        deliveries = Deliveries(inspection.acks)
        passed, changes = _collect_changes(following, deliveries, bits, due)
        if changes and not journal.contains(position):
            # Entries have expired while they were being read.
            return True
        reached = passed[-1] if passed else position
        if reached == position and not any(each.restarted for each in group.values()):
            return False
        if len(changes) > CHANGES_IN_A_CHUNK:
            # Or reads would see part of a commit between two chunks.
            self._hold_reads(group, reached.id)
        replay = Replay(self._shards, group, reached.id)
        replay.send(changes)

        has_more = reached.id < due and bool(passed)
        # A shard that lacks more than a step's worth must not answer until it has the rest.
        required = due if has_more and changes else required
        calls: list[Call] = []
        for number in group.keys() - replay.failed.keys():
            state, replayer = group[number], self._name if has_more else ""
            relied_on = [r.text for r in inspection.acks[number] if r.entry.id <= reached.id]
            move = state.era, position.id, state.run_id, *reached, required, replayer
            calls.append((shard(number), [*move, *relied_on, *replay.acks[number]]))
        inspection.failure = next(iter(replay.failed.values()), inspection.failure)
        if replay.failed:
            # At once, since a Redis that is only full would go on answering without these entries.
            self._hold_reads(replay.failed, reached.id)
        return self._run(_ADVANCE, calls) and has_more

    def _hold_reads(self, numbers: Iterable[int], entry_id: int) -> None:
        """Has these shards answer no read until they have reached an entry."""
        for number in numbers:
            self._shards.note_undelivered(number, entry_id)
        Inspection(self._shards)

    def _run(self, script: Script, calls: Sequence[Call]) -> bool:
        """Says whether any of the shards has moved, by these calls or by another follower's."""
        replies = self._shards.run(script, calls, probing=True)
        return any(isinstance(each, list) or str(each) == "moved" for each in replies)


def _any_foreign(acks: Sequence[Ack], following: Sequence[Position]) -> bool:
    """Whether Redis took a commit that this database does not have, as after a restore."""
    tokens = dict(following)
    delivered = [ack.entry for ack in acks if ack.entry.token >= 0]
    if any(tokens.get(entry_id, token) != token for entry_id, token in delivered):
        return True
    newest = max(delivered, default=None)
    return newest is not None and newest.id not in tokens and not journal.contains(newest)


def _collect_changes(
    following: Sequence[Position], deliveries: Deliveries, shards: int, due: int
) -> tuple[list[Position], list[Change]]:
    """The entries that a step can pass, and the changes in those of them that must be replayed."""
    passed: list[Position] = []
    changes: list[Change] = []
    lacking: list[int] = []
    for entry in following:
        if deliveries.lacking(entry, shards):
            if entry.id > due:
                break
            lacking.append(entry.id)
        passed.append(entry)
        if len(lacking) == _ENTRIES_IN_A_QUERY:
            changes += journal.changes_in(lacking)
            lacking.clear()
            if len(changes) >= _CHANGES_IN_A_STEP:
                break
    return passed, changes + (journal.changes_in(lacking) if lacking else [])
