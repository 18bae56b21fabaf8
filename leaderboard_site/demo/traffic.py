"""Stands in for a game server, and reports results through the API."""

import threading
from contextlib import suppress
from itertools import count

import httpx

from leaderboard_site.demo.world import World
from rankings.core.periodic import repeat
from rankings.scoring.bodies import Batch
from rankings.scoring.scores import encode_json

PAUSE_SECONDS = 1
SECONDS_TO_A_MATCH = 4
DUELS_IN_A_BATCH = 6


def start_traffic(world: World, url: str, key: str) -> None:
    """Sends games each second, for as long as the process lives."""
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    client = httpx.Client(base_url=url, headers=headers, trust_env=False)
    games = [*[world.wins] * 8, world.chess, world.chess, world.lap, world.lap, world.attempt]
    games += [world.raid] * 3
    seconds = count()

    def report_games() -> None:
        due = games if next(seconds) % SECONDS_TO_A_MATCH else [*games, world.match]
        # The arena's last season will end, and its refusal must not take the other games with it.
        for together in (due, [world.duel] * DUELS_IN_A_BATCH):
            batch = Batch([score for game in together for score in game()])
            # The server may be starting, or stopping.
            with suppress(httpx.TransportError):
                client.post("/v1/batches", content=encode_json(batch))

    repeat(report_games, PAUSE_SECONDS, threading.Event(), "play the demo's games")
