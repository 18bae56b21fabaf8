"""The handler that makes or upgrades the tables, for a database that only Lambda can reach."""

from io import StringIO

from django.core.management import call_command
from django.db import close_old_connections

from rankings.backoffice import first_admin


def handler(event: object, context: object) -> dict[str, str | None]:
    """Returns what `migrate` prints and, while there is no admin, the path that makes one."""
    close_old_connections()
    output = StringIO()
    call_command("migrate", interactive=False, stdout=output)
    invitation = first_admin.invitation() if first_admin.is_needed() else None
    return {"output": output.getvalue(), "first_admin": invitation}
