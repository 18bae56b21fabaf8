from django.urls import path

from rankings.pages.views import boards, history, players

app_name = "pages"
urlpatterns = [
    path("", boards.front, name="front"),
    path("leaderboards/<str:slug>", boards.board, name="board"),
    path("leaderboards/<str:slug>/embed", boards.embed),
    path("leaderboards/<str:slug>/history", history.hall_of_fame),
    path("leaderboards/<str:slug>/distribution", history.distribution),
    path("leaderboards/<str:slug>/search", players.search),
    path("leaderboards/<str:slug>/players/<id:user_id>", players.player),
    path("leaderboards/<str:slug>/players/<id:user_id>/row", players.row),
]
