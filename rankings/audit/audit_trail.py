"""The audit trail. Each action writes its entry in the transaction that makes its change."""

from players.profiles import clean_line
from rankings.audit.models import AuditEntry
from rankings.core.refusals import Refusal
from rankings.models import ApiKey
from rankings.models.ledger import LONGEST_REASON


def key_actor(key_id: int) -> str:
    return f"key {ApiKey.objects.get(pk=key_id).name} (#{key_id})"


def admin_actor(username: str) -> str:
    return f"admin {username}"


COMMAND_LINE = "command line"


def clean_reason(reason: str) -> str:
    try:
        return clean_line(" ".join(reason.split()), "reason", LONGEST_REASON)
    except ValueError as error:
        raise Refusal("invalid", str(error)) from None


def record(
    actor: str, action: str, subject: str = "", reason: str = "", *, user_id: str | None = None
) -> None:
    """`subject` must not hold a user id."""
    AuditEntry.objects.create(
        actor=actor, action=action, subject=subject, reason=clean_reason(reason), player_id=user_id
    )
