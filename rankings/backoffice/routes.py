from django.contrib.admin import AdminSite
from django.urls import URLPattern, path

from rankings.backoffice.views import (
    boards,
    corrections,
    imports,
    jobs,
    keys,
    ledger,
    players,
    seasons,
    webhooks,
)
from rankings.backoffice.views.base import Page
from rankings.backoffice.views.setup import set_up

_BOARD = "boards/<str:board>/"
_SEASON = f"{_BOARD}seasons/<str:season>/"
_PLAYER = "players/<id:user_id>/"

PAGES: dict[str, tuple[str, type[Page]]] = {
    "index": ("", boards.FrontPage),
    "add_board": ("add-board/", boards.AddBoard),
    "board": (_BOARD, boards.BoardPage),
    "change_board": (f"{_BOARD}change/", boards.ChangeBoard),
    "schedule_season": (f"{_BOARD}schedule/", seasons.ScheduleSeason),
    "season": (_SEASON, seasons.StandingsPage),
    "download": (f"{_SEASON}download/", seasons.Download),
    "move_season": (f"{_SEASON}dates/", seasons.MoveSeason),
    "close_season": (f"{_SEASON}close/", seasons.CloseSeason),
    "cancel_season": (f"{_SEASON}cancel/", seasons.CancelSeason),
    "players": ("players/", players.PlayersPage),
    "player": (_PLAYER, players.PlayerPage),
    "correct": (f"{_PLAYER}correct/", corrections.Correct),
    "ban": (f"{_PLAYER}ban/", players.Ban),
    "lift_ban": (f"{_PLAYER}lift-ban/", players.LiftBan),
    "erase": (f"{_PLAYER}erase/", players.Erase),
    "export_player": (f"{_PLAYER}export/", players.Export),
    "imports": ("imports/", imports.ImportsPage),
    "add_upload": ("imports/upload/", imports.AddUpload),
    "upload": ("imports/upload/<int:pk>/", imports.UploadPage),
    "undo_import": ("imports/<int:pk>/undo/", imports.UndoImport),
    "ledger": ("ledger/", ledger.LedgerPage),
    "void": ("ledger/void/", ledger.VoidEvents),
    "voids": ("voids/", ledger.VoidsPage),
    "restore": ("voids/<int:pk>/restore/", ledger.RestoreVoid),
    "audit": ("audit/", ledger.AuditPage),
    "keys": ("keys/", keys.KeysPage),
    "add_key": ("keys/add/", keys.AddKey),
    "revoke_key": ("keys/<int:pk>/revoke/", keys.RevokeKey),
    "webhooks": ("webhooks/", webhooks.WebhooksPage),
    "add_webhook": ("webhooks/add/", webhooks.EditWebhook),
    "webhook": ("webhooks/<int:pk>/", webhooks.WebhookPage),
    "change_webhook": ("webhooks/<int:pk>/change/", webhooks.EditWebhook),
    "delete_webhook": ("webhooks/<int:pk>/delete/", webhooks.DeleteWebhook),
    "jobs": ("jobs/", jobs.JobsPage),
    "check": ("jobs/check/", jobs.StartCheck),
    "rebuild": ("jobs/rebuild/", jobs.StartRebuild),
}


def routes(site: AdminSite) -> list[URLPattern]:
    return [
        path("setup/", set_up, name="setup"),
        *(
            path(at, site.admin_view(page.as_view()), name=name)
            for name, (at, page) in PAGES.items()
        ),
    ]
