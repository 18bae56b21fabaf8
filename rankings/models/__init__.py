from rankings.models.erasures import ErasedEvent
from rankings.models.keys import ApiKey
from rankings.models.ledger import Event
from rankings.models.standings import OutboxRow, Pulse, Standing

__all__ = ["ApiKey", "ErasedEvent", "Event", "OutboxRow", "Pulse", "Standing"]
