from typing import Any

from django.core.management import BaseCommand

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.backoffice.user_actions import lift_login_locks


class Command(BaseCommand):
    help = "Lift every lock that wrong passwords have put on the admin's login."

    def handle(self, *args: Any, **options: Any) -> str:
        count = lift_login_locks(COMMAND_LINE)
        return f"{count} attempts removed." if count else "No attempts found."
