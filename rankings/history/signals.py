"""How apps above this one take part in archiving and restoring."""

from django.dispatch import Signal

# Each receiver returns the slugs of the boards that it is part of the way through changing.
# No final table of those is made until it has finished.
finding_held_boards = Signal()
# The same, for single seasons: each receiver returns their ids.
finding_held_seasons = Signal()

# Sent with `void` before a restore changes anything. A receiver may raise a Refusal.
restoring_void = Signal()
