"""How fast `rostrum consume` empties a queue of rated games: python -m benchmark.drain"""

import argparse
import os
import random
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import MySQLdb

from benchmark import report
from benchmark.players import user_id
from benchmark.stack import MARIADB_OPTIONS, data_folder
from tests import servers
from tests.servers import kafka, processes, rabbitmq
from tests.servers.commands import rostrum

GOAL = 10_000
GAMES_IN_A_PUBLICATION = 10_000


def games(numbers: range, players: int) -> Iterator[object]:
    """The first games bring in every player; the later ones are between any two."""
    chance = random.Random(numbers.start)
    for number in numbers:
        pair = [2 * number, 2 * number + 1]
        if pair[1] >= players:
            pair = chance.sample(range(players), 2)
        rated = [
            {"user_id": user_id(each), "rating": chance.randint(800, 2800), "games": number}
            for each in pair
        ]
        yield {"game_id": f"g{number:09}", "time_control": "blitz", "players": rated}


def drain(
    numbers: range,
    options: argparse.Namespace,
    env: dict[str, str],
    parts: dict[str, servers.Server],
    queue: rabbitmq.Queue | kafka.Topic,
) -> None:
    for start in range(0, len(numbers), GAMES_IN_A_PUBLICATION):
        queue.publish(games(numbers[start : start + GAMES_IN_A_PUBLICATION], options.players))
    database = MySQLdb.connect(
        servers.HOST, "root", database="rostrum", port=parts["MariaDB"].port, autocommit=True
    )
    with database, database.cursor() as cursor, ExitStack() as running:

        def committed() -> int:
            cursor.execute("SELECT COUNT(*) FROM rankings_event")
            return int(cursor.fetchone()[0]) // 2

        consumers = [
            running.enter_context(rabbitmq.consume(env | queue.env))
            for _ in range(options.consumers)
        ]
        groups = {name: [part] for name, part in parts.items()} | {"consumers": consumers}

        def spent() -> dict[str, float]:
            return {n: sum(processes.cpu_seconds(p.pid) for p in g) for n, g in groups.items()}

        count, before, started = numbers.stop - committed(), spent(), time.perf_counter()
        while queue.waiting():
            time.sleep(0.25)
        count -= numbers.stop - committed()
        per_second, after = count / (time.perf_counter() - started), spent()
    goal = report.verdict(f"{GOAL:,}", per_second >= GOAL)
    costs = [f"{name} {(after[name] - before[name]) / max(count, 1) * 1e6:.0f}" for name in groups]
    report.say(
        f"{per_second:,.0f} games/s ({goal}); CPU µs a game: {', '.join(costs)};"
        f" load average {os.getloadavg()[0]:.1f}"
    )


def start_queue(
    running: ExitStack, folder: Path, broker: str
) -> tuple[servers.Server, rabbitmq.Queue | kafka.Topic]:
    if broker == "rabbitmq":
        node = running.enter_context(rabbitmq.rabbitmq(folder))
        return node, rabbitmq.Queue(node, "leaderboard")
    server = running.enter_context(kafka.kafka(folder))
    topic = kafka.Topic(server, "leaderboard")
    topic.create(partitions=8)
    return server, topic


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.drain", description=__doc__)
    parser.add_argument("--games", type=int, default=200_000)
    parser.add_argument("--players", type=int, default=100_000)
    parser.add_argument("--consumers", type=int, default=1)
    parser.add_argument("--broker", choices=["rabbitmq", "kafka"], default="rabbitmq")
    options = parser.parse_args()
    with ExitStack() as running:
        folder = running.enter_context(data_folder())
        broker, queue = start_queue(running, folder / "broker", options.broker)
        parts = {
            "MariaDB": running.enter_context(servers.mariadb(folder / "db", *MARIADB_OPTIONS)),
            "Redis": running.enter_context(servers.redis(folder / "redis")),
            "broker": broker,
        }
        env = {"DATABASE_URL": parts["MariaDB"].url, "REDIS_URL": parts["Redis"].url}
        env["ROSTRUM_DATA_DIR"] = str(folder / "rostrum")
        rostrum(env, "migrate")
        rostrum(env, "create_board", "blitz", "--rule=latest")
        first_games = options.players // 2
        report.say("New players, with no rank store yet:")
        drain(range(first_games), options, env, parts, queue)
        rostrum(env, "rebuild_index")
        report.say("Known players:")
        drain(range(first_games, first_games + options.games), options, env, parts, queue)
        report.say(rostrum(env, "check_index").output)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
