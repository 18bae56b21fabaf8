"""Django's own user admin, cut down to what Rostrum uses: a login and its roles."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import (
    AdminPasswordChangeForm,
    PasswordChangeForm,
    UserChangeForm,
    UserCreationForm,
)
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from rankings.audit import audit_trail
from rankings.backoffice import user_actions
from rankings.backoffice.forms import EditForm
from rankings.backoffice.roles import ADMINISTER, roles_of
from rankings.backoffice.templatetags.backoffice import local_time

_ROLES: Any = ("Roles", {"fields": ["groups", "is_superuser"]})
_HELP = {
    "groups": "Moderators void, correct, ban and erase. Season managers run boards and imports.",
    "is_superuser": "Can do everything, and alone manages keys, webhooks and users.",
    "is_active": "Switch this off to stop them logging in.",
}


class OwnPasswordForm(PasswordChangeForm):
    def save(self, commit: bool = True) -> Any:
        user_actions.change_own_password(self.user, self.cleaned_data["new_password1"])
        return self.user


class ResetPasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    """Offers no way to disable a password: Rostrum has no other kind of login."""

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.fields.pop("usable_password", None)

    def clean(self) -> dict[str, Any] | None:
        if self.data.get("usable_password") == "false":
            raise forms.ValidationError(
                "A password cannot be disabled. To stop someone logging in, switch Active off."
            )
        return super().clean()


class StaffForm(EditForm, UserChangeForm):  # type: ignore[type-arg]
    def clean(self) -> dict[str, Any] | None:
        if not self.has_changed():
            raise forms.ValidationError("This changes nothing.")
        return super().clean()


class StaffAdmin(UserAdmin):  # type: ignore[type-arg]
    form = StaffForm
    add_form = UserCreationForm
    change_password_form = ResetPasswordForm
    change_user_password_template = "admin/rostrum/reset_password.html"
    list_display = ["username", "roles", "is_active", "logged_in"]
    list_filter = []
    search_fields = []
    filter_horizontal = []
    fieldsets = [(None, {"fields": ["username", "password", "is_active", "opened_with"]}), _ROLES]
    add_fieldsets = ((None, {"fields": ["username", "password1", "password2"]}), _ROLES)

    def roles(self, user: User) -> str:
        return roles_of(user.is_superuser, user.groups.all())

    @admin.display(description="Last login")
    def logged_in(self, user: User) -> str:
        return local_time(user.last_login)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Users"})

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        """Refuses all but superusers. Every page starts here, so no other role sees a user."""
        if not self.has_change_permission(request):
            raise PermissionDenied
        return super().get_queryset(request).prefetch_related("groups")

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        """The name, which the audit trail holds, and whatever would lock the viewer out."""
        own = ["is_active", "is_superuser"] if obj == request.user else []
        return ["username", *own] if obj else []

    def has_change_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return request.user.has_perm(ADMINISTER)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """A name in the audit trail must go on meaning one person."""
        return False

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name in _HELP:
            kwargs["help_text"] = _HELP[db_field.name]
        if db_field.name == "groups":
            return db_field.formfield(widget=forms.CheckboxSelectMultiple, **kwargs)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = True
        super().save_model(request, obj, form, change)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with _locked_if_sent(request):
            return super().changeform_view(request, *args, **kwargs)

    def user_change_password(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        with _locked_if_sent(request):
            return super().user_change_password(request, *args, **kwargs)

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        """Writes the audit entries. Django calls this in the transaction that saves a form."""
        actor = audit_trail.admin_actor(request.user.get_username())
        for action, subject in self._what_happened(form, add):
            audit_trail.record(actor, action, subject)
        return super().construct_change_message(request, form, formsets, add)

    def _what_happened(self, form: Any, add: bool) -> Iterator[tuple[str, str]]:
        if isinstance(form, ResetPasswordForm):
            yield "reset password", form.user.get_username()
            return
        user = form.instance
        roles = roles_of(user.is_superuser, form.cleaned_data["groups"])
        if add:
            yield "add user", f"{user}: {roles}"
            return
        was_superuser = form.initial.get("is_superuser", user.is_superuser)
        if (before := roles_of(was_superuser, form.initial["groups"])) != roles:
            yield "change roles", f"{user}: {before} → {roles}"
        if "is_active" in form.changed_data:
            yield f"switch {'on' if user.is_active else 'off'} user", str(user)


def _locked_if_sent(request: HttpRequest) -> AbstractContextManager[None]:
    return user_actions.as_superuser(request.user) if request.method == "POST" else nullcontext()
