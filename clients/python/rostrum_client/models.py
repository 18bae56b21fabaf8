"""What is sent and answered. Fields have the names that they have in the HTTP API."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from decimal import Decimal
from typing import Any, Self

Number = int | Decimal


@dataclass(frozen=True, kw_only=True)
class Score:
    """One result for one player."""

    board: str
    points: Number | float
    user_id: str | None = None
    """A client with a token may leave it out."""
    event_id: str | None = None
    """Makes the score count once. A random one if left out; the match's own id is better."""
    at: datetime | None = None
    """With its zone. Picks the season; now if left out. A client with a token must leave it out."""
    group: str | None = None
    columns: Mapping[str, Number | float] | None = None
    version: int | None = None
    user_name: str | None = None
    country: str | None = None
    avatar_url: str | None = None
    metadata: Any = None


@dataclass(frozen=True)
class Answer:
    @classmethod
    def parse(cls, content: Mapping[str, Any]) -> Self:
        """Ignores the fields that a later server may add."""
        return cls(**{f.name: content[f.name] for f in fields(cls) if f.name in content})


@dataclass(frozen=True, kw_only=True)
class Receipt(Answer):
    """A score's outcome. `duplicate` is also true if only the answer to an attempt was lost."""

    board: str
    season: str
    user_id: str
    score: Number | None
    rank: int | None
    changed: bool
    duplicate: bool
    columns: dict[str, Number] | None = None
    group: str | None = None
    tier: str | None = None
    results_needed: int = 0
    profile_ignored: bool = False


@dataclass(frozen=True, kw_only=True)
class Entry(Answer):
    """A player's row on a board."""

    rank: int
    position: int
    user_id: str
    user_name: str
    country: str | None
    avatar_url: str | None
    score: Number
    columns: dict[str, Number] | None = None
    group: str | None = None
    tier: str | None = None
    zone: str | None = None
    rank_among: int | None = None
    """The rank among the friends that were asked for."""
    metadata: Any = None


@dataclass(frozen=True, kw_only=True)
class Standing(Entry):
    """One player's entry, and the table that it is in."""

    board: str
    season: str
    total: int
    percentile: Number


@dataclass(frozen=True, kw_only=True)
class Ranking(Answer):
    """Some entries of a table that has `total` in all."""

    board: str
    season: str
    total: int
    data: list[Entry] = field(default_factory=list)

    @classmethod
    def parse(cls, content: Mapping[str, Any]) -> Self:
        return super().parse({**content, "data": [Entry.parse(row) for row in content["data"]]})


@dataclass(frozen=True, kw_only=True)
class Board(Answer):
    """What a game needs to show a board. `season` is the current one."""

    slug: str
    name: str
    season: str | None
    rule: str
    order: str
    period: str
    decimals: int
    format: str


@dataclass(frozen=True, kw_only=True)
class PlayerToken(Answer):
    """Lets a client write as one player."""

    user_id: str
    token: str = field(repr=False)
    expires_at: datetime | None
    """None for a guest."""

    @classmethod
    def parse(cls, content: Mapping[str, Any]) -> Self:
        time = content["expires_at"]
        return super().parse({**content, "expires_at": time and datetime.fromisoformat(time)})


@dataclass(frozen=True, kw_only=True)
class Grant(Answer):
    """A reward that a player has won."""

    id: int
    board: str
    season: str
    user_id: str | None
    reward: str
    rank: int
    state: str
    deserved: bool
    group: str | None = None
    duplicate: bool = False
    """After a claim: whether that `claim_id` had come before."""


@dataclass(frozen=True, kw_only=True)
class WebhookMessage(Answer):
    """A verified message. A `ping` has only its `type`."""

    type: str
    board: str | None = None
    season: str | None = None
    revision: int | None = None
