"""How apps above this one take part in archiving and restoring."""

from django.dispatch import Signal

# Sent with `season`. A receiver returns True while it is part of the way through changing that
# season, and no final table is made until it has finished.
checking_for_unfinished_changes = Signal()

# Sent with `void` before a restore changes anything. A receiver may raise a Refusal.
restoring_void = Signal()
