"""What each role can open, change and learn. A new admin route needs a row in `ROUTES`."""

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, Permission, User
from django.test import Client

from rankings.audit import audit_trail
from rankings.jobs.models import Run
from rankings.models import ApiKey
from rankings.moderation.models import Void
from rankings.webhooks.models import Webhook
from tests.backoffice.conftest import PASSWORD
from tests.backoffice.forms import admin_routes, submit
from tests.factories import BoardFactory

pytestmark = pytest.mark.stack("sqlite")

EVERYONE, STAFF, NOBODY = "everyone", "any user", "nobody"
MODERATOR, MANAGER, SUPERUSER = "Moderators", "Season managers", "superuser"
_SEASON = "boards/{board}/seasons/all/"

# The least role that may use each route, and an address at which it is tried.
ROUTES = {
    "login": (EVERYONE, "login/"),
    "setup": (EVERYONE, "setup/"),
    "logout": (EVERYONE, "logout/"),
    "index": (STAFF, ""),
    "seasons_board_changelist": (STAFF, "boards/"),
    "seasons_season_changelist": (STAFF, "seasons/"),
    "board": (STAFF, "boards/{board}/"),
    "season": (STAFF, _SEASON),
    "download": (STAFF, f"{_SEASON}download/"),
    "players": (STAFF, "players/"),
    "player": (STAFF, "players/cheat/"),
    "grants": (STAFF, "grants/"),
    "jobs_run_changelist": (STAFF, "jobs/"),
    "history_auditentry_changelist": (STAFF, "audit/"),
    "password_change": (STAFF, "password_change/"),
    "password_change_done": (STAFF, "password_change/done/"),
    "jsi18n": (STAFF, "jsi18n/"),
    "view_on_site": (STAFF, "r/1/1/"),
    "app_list": (STAFF, "auth/"),
    "auth/user/<path:object_id>/": (STAFF, "auth/user/{user}/"),
    "(?P<url>.*)$": (STAFF, "no-such-page/"),
    "ledger": (MODERATOR, "ledger/"),
    "void": (MODERATOR, "ledger/void/?user_id=ann"),
    "replace_token_secret": (MODERATOR, "ledger/end-tokens/"),
    "voids": (MODERATOR, "voids/"),
    "restore": (MODERATOR, "voids/{void}/restore/"),
    "correct": (MODERATOR, "players/cheat/correct/"),
    "ban": (MODERATOR, "players/cheat/ban/"),
    "lift_ban": (MODERATOR, "players/cheat/lift-ban/"),
    "erase": (MODERATOR, "players/cheat/erase/"),
    "export_player": (MODERATOR, "players/cheat/export/"),
    "add_board": (MANAGER, "add-board/"),
    "change_board": (MANAGER, "boards/{board}/change/"),
    "delete_board": (MANAGER, "boards/{board}/delete/"),
    "schedule_season": (MANAGER, "boards/{board}/schedule/"),
    "rename_group": (MANAGER, "boards/guilds/seasons/all/rename-group/?group=red"),
    "move_season": (MANAGER, f"{_SEASON}dates/"),
    "close_season": (MANAGER, f"{_SEASON}close/"),
    "cancel_season": (MANAGER, f"{_SEASON}cancel/"),
    "imports": (MANAGER, "imports/"),
    "add_upload": (MANAGER, "imports/upload/"),
    "upload": (MANAGER, "imports/upload/1/"),
    "undo_import": (MANAGER, "imports/1/undo/"),
    "release_grant": (MANAGER, "grants/1/release/"),
    "check": (MANAGER, "jobs/check/"),
    "rebuild": (MANAGER, "jobs/rebuild/"),
    "rankings_apikey_change": (SUPERUSER, "keys/{key}/"),
    "rankings_apikey_changelist": (SUPERUSER, "keys/"),
    "add_key": (SUPERUSER, "keys/add/"),
    "revoke_key": (SUPERUSER, "keys/{key}/revoke/"),
    "webhooks_webhook_changelist": (SUPERUSER, "webhooks/"),
    "webhooks_webhook_add": (SUPERUSER, "webhooks/add/"),
    "webhook": (SUPERUSER, "webhooks/{webhook}/"),
    "webhooks_webhook_change": (SUPERUSER, "webhooks/{webhook}/change/"),
    "delete_webhook": (SUPERUSER, "webhooks/{webhook}/delete/"),
    "auth_user_changelist": (SUPERUSER, "auth/user/"),
    "auth_user_add": (SUPERUSER, "auth/user/add/"),
    "auth_user_change": (SUPERUSER, "auth/user/{user}/change/"),
    "auth_user_history": (SUPERUSER, "auth/user/999999/history/"),
    "auth_user_password_change": (SUPERUSER, "auth/user/{user}/password/"),
    "auth_user_delete": (NOBODY, "auth/user/{user}/delete/"),
    "autocomplete": (STAFF, "autocomplete/?app_label=admin&model_name=logentry&field_name=user"),
}
METHODS = ["GET", "HEAD", "POST", "PUT", "DELETE"]
# Planted by the fixture, each with the least role that may read it.
SECRETS = {
    # The ledger says which key sent each event.
    "secret-key-name": MODERATOR,
    "secret-host": SUPERUSER,
    "whsec_": SUPERUSER,
    "secret-user": SUPERUSER,
    "secret-metadata": MODERATOR,
    "secret-cell": MANAGER,
}


