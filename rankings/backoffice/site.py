"""The admin site: its menu, and the page that explains a refusal."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

from django.contrib.admin import AdminSite
from django.contrib.admin.exceptions import DisallowedModelAdminLookup
from django.contrib.auth.views import PasswordChangeView
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import URLPattern, URLResolver, reverse
from django.views import csrf

from rankings.backoffice import first_admin
from rankings.backoffice.model_admin import Link, link
from rankings.backoffice.roles import ADMINISTER, MANAGE_SEASONS, MODERATE
from rankings.backoffice.users import OwnPasswordForm
from rankings.backoffice.wording import sentence
from rankings.core.refusals import STATUS_BY_CODE, CannotAnswer, Refusal

View = TypeVar("View", bound=Callable[..., HttpResponseBase])

# Each entry is a title, the name of its page, and the permission that it needs.
MENU = [
    ("Boards", "index", ""),
    ("Seasons", "seasons_season_changelist", ""),
    ("Players", "players", ""),
    ("Grants", "grants", ""),
    ("Ledger", "ledger", MODERATE),
    ("Voids", "voids", MODERATE),
    ("Imports", "imports", MANAGE_SEASONS),
    ("API keys", "rankings_apikey_changelist", ADMINISTER),
    ("Webhooks", "webhooks_webhook_changelist", ADMINISTER),
    ("Jobs", "jobs_run_changelist", ""),
    ("Audit trail", "history_auditentry_changelist", ""),
    ("Users", "auth_user_changelist", ADMINISTER),
]


class Site(AdminSite):
    site_title = site_header = "Rostrum admin"
    login_template = "admin/rostrum/login.html"
    enable_nav_sidebar = False
    # Set by `urls.py`, since the views import this module.
    own_urls: Sequence[URLPattern] = ()

    def get_urls(self) -> list[URLResolver | URLPattern]:
        return [*self.own_urls, *super().get_urls()]

    def admin_view(self, view: View, cacheable: bool = False) -> View:
        """Also answers a refusal from any view, Django's too, with a page that says why."""

        @wraps(view)
        def explaining(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            try:
                return view(request, *args, **kwargs)
            except DisallowedModelAdminLookup:
                refusal = Refusal("invalid", "This list has no such filter.")
            except PermissionDenied:
                refusal = Refusal("forbidden", "Your role does not allow this. Ask a superuser.")
            except Http404:
                refusal = Refusal("not_found", "This does not exist, or no longer does.")
            except CannotAnswer as reason:
                refusal = Refusal("unavailable", f"Ranks cannot be read just now: {reason}")
            except Refusal as refused:
                refusal = refused
            return self.refuse(request, refusal)

        return super().admin_view(cast(View, explaining), cacheable)

    def refuse(self, request: HttpRequest, refusal: Refusal) -> HttpResponse:
        return self.explain(request, sentence(refusal), STATUS_BY_CODE[refusal.code])

    def explain(self, request: HttpRequest, why: str, status: int) -> HttpResponse:
        """A page that says why something was not done."""
        context = self.each_context(request) | {"title": "Cannot do that", "why": why}
        return render(request, "admin/rostrum/refused.html", context, status=status)

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        """Django's own page, with a form that also writes the audit entry."""
        return PasswordChangeView.as_view(
            form_class=OwnPasswordForm,
            success_url=reverse("admin:password_change_done"),
            extra_context=self.each_context(request),
        )(request)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        if not self.has_permission(request):
            return super().each_context(request) | {"no_admin_yet": first_admin.is_needed()}
        section = self.section_of(request)[1]
        return super().each_context(request) | {"menu": _menu_for(request), "section": section}

    def section_of(self, request: HttpRequest) -> Link:
        """The entry of the menu under which a page lies."""
        above = [(title, url) for title, url in _menu_for(request) if request.path.startswith(url)]
        return max(above, key=lambda entry: len(entry[1]))


def _menu_for(request: HttpRequest) -> list[Link]:
    may = request.user.has_perm
    return [link(title, page) for title, page, needed in MENU if not needed or may(needed)]


site = Site()


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Explains a stale form. The usual cause is a login in another tab, which renews the token."""
    match = request.resolver_match
    if match is None or match.app_name != "admin":
        return csrf.csrf_failure(request, reason)
    if match.url_name in ("login", "setup") and site.has_permission(request):
        return redirect("admin:index")
    why = (
        "Nothing was done, since this form is from before your last login or from another site."
        f" Go back, reload the page and send it again. ({reason.rstrip('.')}.)"
    )
    return site.refuse(request, Refusal("forbidden", why))
