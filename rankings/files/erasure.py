from rankings.audit.models import AuditEntry
from rankings.files.models import Import
from rankings.privacy.personal_data import ErasedPlayer, eraser


@eraser
def erase_from_file_names(player: ErasedPlayer) -> None:
    """A file may be named after a player. The audit trail quotes its name."""
    for pk, name in Import.objects.values_list("pk", "name"):
        if (redacted := player.redact(name)) != name:
            Import.objects.filter(pk=pk).update(name=redacted)
            quoted = f"import {pk} ({name})"
            for entry in AuditEntry.objects.filter(subject__contains=quoted):
                entry.subject = entry.subject.replace(quoted, f"import {pk} ({redacted})")
                entry.save(update_fields=["subject"])
