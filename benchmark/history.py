"""Times a void, the admin and an archive on a long ledger: python -m benchmark.history"""

import argparse
import re
import secrets
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx

from benchmark import boards, report
from benchmark.players import user_id
from benchmark.scenarios import write
from benchmark.stack import MANUAL_SEASON, Stack, data_folder, private_stack
from benchmark.wrk import Figures, Load, drive
from tests.servers import wait_until
from tests.servers.commands import rostrum

WRITES_A_SECOND = 1000
SAMPLE_SECONDS = 3
_HIDDEN_FIELD = re.compile(r'type="hidden" name="(\w+)" value="([^"]*)"')
_ADMIN_LINK = re.compile(r'href="(/admin/[^"#]*)"')


def lengthen_ledger(stack: Stack, players: int, events_each: int) -> None:
    """With events of no points, which leave the standings true and are quick to add in SQL."""
    shared = "board_id, season_id, user_id, at, correction, received_at"
    for round_ in range(1, events_each):
        stack.run_sql(
            f"INSERT INTO rankings_event (event_id, points, {shared})"
            f" SELECT CONCAT('round-{round_}-', id), 0, {shared} FROM rankings_event"
            f" ORDER BY id LIMIT {players}"
        )


def time_void(stack: Stack, players: int, events: int) -> None:
    since = datetime.now(UTC).isoformat()
    key = rostrum(stack.settings, "create_key", "moderator", "--scope=moderate").output
    with boards.client_for(stack.target) as client:
        for first in range(0, events, boards.LARGEST_BATCH):
            numbers = range(first, min(first + boards.LARGEST_BATCH, events))
            scores = [{"user_id": user_id(n % players), "points": 1000} for n in numbers]
            client.post("/v1/batches", json={"scores": scores})
        client.headers["Authorization"] = f"Bearer {key}"
        started = time.perf_counter()
        void = client.post("/v1/voids", json={"since": since}).json()
        path = f"/v1/voids/{void['id']}"
        wait_until(lambda: client.get(path).json()["state"] == "voided", "it is void", seconds=3600)
    report.say(f"Voided {void['total']:,} events in {time.perf_counter() - started:.1f} s")


def time_admin(stack: Stack) -> None:
    """Every page within two links of the front page, and one of those that differ by an id."""
    login = {"username": "timer", "password": secrets.token_urlsafe()}
    settings = stack.settings | {"DJANGO_SUPERUSER_PASSWORD": login["password"]}
    rostrum(settings, "createsuperuser", "--noinput", "--username=timer", "--email=t@example.com")
    times: dict[str, float] = {}
    with httpx.Client(base_url=stack.target.url, timeout=60, trust_env=False) as client:
        hidden = dict(_HIDDEN_FIELD.findall(client.get("/admin/login/").text))
        client.post("/admin/login/", data=hidden | login)
        paths = ["/admin/"]
        for _ in range(3):
            linked = []
            for path in paths:
                if (kind := re.sub(r"\b[0-9a-f]*\d[0-9a-f]*\b", "N", path)) not in times:
                    linked += _visit(client, path.replace("&amp;", "&"), kind, times)
            paths = linked
    report.say(f"The slowest of {len(times)} admin pages:")
    for kind in sorted(times, key=times.__getitem__, reverse=True)[:5]:
        report.say(f"{times[kind] * 1000:8.0f} ms  {kind}")


def _visit(client: httpx.Client, path: str, kind: str, times: dict[str, float]) -> list[str]:
    started = time.perf_counter()
    with client.stream("GET", path) as page:
        if page.status_code != httpx.codes.OK or "html" not in page.headers["content-type"]:
            return []
        page.read()
    times[kind] = time.perf_counter() - started
    return _ADMIN_LINK.findall(page.text)


def time_archive(stack: Stack, players: int) -> None:
    """The grace holds the archive back until writes to the next season have been timed alone."""
    rostrum(stack.settings, "season", "close", "main", "first")
    starts = f"--starts={datetime.now(UTC).isoformat()}"
    rostrum(stack.settings, "season", "schedule", "main", "second", starts, "--ends=2100-01-01")
    load = Load(write().ours, players, 32, WRITES_A_SECOND, inspect=True)
    alone = Figures.median([drive(stack.target, load, SAMPLE_SECONDS) for _ in range(5)])
    memory = [stack.resident_bytes()]

    rostrum(stack.settings, "change_board", "main", "--grace=0")
    started, beside = time.perf_counter(), []
    archived = "SELECT revision FROM seasons_season WHERE slug = 'first'"

    def seconds_to_archive() -> float:
        wait_until(lambda: stack.run_sql(archived)[0][0], "it is archived", seconds=3600)
        return time.perf_counter() - started

    with ThreadPoolExecutor(1) as pool:
        archiving = pool.submit(seconds_to_archive)
        while not archiving.done():
            beside.append(drive(stack.target, load, SAMPLE_SECONDS))
            memory.append(stack.resident_bytes())
    report.say(
        f"Archived in {archiving.result():.1f} s and {(max(memory) - memory[0]) >> 20} more MiB."
        f" The p99 of {WRITES_A_SECOND:,} writes a second was {alone.p99_ms:.1f} ms before and"
        f" {Figures.median(beside).p99_ms:.1f} meanwhile;"
        f" {max(each.p99_ms for each in beside):.1f} in the worst {SAMPLE_SECONDS} seconds"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.history", description=__doc__)
    parser.add_argument("--players", type=int, default=1_000_000)
    parser.add_argument("--events-each", type=int, default=10)
    parser.add_argument("--voided", type=int, default=100_000)
    options = parser.parse_args()
    with (
        data_folder() as folder,
        private_stack(folder, options.players, first_commands=MANUAL_SEASON) as stack,
    ):
        lengthen_ledger(stack, options.players, options.events_each)
        time_void(stack, options.players, options.voided)
        time_admin(stack)
        time_archive(stack, options.players)
        report.say(rostrum(stack.settings, "check_index").output)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
