"""What is submitted, and what is answered. One definition serves the API, the queue and files."""

from collections.abc import Callable, Sequence, ValuesView
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct

from players import profiles
from rankings.models.ledger import LARGEST_METADATA, LONGEST_REASON
from rankings.queries.entries import ShownGroup, ShownTier
from rankings.scoring import values
from rankings.scoring.values import OptionalNumber, OptionalTime, OptionalVersion, SentNumber
from rankings.tokens.signing import Token
from seasons.columns import MOST_COLUMNS, ShownColumns
from seasons.models import DEFAULT_BOARD

DEEPEST_METADATA = 32

Id = Annotated[str | int, Meta(description="1 to 64 characters; an integer counts as its digits")]
AwareDatetime = Annotated[datetime, Meta(tz=True)]
# Typed Any so that it is a string once it is cleaned. A name such as 1337 may come as a number.
UserName = Annotated[Any, Meta(extra_json_schema={"type": ["string", "number", "null"]})]
SentColumns = Annotated[
    dict[str, OptionalNumber] | None, Meta(description="The board's columns, by name")
]
# Says whether a key may write to the board with this slug.
BoardFilter = Callable[[str], bool]

encode_json = msgspec.json.Encoder(decimal_format="number").encode


class Score(Struct, forbid_unknown_fields=True, gc=False):
    """One result for one player."""

    user_id: Annotated[Id, Meta(examples=["ann"])]
    points: Annotated[SentNumber, Meta(examples=[1])]
    board: str = DEFAULT_BOARD
    event_id: Annotated[Id | None, Meta(description="Makes a retry safe")] = None
    at: Annotated[OptionalTime, Meta(description="Picks the season; now if left out")] = None
    version: Annotated[OptionalVersion, Meta(description="Orders results on a latest board")] = None
    user_name: UserName = None
    country: str | None = None
    avatar_url: str | None = None
    metadata: Annotated[Any, Meta(description="Any JSON, up to 2 KiB")] = None
    correction: Annotated[str | None, Meta(description="A reason; needs the scope moderate")] = None
    columns: SentColumns = None
    group: Annotated[Id | None, Meta(description="Needed on a grouped board")] = None

    def __post_init__(self) -> None:
        self.user_id = profiles.clean_id(self.user_id, "user_id")
        self.points = values.clean_number(self.points, "points")
        if self.columns:
            self.columns = clean_columns(self.columns)
        if self.group is not None:
            self.group = profiles.clean_group(self.group)
        if self.event_id is not None:
            self.event_id = profiles.clean_id(self.event_id, "event_id")
        if self.at is not None:
            self.at = values.clean_moment(self.at)
        if self.version is not None:
            self.version = values.clean_version(self.version, "version")
        if self.user_name not in (None, ""):
            check_user_name(self.user_name, "user_name")
            self.user_name = profiles.clean_user_name(self.user_name) or self.user_id
        if self.country:
            self.country = profiles.clean_country(self.country)
        if self.avatar_url:
            profiles.clean_avatar_url(self.avatar_url)
        if self.metadata is not None:
            _check_metadata(self.metadata)
        if self.correction is not None:
            if not self.correction.strip():
                raise ValueError("correction must give a reason")
            profiles.clean_line(self.correction, "correction", LONGEST_REASON)

    def has_profile(self) -> bool:
        return bool(self.user_name or self.country or self.avatar_url)

    def applied_to(self, profile: profiles.Profile) -> profiles.Profile:
        """The profile, with what this score brings in place of what it had."""
        name, country, avatar_url = profile
        return profiles.Profile(
            self.user_name or name, self.country or country, self.avatar_url or avatar_url
        )


def clean_columns(given: dict[str, Any]) -> dict[str, Any]:
    """Leaves out those that are null."""
    if len(given) > MOST_COLUMNS:
        raise ValueError(f"columns has {len(given)} names; a board has at most {MOST_COLUMNS}")
    return {
        name: value if type(value) is int else values.clean_number(value, f"columns.{name[:40]}")
        for name, value in given.items()
        if value is not None
    }


def check_user_name(name: object, field: str) -> None:
    if name is not None and type(name) not in (str, int, Decimal):
        raise ValueError(f"{field} must be a string")


def _check_metadata(metadata: object) -> None:
    if len(encode_json(metadata)) > LARGEST_METADATA:
        raise ValueError(f"metadata must be at most {LARGEST_METADATA} bytes of JSON")
    level = [metadata]
    for _ in range(DEEPEST_METADATA + 1):
        nested = [each.values() if isinstance(each, dict) else each for each in level]
        containers = [each for each in nested if isinstance(each, list | ValuesView)]
        if not containers:
            return
        level = [child for container in containers for child in container]
    raise ValueError(f"metadata must be nested at most {DEEPEST_METADATA} deep")


class Submission(Struct):
    """Scores that are taken all together or not at all."""

    scores: Sequence[Score]
    key_id: int | None = None
    # An import may fill seasons that have ended.
    import_id: int | None = None
    # For each score, the id to use if it has none. They start with OWN_ID_PREFIX. Except in an
    # import, whose ids are always new, they make it safe to submit the same scores again.
    own_ids: Sequence[str] | None = None
    # Rated games go to `latest` boards only.
    required_rule: str | None = None
    # When the scores were first sent, if they waited in a queue or a file. An erasure since then
    # keeps them out, whatever their `at`.
    sent_at: int | None = None
    # For a limited key: a profile is set only if this allows every board that the player is on.
    profile_boards: BoardFilter | None = None
    # Who makes its corrections, for the audit trail. The key, if left empty.
    actor: str = ""
    # Refuses a score that would leave the player's score as it is.
    must_change: bool = False
    # The player's token that sent it, if one did.
    token: Token | None = None
    # Is called within the transaction, before anything is saved. It raises to stop the whole batch.
    fence: Callable[[], None] | None = None


class Receipt(Struct, gc=False, omit_defaults=True):
    """A score's outcome."""

    board: str
    season: str
    user_id: str
    score: Annotated[Any, Meta(extra_json_schema={"type": ["number", "null"]})]
    rank: Annotated[int | None, Meta(description="Null if not ranked, or if it cannot be read")]
    changed: bool
    duplicate: Annotated[
        bool, Meta(description="Nothing was added: it is a repeat, or from before an erasure")
    ]
    columns: ShownColumns = UNSET
    group: ShownGroup = UNSET
    tier: ShownTier = UNSET
    results_needed: Annotated[int, Meta(description="Present while short of min_results")] = 0
    profile_ignored: Annotated[
        bool, Meta(description="Present if the score counted, but this key may not set the profile")
    ] = False
