"""The routes that `serve` also answers without Django, from the same two functions."""

from django.http import HttpResponse
from rest_framework.request import Request

from rankings.api import reads
from rankings.api.access import PUBLIC, authorization_of
from rankings.api.base import ApiView, raw_body_of, raw_query_of, respond
from rankings.api.keys import TOKEN
from rankings.api.schema import documented
from rankings.api.wire import Call
from rankings.api.writes import Receipts, answer_writes
from rankings.scoring.bodies import Batch, Game
from rankings.scoring.scores import Receipt, Score

# Which of the two each score needs is checked once the body is read.
_WRITERS = ("write", "moderate")
_WRITERS_AND_PLAYERS = (*_WRITERS, TOKEN)


def _read(request: Request, route: str, user_id: str = "") -> HttpResponse:
    call = Call(route, user_id, raw_query_of(request), authorization_of(request))
    return respond(reads.answer_reads([call])[0])


def _write(request: Request, route: str) -> HttpResponse:
    call = Call(route, "", raw_query_of(request), authorization_of(request), raw_body_of(request))
    return respond(answer_writes([call])[0])


class ScoresView(ApiView):
    @documented(
        "list_scores",
        "A page of the board, or some friends",
        tag="Reading",
        query=reads.ListQuery,
        answers={200: reads.Listing},
        scopes=PUBLIC,
    )
    def get(self, request: Request) -> HttpResponse:
        return _read(request, "scores")

    @documented(
        "submit_score",
        "Report one score",
        tag="Writing",
        body=Score,
        answers={200: Receipt},
        scopes=_WRITERS_AND_PLAYERS,
    )
    def post(self, request: Request) -> HttpResponse:
        return _write(request, "score")


class PlayerScoreView(ApiView):
    @documented(
        "get_score",
        "One player's rank",
        tag="Reading",
        query=reads.SeasonQuery,
        answers={200: reads.PlayerStanding},
        scopes=PUBLIC,
    )
    def get(self, request: Request, user_id: str) -> HttpResponse:
        return _read(request, "player", user_id)


class AroundView(ApiView):
    @documented(
        "list_scores_around",
        "A player and their neighbours",
        tag="Reading",
        query=reads.AroundQuery,
        answers={200: reads.Listing},
        scopes=PUBLIC,
    )
    def get(self, request: Request, user_id: str) -> HttpResponse:
        return _read(request, "around", user_id)


class BatchesView(ApiView):
    @documented(
        "submit_batch",
        "Report up to 1,000 scores, all or nothing",
        tag="Writing",
        body=Batch,
        answers={200: Receipts},
        scopes=_WRITERS_AND_PLAYERS,
    )
    def post(self, request: Request) -> HttpResponse:
        return _write(request, "batch")


class GamesView(ApiView):
    @documented(
        "submit_game",
        "Report a finished rated game",
        tag="Writing",
        body=Game,
        answers={200: Receipts},
        scopes=_WRITERS,
    )
    def post(self, request: Request) -> HttpResponse:
        return _write(request, "game")
