"""Which entries of the audit trail a user may read."""

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import QuerySet

from rankings.backoffice.roles import ADMINISTER
from rankings.history.models import AuditEntry

# An action's last word says what it is about, as in "revoke key".
_FOR_SUPERUSERS = r" (key|webhook|user|roles|password)$"


def audit_entries_for(user: User | AnonymousUser) -> QuerySet[AuditEntry]:
    """Only those who manage keys, webhooks and users learn of them."""
    entries = AuditEntry.objects.all()
    return entries if user.has_perm(ADMINISTER) else entries.exclude(action__regex=_FOR_SUPERUSERS)
