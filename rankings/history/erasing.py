"""Erasing a player. Any model with a foreign key to Player is covered, in whichever app."""

from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db.models import Max, Q

from players.models import Erasure, erasure_digest, erasure_key
from rankings import sql
from rankings.backoffice.forgetting import forget_in_uploads
from rankings.careers import unknown_player
from rankings.history import archive, audit, gaps
from rankings.history.bans import refold_scored
from rankings.history.models import AuditEntry, Void, VoidedEvent
from rankings.history.personal_data import ErasedPlayer, erase_everywhere
from rankings.index import outbox
from rankings.index.interface import CannotAnswer
from rankings.jobs.models import Run
from rankings.models import Event, Standing
from rankings.scoring.changes import change_players
from rankings.scoring.state import Account
from seasons import clock
from seasons.models import Season


def erase_player(user_id: str, actor: str, reason: str = "") -> None:
    """Only a keyed hash stays. Erasing someone who is already erased changes nothing."""
    digest = erasure_digest(user_id, erasure_key())

    def change(accounts: dict[str, Account]) -> list[Season]:
        account = accounts[user_id]
        if account.stored_profile is None:
            if not Erasure.objects.filter(digest=digest).exists():
                raise unknown_player(user_id)
            return []
        audit.record(actor, "erase", "a player", reason)
        Event.objects.filter(player=user_id).delete()
        seasons = refold_scored(account)
        gaps.hide(user_id)
        Erasure(digest, _after_every_revision(account), account.banned).save()
        _forget_in_records(user_id, account.profile.user_name)
        _forget_in_jobs(user_id, account.profile.user_name)
        forget_in_uploads(user_id)
        erase_everywhere(ErasedPlayer(user_id, account.profile.user_name))
        return seasons

    seasons = change_players([user_id], change)
    if settings.REDIS_URL:
        # Outbox rows name players. Any that this misses go with the next sweep.
        with suppress(CannotAnswer, *sql.OUTAGES):
            outbox.clear_delivered()
            outbox.sweep_some(outbox.newest_row_id())
    archive.settle(seasons)


def _after_every_revision(account: Account) -> int:
    standings = Standing.objects.filter(player=account.user_id)
    newest: int = standings.aggregate(newest=Max("revision", default=0))["newest"]
    return max(clock.now(), newest + 1, account.erased_at + 1)


def _forget_in_jobs(user_id: str, name: str) -> None:
    """An outcome quotes the ids that it is about, and an admin's reason travels with its job."""
    quoted = repr(user_id)
    for pk, outcome in Run.objects.filter(outcome__contains=quoted).values_list("pk", "outcome"):
        Run.objects.filter(pk=pk).update(outcome=outcome.replace(quoted, "…"))
    for run in Run.objects.filter(arguments__has_key="reason"):
        reason = audit.without(run.arguments["reason"], user_id, name)
        if reason != run.arguments["reason"]:
            Run.objects.filter(pk=run.pk).update(arguments=run.arguments | {"reason": reason})


def _forget_in_records(user_id: str, name: str) -> None:
    """Voids and the audit trail stay, without what was written about the player."""
    records: tuple[Any, ...] = AuditEntry, Void
    for model in records:
        model.objects.filter(player=user_id).update(reason="")
        mentions = model.objects.filter(Q(reason__contains=user_id) | Q(reason__contains=name))
        for pk, text in mentions.values_list("pk", "reason"):
            model.objects.filter(pk=pk).update(reason=audit.without(text, user_id, name))
    void_ids = set(VoidedEvent.objects.filter(player=user_id).values_list("void_id", flat=True))
    for void in Void.objects.filter(pk__in=void_ids) | Void.objects.filter(player=user_id):
        # A game may have made its event ids from the user id.
        if user_id in str(void.filters.get("event_id", "")):
            void.filters["event_id"] = "…"
            void.save(update_fields=["filters"])
    # Going through a player twice does no harm.
    Void.objects.filter(pk__in=void_ids, reached=user_id).update(reached="", done=0)
