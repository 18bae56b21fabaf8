"""Changes to the admin's users, each in one transaction with its audit entry."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from axes.utils import reset
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser, Group, User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models.signals import pre_save

from rankings.audit import audit_trail
from rankings.backoffice import first_admin
from rankings.core.refusals import Refusal


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """The roles' rows are the lock, since they exist before any user does."""
    with transaction.atomic():
        list(Group.objects.select_for_update().order_by("pk"))
        yield


@contextmanager
def as_superuser(user: AbstractBaseUser | AnonymousUser) -> Iterator[None]:
    """A transaction throughout which `user` is an active superuser.

    Nobody can demote themselves, so one superuser remains even if two demote each other at once.
    """
    with _one_at_a_time():
        if not User.objects.filter(pk=user.pk or 0, is_active=True, is_superuser=True).exists():
            raise PermissionDenied
        yield


def create_first_admin(user: User) -> User:
    with _one_at_a_time():
        if not first_admin.is_needed():
            raise Refusal("forbidden", "The first admin has just been created. Log in instead.")
        user.is_staff = user.is_superuser = True
        user.save()
        audit_trail.record("setup link", "add user", f"{user}: Superuser")
    return user


def change_own_password(user: AbstractBaseUser, password: str) -> None:
    user.set_password(password)
    with transaction.atomic():
        # Only that column: the user may have lost a role since they were read.
        user.save(update_fields=["password"])
        audit_trail.record(
            audit_trail.admin_actor(user.get_username()), "change password", str(user)
        )


@transaction.atomic
def lift_login_locks(actor: str) -> int:
    """Returns how many names and addresses had wrong passwords against them."""
    count: int = reset()
    audit_trail.record(actor, "lift login locks", f"{count:,} cleared")
    return count


@contextmanager
def audited_command() -> Iterator[None]:
    """Audits the user that one of Django's commands saves.

    The transaction begins with the save, so that none is open while the command asks questions.
    """
    with ExitStack() as stack:

        def begin(instance: User, **_: Any) -> None:
            stack.enter_context(_one_at_a_time())
            if instance.pk is None:
                audit_trail.record(audit_trail.COMMAND_LINE, "add user", f"{instance}: Superuser")
            else:
                instance.refresh_from_db(fields=["is_active", "is_superuser"])
                audit_trail.record(audit_trail.COMMAND_LINE, "reset password", str(instance))

        pre_save.connect(begin, User)
        stack.callback(pre_save.disconnect, begin, User)
        yield
