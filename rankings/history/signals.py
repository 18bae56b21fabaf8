"""How apps above this one take part in archiving and restoring."""

from django.dispatch import Signal

# Sent with `season`. A receiver returns True while it is part of the way through changing that
# season, and no final table is made until it has finished.
checking_for_unfinished_changes = Signal()

# Sent with a complete `table` and `progress` before the table is published, outside any transaction
# and perhaps more than once. A receiver returns False if it has given way to a newer table.
preparing_to_publish = Signal()

# Sent with `void` before a restore changes anything. A receiver may raise a Refusal.
restoring_void = Signal()
