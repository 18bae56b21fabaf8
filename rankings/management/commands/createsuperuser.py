from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from rankings.backoffice.user_actions import audited_command


class Command(createsuperuser.Command):
    help = "Create an admin who can do everything."

    def handle(self, *args: Any, **options: Any) -> str | None:
        with audited_command():
            return super().handle(*args, **options)
