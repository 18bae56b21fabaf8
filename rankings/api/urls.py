"""The routes under /v1."""

from django.http import HttpRequest, HttpResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.views import SpectacularSwaggerSplitView

from rankings.api.access import PUBLIC, allow
from rankings.api.base import ApiView, respond
from rankings.api.schema import openapi_json
from rankings.api.views import (
    boards,
    exports,
    feed,
    friends,
    grants,
    groups,
    moderation,
    players,
    scores,
    seasons,
    tokens,
)
from rankings.api.wire import JSON_HEADERS, problem
from rankings.core.refusals import Refusal


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    detail = "There is no such route. None ends in a slash; /v1/docs lists them all."
    return respond(problem(Refusal("not_found", detail)))


class OpenApiView(ApiView):
    # It is left out of the schema that it serves.
    schema = None

    @allow(PUBLIC)
    def get(self, request: HttpRequest) -> HttpResponse:
        headers = dict(JSON_HEADERS) | {"content-type": "application/vnd.oai.openapi+json"}
        return HttpResponse(openapi_json(), headers=headers)


urlpatterns = [
    path("scores", scores.ScoresView.as_view()),
    path("scores/<id:user_id>", scores.PlayerScoreView.as_view()),
    path("scores/<id:user_id>/around", scores.AroundView.as_view()),
    path("batches", scores.BatchesView.as_view()),
    path("games", scores.GamesView.as_view()),
    path("players/<id:user_id>", players.PlayerView.as_view()),
    path("boards", boards.BoardsView.as_view()),
    path("boards/<str:slug>", boards.BoardView.as_view()),
    path("boards/<str:slug>/seasons/<str:season>/export", exports.ExportView.as_view()),
    path("events", moderation.EventsView.as_view()),
    path("events/<id:event_id>", moderation.EventView.as_view()),
    path("voids", moderation.VoidsView.as_view()),
    path("voids/<int:void_id>", moderation.VoidView.as_view()),
    path("players/<id:user_id>/ban", moderation.BanView.as_view()),
    path("players/<id:user_id>/export", moderation.PlayerExportView.as_view()),
    *groups.urlpatterns,
    *seasons.urlpatterns,
    *friends.urlpatterns,
    *tokens.urlpatterns,
    *grants.urlpatterns,
    *feed.urlpatterns,
    path("openapi.json", OpenApiView.as_view(), name="openapi"),
    path("docs", SpectacularSwaggerSplitView.as_view(url_name="openapi"), name="api-docs"),
    re_path("", no_such_route),
]
