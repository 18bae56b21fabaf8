import re

from django.urls import URLResolver, get_resolver

from rankings.audit.models import AuditEntry
from rankings.consistency.check import Check


def submit(client, path, **fields):
    """Sends a form that must be accepted, and returns the page that follows."""
    response = client.post(f"/admin/{path}", fields)
    assert response.status_code == 302, response.text
    assert Check().run().differences == 0
    return client.get(response.url)


def preview(client, path, **fields):
    """Returns the preview's page, and the fields with which to confirm it."""
    response = client.post(f"/admin/{path}", fields)
    assert "preview_digest" in response.context, response.context["form"].errors
    return response, fields | {"previewed": response.context["preview_digest"]}


def errors(client, path, **fields):
    response = client.post(f"/admin/{path}", fields)
    assert response.status_code == 200
    return (response.context.get("adminform") or response.context.get("form")).errors


def last_audited():
    entry = AuditEntry.objects.last()
    return entry.actor, entry.action, entry.reason


def trail():
    """The audit trail, without the making of the tests' own key."""
    entries = AuditEntry.objects.exclude(subject__startswith="tests (#").order_by("pk")
    return list(entries.values_list("actor", "action", "subject"))


def opened(client, path, **fields):
    """The fields that a browser would send from the form at `path`, hidden ones included."""
    page = client.get(f"/admin/{path}").text
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page)) | fields


def said(page):
    return [str(message) for message in page.context["messages"]]


def admin_routes(patterns=None, prefix=""):
    """Each route under /admin/, Django's own too, as (name, route, view)."""
    if patterns is None:
        patterns = get_resolver().namespace_dict["admin"][1].url_patterns
    for each in patterns:
        route = f"{prefix}{each.pattern}"
        if isinstance(each, URLResolver):
            yield from admin_routes(each.url_patterns, route)
        else:
            yield each.name or route, route, each.callback
