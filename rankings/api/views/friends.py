"""The route for long lists of friends, which `serve` also answers without Django."""

from django.http import HttpResponse
from django.urls import path
from rest_framework.request import Request

from rankings.api.access import PUBLIC, authorization_of
from rankings.api.base import ApiView, raw_body_of, raw_query_of, respond
from rankings.api.friends import FriendsListing, FriendsQuery, answer_friends
from rankings.api.schema import documented
from rankings.api.wire import Call


class FriendsView(ApiView):
    @documented(
        "list_friends",
        "Up to 1,000 players, with their ranks on the board and among themselves",
        tag="Reading",
        body=FriendsQuery,
        answers={200: FriendsListing},
        scopes=PUBLIC,
    )
    def post(self, request: Request) -> HttpResponse:
        query, body = raw_query_of(request), raw_body_of(request)
        call = Call("friends", "", query, authorization_of(request), body)
        return respond(answer_friends([call])[0])


urlpatterns = [path("friends", FriendsView.as_view())]
