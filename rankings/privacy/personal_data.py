"""The one list of where a player can be stored. An erasure goes through all of it.

A model with a foreign key to Player is on the list by itself: its rows are exported, and deleted
(or unlinked, with SET_NULL). For any other place, an app registers a function in its `erasure.py`:

    @eraser
    def erase_from_comments(player: ErasedPlayer) -> None:
        for comment in Comment.objects.all():
            comment.text = player.redact(comment.text)
            comment.save()
"""

from collections.abc import Callable, Iterator
from typing import Any

from django.db import models
from django.db.models import QuerySet
from django.utils.module_loading import autodiscover_modules

from players.models import Player
from players.words import search_key
from rankings.privacy.models import FormerName
from rankings.privacy.redaction import Redactor, is_lone_word

# Each name is a pattern to try on every reason, while the player is locked.
MOST_FORMER_NAMES = 100


class ErasedPlayer:
    """The player who is being erased. `redact` takes their id and names out of typed text.

    Players choose their names. So that no choice can blank what was written about others, a lone
    word and a name that another player has count only where the text shows them to be this player.
    """

    def __init__(self, user_id: str, user_name: str) -> None:
        self.user_id = user_id
        self.user_name = user_name
        former = FormerName.objects.filter(player=user_id).order_by("-pk")
        self.names = {user_name, *former.values_list("name", flat=True)[:MOST_FORMER_NAMES]}
        ambiguous = {name for name in self.names if is_lone_word(name) or self._is_shared(name)}
        self.redact = Redactor(user_id, *self.names - ambiguous, ambiguous=ambiguous).redact

    def _is_shared(self, name: str) -> bool:
        others = Player.objects.filter(search_key=search_key(name), user_name__iexact=name)
        return others.exclude(pk=self.user_id).exists()


Eraser = Callable[[ErasedPlayer], None]

_erasers: list[Eraser] = []


def eraser(erase: Eraser) -> Eraser:
    """Registers a function that removes a player from one place.

    It runs in the erasure's transaction, after their events are deleted and before their other
    rows are. That transaction may be retried, so it must change nothing outside the database.
    """
    _erasers.append(erase)
    return erase


def erase_everywhere(player: ErasedPlayer) -> None:
    """Runs every eraser, then deletes the player and the rows that point at them."""
    autodiscover_modules("erasure")
    for erase in _erasers:
        erase(player)
    for link, rows in rows_about(player.user_id):
        if link.on_delete is not models.SET_NULL:
            rows.delete()
    Player.objects.filter(pk=player.user_id).delete()


def lock_player(user_id: str) -> Player | None:
    """Locks the player, so that what this transaction stores about them cannot miss an erasure."""
    return Player.objects.select_for_update().filter(pk=user_id).first()


def rows_about(user_id: str) -> Iterator[tuple[models.ForeignObjectRel, QuerySet[Any]]]:
    """Each foreign key to Player, in whichever app, with the rows that point at this one."""
    for link in Player._meta.get_fields(include_hidden=True):
        if isinstance(link, models.ForeignObjectRel):
            model: Any = link.related_model
            yield link, model._base_manager.filter(**{link.field.name: user_id})
