"""The bodies that carry scores, over HTTP and on the queue."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any

from msgspec import Meta, Struct

from players import profiles
from rankings.core.refusals import Refusal
from rankings.scoring import values
from rankings.scoring.scores import (
    Id,
    Score,
    SentColumns,
    Submission,
    UserName,
    check_user_name,
    clean_columns,
)
from rankings.scoring.values import OptionalTime, SentNumber, SentVersion

MOST_SCORES = 1000

_NAME_FIELD = re.compile(rb'("user_?name"\s*:\s*)("(?:[^"\\]|\\.)*+")')


def mend_names(body: bytes) -> bytes:
    """Drops half characters from the names in a JSON body, which would make all of it unreadable.

    A game that shortens a name may cut an emoji in two, and that must not cost the score.
    """

    def mend(field: re.Match[bytes]) -> bytes:
        with suppress(ValueError):
            name = json.loads(field[2].decode(errors="ignore")).encode(errors="ignore").decode()
            return field[1] + json.dumps(name).encode()
        return field[0]

    return _NAME_FIELD.sub(mend, body)


def _check_count(items: list[Any], field: str) -> None:
    if len(items) > MOST_SCORES:
        raise Refusal("too_large", f"has {len(items):,} items; the limit is {MOST_SCORES:,}", field)


class Batch(Struct, forbid_unknown_fields=True):
    """Scores for any players and boards, taken all together or not at all."""

    scores: Annotated[list[Score], Meta(extra_json_schema={"maxItems": MOST_SCORES})]

    def submission(self) -> Submission:
        _check_count(self.scores, "scores")
        return Submission(self.scores)

    @staticmethod
    def path_to(field: str, item: int) -> str:
        return f"scores[{item}].{field}"


class RatedPlayer(Struct, forbid_unknown_fields=True):
    user_id: Id
    rating: SentNumber
    games: Annotated[SentVersion, Meta(description="Games played so far: the highest count wins")]
    user_name: UserName = None
    username: Annotated[UserName, Meta(description="Another name for user_name")] = None
    columns: SentColumns = None

    def __post_init__(self) -> None:
        profiles.clean_id(self.user_id, "user_id")
        self.rating = values.clean_number(self.rating, "rating")
        self.games = values.clean_version(self.games, "games")
        self.columns = clean_columns(self.columns or {})
        check_user_name(self.user_name, "user_name")
        check_user_name(self.username, "username")
        if self.user_name is None:
            self.user_name = self.username


class Game(Struct, forbid_unknown_fields=True):
    """A finished rated game."""

    game_id: Id
    players: Annotated[list[RatedPlayer], Meta(min_length=1)]
    board: Annotated[str, Meta(description="One with the rule latest; or time_control")] = ""
    time_control: Annotated[str, Meta(description="Another name for board")] = ""
    at: OptionalTime = None
    group: Annotated[Id | None, Meta(description="Needed on a grouped board")] = None

    def __post_init__(self) -> None:
        profiles.clean_id(self.game_id, "game_id")
        if len({self.board, self.time_control} - {""}) != 1:
            raise ValueError("board or time_control must name the game's one board")
        if self.group is not None:
            self.group = profiles.clean_group(self.group)
        if self.at is not None:
            self.at = values.clean_moment(self.at)

    def submission(self) -> Submission:
        _check_count(self.players, "players")
        board, game_id, at = self.board or self.time_control, self.game_id, self.at
        scores = [
            Score(
                each.user_id,
                each.rating,
                board,
                game_id,
                at,
                each.games,
                each.user_name,
                columns=each.columns,
                group=self.group,
            )
            for each in self.players
        ]
        return Submission(scores, required_rule="latest")

    @staticmethod
    def path_to(field: str, item: int) -> str:
        names = {"board": "board or time_control", "points": f"players[{item}].rating"}
        if field in ("at", "group"):
            return field
        if field.startswith(("columns", "user_id")):
            return f"players[{item}].{field}"
        return names.get(field, f"game_id (for players[{item}])")
