"""What a user may read of the audit trail."""

import re
from itertools import chain

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import QuerySet

from rankings.audit.models import AuditEntry
from rankings.backoffice.roles import ADMINISTER, MODERATE

# The actions that every user may read, by topic. Any other, so any new one, is for superusers.
OPEN_ACTIONS = {
    "boards": ["create board", "change board", "delete board", "name group"],
    "seasons": [
        *("schedule season", "extend season", "move season"),
        *("close season", "cancel season", "archive season"),
    ],
    "scores": ["correct", "void", "restore void", "import", "undo import"],
    "players": ["ban", "lift ban", "export", "erase", "replace token secret"],
    "rewards": ["release grant"],
    "operations": [
        *("check", "rebuild cassandra", "rebuild redis", "move to MySQL", "lift login locks"),
        *("replay dead letters", "discard dead letters"),
    ],
}


def audit_entries_for(user: User | AnonymousUser) -> QuerySet[AuditEntry]:
    """Only those who manage keys, webhooks and users learn of them."""
    entries = AuditEntry.objects.all()
    if user.has_perm(ADMINISTER):
        return entries
    return entries.filter(action__in=list(chain(*OPEN_ACTIONS.values())))


def readable_actor(actor: str, reader: User | AnonymousUser) -> str:
    """Who acted, with a key's name left out unless the reader is a moderator."""
    if reader.has_perm(MODERATE) or not actor.startswith("key "):
        return actor
    number = re.search(r"\((#\d+)\)$", actor)
    return f"key {number[1]}" if number else "a key"
