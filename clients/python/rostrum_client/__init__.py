"""A client for Rostrum, the self-hosted leaderboard."""

from rostrum_client.clients import AsyncClient, Client
from rostrum_client.errors import RostrumError
from rostrum_client.models import (
    Board,
    Entry,
    Grant,
    PlayerToken,
    Ranking,
    Receipt,
    Score,
    Standing,
    WebhookMessage,
)
from rostrum_client.webhooks import verify_webhook

__all__ = [
    "AsyncClient",
    "Board",
    "Client",
    "Entry",
    "Grant",
    "PlayerToken",
    "Ranking",
    "Receipt",
    "RostrumError",
    "Score",
    "Standing",
    "WebhookMessage",
    "verify_webhook",
]
