"""Every address under /admin/, but for Django's own: the login, passwords and users."""

from typing import Any

from django.contrib.auth.models import User
from django.urls import path

from rankings.backoffice.admin.audit import AuditEntryAdmin
from rankings.backoffice.admin.boards import BoardAdmin, SeasonAdmin
from rankings.backoffice.admin.jobs import JobAdmin
from rankings.backoffice.admin.keys import ApiKeyAdmin
from rankings.backoffice.admin.webhooks import WebhookAdmin
from rankings.backoffice.site import site
from rankings.backoffice.users import StaffAdmin
from rankings.backoffice.views import (
    boards,
    corrections,
    deletion,
    grants,
    groups,
    imports,
    jobs,
    keys,
    ledger,
    players,
    seasons,
    webhooks,
)
from rankings.backoffice.views.setup import set_up

site.register(User, StaffAdmin)
_admins: dict[type, Any] = {type(each): each for each in site._registry.values()}
_boards, _keys = _admins[BoardAdmin], _admins[ApiKeyAdmin]
_webhooks = _admins[WebhookAdmin]

_BOARD = "boards/<str:board>/"
_SEASON = f"{_BOARD}seasons/<str:season>/"
_PLAYER = "players/<id:user_id>/"

# The views of a `ModelAdmin` have the names that Django gives them.
_VIEWS: dict[str, tuple[str, Any]] = {
    "index": ("", _boards.changelist_view),
    "seasons_board_changelist": ("boards/", _boards.changelist_view),
    "board": (_BOARD, _boards.board_view),
    "seasons_season_changelist": ("seasons/", _admins[SeasonAdmin].changelist_view),
    "rankings_apikey_changelist": ("keys/", _keys.changelist_view),
    "add_key": ("keys/add/", keys.AddKey.as_view()),
    "rankings_apikey_change": ("keys/<str:object_id>/", _keys.change_view),
    "webhooks_webhook_changelist": ("webhooks/", _webhooks.changelist_view),
    "webhooks_webhook_add": ("webhooks/add/", _webhooks.add_view),
    "webhooks_webhook_change": ("webhooks/<str:object_id>/change/", _webhooks.change_view),
    "jobs_run_changelist": ("jobs/", _admins[JobAdmin].changelist_view),
    "history_auditentry_changelist": ("audit/", _admins[AuditEntryAdmin].changelist_view),
    "add_board": ("add-board/", boards.AddBoard.as_view()),
    "change_board": (f"{_BOARD}change/", boards.ChangeBoard.as_view()),
    "delete_board": (f"{_BOARD}delete/", deletion.DeleteBoard.as_view()),
    "schedule_season": (f"{_BOARD}schedule/", seasons.ScheduleSeason.as_view()),
    "season": (_SEASON, seasons.StandingsPage.as_view()),
    "download": (f"{_SEASON}download/", seasons.Download.as_view()),
    "rename_group": (f"{_SEASON}rename-group/", groups.RenameGroup.as_view()),
    "move_season": (f"{_SEASON}dates/", seasons.MoveSeason.as_view()),
    "close_season": (f"{_SEASON}close/", seasons.CloseSeason.as_view()),
    "cancel_season": (f"{_SEASON}cancel/", seasons.CancelSeason.as_view()),
    "players": ("players/", players.PlayersPage.as_view()),
    "player": (_PLAYER, players.PlayerPage.as_view()),
    "correct": (f"{_PLAYER}correct/", corrections.Correct.as_view()),
    "ban": (f"{_PLAYER}ban/", players.Ban.as_view()),
    "lift_ban": (f"{_PLAYER}lift-ban/", players.LiftBan.as_view()),
    "erase": (f"{_PLAYER}erase/", players.Erase.as_view()),
    "export_player": (f"{_PLAYER}export/", players.Export.as_view()),
    "imports": ("imports/", imports.ImportsPage.as_view()),
    "add_upload": ("imports/upload/", imports.AddUpload.as_view()),
    "upload": ("imports/upload/<int:pk>/", imports.UploadPage.as_view()),
    "undo_import": ("imports/<int:pk>/undo/", imports.UndoImport.as_view()),
    "ledger": ("ledger/", ledger.LedgerPage.as_view()),
    "void": ("ledger/void/", ledger.VoidEvents.as_view()),
    "voids": ("voids/", ledger.VoidsPage.as_view()),
    "restore": ("voids/<int:pk>/restore/", ledger.RestoreVoid.as_view()),
    "replace_token_secret": ("ledger/end-tokens/", keys.ReplaceTokenSecret.as_view()),
    "grants": ("grants/", grants.GrantsPage.as_view()),
    "release_grant": ("grants/<int:pk>/release/", grants.ReleaseGrant.as_view()),
    "revoke_key": ("keys/<int:pk>/revoke/", keys.RevokeKey.as_view()),
    "webhook": ("webhooks/<int:pk>/", webhooks.WebhookPage.as_view()),
    "delete_webhook": ("webhooks/<int:pk>/delete/", webhooks.DeleteWebhook.as_view()),
    "check": ("jobs/check/", jobs.StartCheck.as_view()),
    "rebuild": ("jobs/rebuild/", jobs.StartRebuild.as_view()),
}

site.own_urls = [
    path("setup/", set_up, name="setup"),
    *(path(at, site.admin_view(view), name=name) for name, (at, view) in _VIEWS.items()),
]
urlpatterns = [path("", site.urls)]
