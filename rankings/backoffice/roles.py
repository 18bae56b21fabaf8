"""Who may do what in the admin. A superuser has every right."""

from collections.abc import Iterable
from typing import Any

from django.apps import AppConfig
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db import connection

MODERATE = "backoffice.moderate"
MANAGE_SEASONS = "backoffice.manage_seasons"
# No such permission exists to be given, so only superusers have it.
ADMINISTER = "backoffice.administer"

GROUPS = {"Moderators": MODERATE, "Season managers": MANAGE_SEASONS}


def roles_of(is_superuser: bool, groups: Iterable[Group]) -> str:
    names = ["Superuser"] * is_superuser + sorted(group.name for group in groups)
    return ", ".join(names) or "Read only"


def create_groups(app_config: AppConfig, **_: Any) -> None:
    if Group._meta.db_table not in connection.introspection.table_names():
        return
    create_permissions(app_config, verbosity=0)
    ours = Permission.objects.filter(content_type__app_label=app_config.label)
    for name, right in GROUPS.items():
        group = Group.objects.get_or_create(name=name)[0]
        group.permissions.add(ours.get(codename=right.partition(".")[2]))
