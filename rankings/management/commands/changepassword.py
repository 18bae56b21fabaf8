from typing import Any

from django.contrib.auth.management.commands import changepassword

from rankings.backoffice.user_actions import audited_command


class Command(changepassword.Command):
    help = "Replace an admin's password."

    def handle(self, *args: Any, **options: Any) -> str | None:
        with audited_command():
            return super().handle(*args, **options)