@pytest.fixture
def addresses(admin, board):
    """The address of each route, on a site that holds every one of `SECRETS`."""
    BoardFactory(slug="guilds", grouped=True)
    admin.post("/admin/keys/add/", {"name": "secret-key-name", "scopes": ["write"]})
    key = ApiKey.objects.last()
    submit(admin, f"keys/{key.pk}/revoke/", reason="r")
    submit(admin, "webhooks/add/", url="https://secret-host.example/", active="on")
    webhook = Webhook.objects.get()
    submit(admin, f"webhooks/{webhook.pk}/")
    submit(admin, f"webhooks/{webhook.pk}/?resend={webhook.deliveries.get().pk}")
    submit(admin, f"webhooks/{webhook.pk}/change/", url=webhook.url)
    passwords = {"password1": PASSWORD, "password2": PASSWORD}
    submit(admin, "auth/user/add/", username="secret-user", **passwords)
    user = User.objects.get(username="secret-user")
    submit(admin, f"auth/user/{user.pk}/password/", **passwords)
    submit(admin, f"auth/user/{user.pk}/change/", is_superuser="on")
    board.send("cheat", 1, metadata="secret-metadata")
    submit(admin, "ledger/void/?user_id=bo", reason="r")
    audit_trail.record(audit_trail.key_actor(key.pk), "ban", user_id="cheat")
    audit_trail.record("command line", "an action yet to be listed", "secret-host")
    Run.objects.create(job="preview_upload", finished_at=key.created_at, outcome="secret-cell")
    ids = {"key": key.pk, "webhook": webhook.pk, "user": user.pk, "void": Void.objects.get().pk}
    return {n: f"/admin/{at.format(board=board.slug, **ids)}" for n, (_, at) in ROUTES.items()}


def everything_stored():
    models = [model for model in apps.get_models() if model._meta.app_label != "sessions"]
    return {model: list(model._base_manager.values()) for model in models}


def test_every_route_has_a_row():
    assert {name for name, _, _ in admin_routes()} == set(ROUTES)


def test_a_stranger_is_sent_to_the_login(addresses):
    before = everything_stored()
    for name, address in addresses.items():
        if ROUTES[name][0] != EVERYONE:
            for method in METHODS:
                assert Client().generic(method, address).url.startswith("/admin/login/"), name
    assert everything_stored() == before


@pytest.mark.parametrize("roles", [[], [MODERATOR], [MANAGER], [MODERATOR, MANAGER]], ids=str)
def test_a_role_is_told_that_it_may_not_use_other_routes(log_in, addresses, roles):
    client = log_in(*roles)
    before = everything_stored()
    for name, address in addresses.items():
        if ROUTES[name][0] not in (EVERYONE, STAFF, *roles):
            assert "Your role does not allow this" in client.get(address).text, name
            for method in METHODS:
                assert client.generic(method, address).status_code == 403, (name, method)
    assert everything_stored() == before


@pytest.mark.parametrize("roles", [[], [MODERATOR], [MANAGER], [SUPERUSER]], ids=str)
def test_a_role_opens_its_own_routes_and_learns_only_its_own_secrets(log_in, addresses, roles):
    is_superuser = roles == [SUPERUSER]
    client = log_in(*[] if is_superuser else roles, is_superuser=is_superuser)
    held = [EVERYONE, STAFF, *roles, *[MODERATOR, MANAGER] * is_superuser]
    pages = {name: client.get(address) for name, address in addresses.items()}
    opened = {name for name, page in pages.items() if page.status_code != 403}
    assert opened == {name for name, (least, _) in ROUTES.items() if least in held}
    seen = {secret for secret in SECRETS if any(secret in page.text for page in pages.values())}
    assert seen == {secret for secret, least in SECRETS.items() if least in held}


def test_django_s_own_permissions_do_not_open_the_users(log_in, addresses):
    Group.objects.get(name=MODERATOR).permissions.add(*Permission.objects.all())
    client = log_in(MODERATOR)
    for name, (least, _) in ROUTES.items():
        if least == SUPERUSER:
            assert client.get(addresses[name]).status_code == 403, name
