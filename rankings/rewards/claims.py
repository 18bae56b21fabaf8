"""Claiming a grant, and releasing a held one."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Exists, F, OuterRef
from django.utils import timezone

from players.models import erasure_digest, erasure_key
from rankings.audit import audit_trail
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.history import archive, final_tables, tombstones
from rankings.history.models import FinalTable
from rankings.rewards.models import Grant
from rankings.rewards.winners import Winners
from seasons.models import Season


def find_grant(grant_id: int) -> Grant:
    """With its season and board. Those of a table that is yet to be published do not exist."""
    archived = Season.objects.filter(pk=OuterRef("season"), revision__gt=0)
    grant = (
        Grant.objects.select_related("season__board").filter(Exists(archived), pk=grant_id).first()
    )
    if grant is None:
        raise Refusal("not_found", f"Grant {grant_id} does not exist.")
    return grant


def claim_grant(grant_id: int, claim_id: str, key_id: int) -> tuple[Grant, bool]:
    """The claimed grant, and whether this claim had been made before."""
    grant = find_grant(grant_id)
    if grant.state != Grant.State.CLAIMED:
        with _locked(grant) as grant:
            if grant.state != Grant.State.CLAIMED:
                _require(grant, Grant.State.OPEN)
                grant.state, grant.claim_id = Grant.State.CLAIMED, claim_id
                grant.claimed_by_id, grant.claimed_at = key_id, timezone.now()
                grant.save(update_fields=["state", "claim_id", "claimed_by", "claimed_at"])
                return grant, False
    if grant.claim_id != (claim_id if grant.player_id else claim_digest(claim_id)):
        raise Refusal("already_claimed", f"Grant {grant_id} was claimed with another claim_id.")
    return grant, True


def claim_digest(claim_id: str) -> str:
    """What an erasure leaves of a claim's id, which a game may have made from the player's."""
    return erasure_digest(claim_id, erasure_key()).hex()


def release_grant(grant_id: int, actor: str, reason: str = "") -> None:
    """Opens a held grant."""
    with _locked(find_grant(grant_id)) as grant:
        _require(grant, Grant.State.HELD)
        grant.state = Grant.State.OPEN
        grant.save(update_fields=["state"])
        subject = f"{grant.season}: {grant.reward} (#{grant.pk})"
        audit_trail.record(actor, "release grant", subject, reason)


@contextmanager
def _locked(grant: Grant) -> Iterator[Grant]:
    """A transaction in which neither the grant nor its season's standings can change."""
    with sql.atomic():
        tombstones.lock_edits(grant.season_id)
        # By itself, since a join would lock the board too.
        list(Grant.objects.select_for_update().filter(pk=grant.pk).values_list("pk"))
        yield find_grant(grant.pk)


def _require(grant: Grant, state: str) -> None:
    """The state counts only once the final table has every correction to the grant's group."""
    status = archive.table_status(grant.season)
    if status.is_out_of_date and (
        status.is_half_changed or grant.state != state or not _is_untouched(grant)
    ):
        why = "is being corrected, and its new final table is not ready"
        raise Refusal("unavailable", f"{grant.season} {why}. Try again.")
    if grant.state != state:
        raise Refusal("not_open", f"Grant {grant.pk} is {grant.state}, not {state}.")


def _is_untouched(grant: Grant) -> bool:
    """Whether the published table gives it, and the edits since then are all in other groups."""
    if not grant.group or grant.player_id is None:
        return False
    table = FinalTable.objects.get(season=grant.season, edits=F("season__ranked_edits"))
    table.season = grant.season
    # It may have come from an unpublished table, for an edit that has since been undone.
    holder = grant.group.encode(), grant.player_id.encode()
    winner = Winners(table, grant.season).among([holder]).get(holder)
    is_won = winner is not None and winner.reward.decode() == grant.reward
    return is_won and final_tables.is_group_current(table, grant.group)
