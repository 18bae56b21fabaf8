from django.urls import path
from django.views.generic import RedirectView

from rankings.pages.views import boards, history, players, search, teams

_BOARD = "leaderboards/<str:slug>"
_pages = [
    path("leaderboards", RedirectView.as_view(pattern_name="pages:front", query_string=True)),
    path(_BOARD, boards.board, name="board"),
    path(f"{_BOARD}/embed", boards.embed),
    path(f"{_BOARD}/history", history.hall_of_fame),
    path(f"{_BOARD}/distribution", history.distribution),
    path(f"{_BOARD}/search", search.search),
    path(f"{_BOARD}/players/<id:user_id>", players.player),
    path(f"{_BOARD}/players/<id:user_id>/row", players.row),
    path(f"{_BOARD}/teams/<id:user_id>", teams.team),
    path(f"{_BOARD}/teams/<id:user_id>/row", players.row),
]

app_name = "pages"
urlpatterns = [
    path("", boards.front, name="front"),
    *_pages,
    *(path(f"{page.pattern}/", boards.without_trailing_slash) for page in _pages),
]
