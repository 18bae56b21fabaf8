"""Erases a player from dead letters, in the database and in the broker."""

from django.conf import settings

from rankings.intake import tasks, unpublished
from rankings.intake.models import UnpublishedLetter
from rankings.intake.redaction import ids_in_message, without_players
from rankings.privacy.personal_data import ErasedPlayer, eraser


@eraser
def erase_from_dead_letters(player: ErasedPlayer) -> None:
    for row in UnpublishedLetter.objects.select_for_update():
        message = unpublished.read(row)
        if player.user_id not in ids_in_message(message.body):
            continue
        if rest := without_players(message, {player.user_id}):
            row.parts.all().delete()
            unpublished.write(row, rest)
        else:
            row.delete()
    # By a job, since no transaction covers the broker.
    if settings.QUEUE_URL:
        tasks.clean_dead_letters.ask()
