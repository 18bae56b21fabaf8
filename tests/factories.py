"""Builds the tests' boards, seasons, players and keys."""

from datetime import UTC, datetime, timedelta

import factory

from players.models import Player
from rankings.api import keys
from rankings.scoring.changes import set_profile
from seasons.models import Board, Season


class BoardFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = Board

    # Never reused, so a server that outlives one test has nothing cached under the name.
    slug = factory.Sequence(lambda number: f"board-{number}")
    # A test on the real clock must not fail for running across the end of a month.
    period = "none"


class SeasonFactory(factory.django.DjangoModelFactory):
    """A season of a manual board, which began an hour ago."""

    class Meta:
        model = Season

    board = factory.SubFactory(BoardFactory, period="manual")
    slug = factory.Sequence(lambda number: f"season-{number}")
    starts_at = factory.LazyFunction(lambda: datetime.now(UTC) - timedelta(hours=1))


class PlayerFactory(factory.django.DjangoModelFactory):
    """A player with no score, stored as the API stores one, so that a search finds the name."""

    class Meta:
        model = Player

    user_id = factory.Sequence(lambda number: f"player-{number}")

    @classmethod
    def _create(cls, model_class, user_id, **profile):
        set_profile(user_id, **profile)
        return model_class.objects.get(pk=user_id)


class KeyFactory(factory.Factory):
    """Gives the key itself, as a game server sends it. Only its digest is stored."""

    class Meta:
        model = keys.create_key

    name = factory.Sequence(lambda number: f"key-{number}")
    scopes = ("write",)
    boards = ()
    actor = "command line"


def create_key(name, scopes=KeyFactory.scopes, boards=()):
    """`KeyFactory`, with positional arguments."""
    return KeyFactory(name=name, scopes=scopes, boards=boards)
