"""Records a small site of the installed release, for every later one to open.

Run `scripts/test tests/upgrade/record.py` at a release, and commit the folder that it writes.
"""

import json
import re
from importlib.metadata import version

from tests.client import Api, bearer, ok
from tests.concurrency import wait_until
from tests.manual.markdown import ROOT, section
from tests.moderation.moderator import Moderator
from tests.upgrade.sites import RELEASES, empty_site

PASSWORD = "a recorded admin's password"
LADDER = "Date,Player,Points\n2025-03-14,Ann,1\n2025-03-14,Bo,0.5\n2025-04-04,Bo,1\n"
RACE = "Name,Time\nAnn,1:23.456\nDag,1:22.001\n"
ERASED_SCORE = {"board": "wins", "user_id": "gone", "points": 9, "at": "2025-01-01T00:00:00Z"}
FIRST_SCORE = {"board": "wins", "user_id": "ann", "points": 30, "event_id": "m1"}

QUESTIONS = [
    *(f"/v1/scores?board={board}&metadata=true" for board in ("wins", "laps", "blitz", "cup")),
    *(f"/v1/scores?board=ladder&season={season}" for season in ("2025-03", "2025-04")),
    "/v1/scores?board=wins&country=SE",
    "/v1/scores?board=wins&user_id=ann&user_id=cheat&user_id=Zo%C3%AB",
    "/v1/scores/bo/around?board=wins&span=1",
    *(f"/v1/scores/{user_id}?board=wins" for user_id in ("ann", "cheat", "gone")),
    *(f"/v1/players/{user_id}" for user_id in ("ann", "Ann", "Bo", "cheat", "gone")),
    *(f"/v1/boards/{board}" for board in ("wins", "laps", "blitz", "cup")),
    "/v1/boards/cup/seasons",
    "/v1/boards/ladder/seasons/2025-03/export?format=json",
    "/v1/boards/wins/seasons/all/export",
    "/v1/events",
    "/v1/voids",
]


def answer(http, key, path):
    """A response's status and body, less the wording of a refusal, which may change."""
    response = http.get(path, headers=bearer(key))
    if "json" not in response.headers["Content-Type"]:
        return [response.status_code, response.text]
    return [
        response.status_code,
        response.json() if response.is_success else response.json()["code"],
    ]


def send_form(http, path, **fields):
    """Sends an admin's form with its hidden fields, as a browser would."""
    page = http.get(path).text
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page))
    response = http.post(path, data=hidden | fields, follow_redirects=True)
    assert response.status_code == 200, response.text
    assert "errorlist" not in response.text, response.text
    return response


def log_in(http):
    send_form(http, "/admin/login/", username="root", password=PASSWORD)


def _play(site, api):
    for board, flags in {
        "wins": "--period none --name Wins --max-points 1000",
        "laps": "--period none --rule best --order low --ties earliest --decimals 3 --format time",
        "blitz": "--rule latest",
        "ladder": "--decimals 1 --timezone Europe/Berlin",
        "cup": "--period manual",
    }.items():
        site.rostrum("create_board", board, *flags.split())
    site.rostrum("season", "schedule", "cup", "long", "--starts=2025-01-01", "--ends=2999-01-01")
    for board, sheet in {"ladder": LADDER, "laps": RACE}.items():
        (site.folder / "results.csv").write_text(sheet)
        site.rostrum("import_scores", site.folder / "results.csv", "--board", board)

    wins, moderator = api.board("wins"), Moderator(api)
    ok(api.post("/v1/scores", FIRST_SCORE | {"user_name": "[ABC] Ann", "country": "SE"}))
    wins.send("bo", 20, event_id="m1", country="NO", metadata={"map": "dunes"})
    wins.send("Zoë", 20, country="SE", avatar_url="https://example.com/z.png")
    wins.send("bo", 50, event_id="m2")
    wins.send("cheat", 999)
    ok(api.post("/v1/scores", ERASED_SCORE))
    api.board("cup").fill({"ann": 2**53 + 1, "bo": -2})
    api.board("blitz").send("ann", 1612, version=41)
    moderator.void(board="wins", event_id="m2", reason="A faulty match")
    moderator.ban("cheat")
    moderator.ban("gone")
    moderator.erase("gone")

    ladder = api.board("ladder")
    wait_until(lambda: ladder.seasons()["2025-03"]["revision"], "March is archived")
    ladder.send("Bo", 2, at="2025-03-21T12:00:00Z", correction="A game that was left out")
    wait_until(lambda: ladder.seasons()["2025-04"]["revision"], "April is archived")


def test_recording_this_release(stack, tmp_path):
    release = RELEASES / version("rostrum")
    assert not (release / f"{stack.name}.sql").exists(), "A recorded release is never changed."
    release.mkdir(parents=True, exist_ok=True)
    (release / "first_board.txt").write_text(section("README.md", "A first board"))
    (release / "integrating.txt").write_text((ROOT / "docs/integrating.md").read_text())
    with empty_site(stack.name, tmp_path) as site:
        site.rostrum("migrate")
        admin = "createsuperuser", "--no-input", "--username=root", "--email=root@example.com"
        site.rostrum(*admin, DJANGO_SUPERUSER_PASSWORD=PASSWORD)
        key = site.rostrum("create_key", "game", "--scope=write", "--scope=moderate").strip()
        limited_key = site.rostrum("create_key", "cup server", "--board=cup").strip()
        with site.serving() as (_, http):
            _play(site, Api(http, key))
            log_in(http)
            # Last, and on loopback, so that nothing is sent to it.
            webhook = {"url": "http://127.0.0.1:9/hook", "description": "Rewards", "active": "on"}
            page = send_form(http, "/admin/webhooks/add/", **webhook)
            recorded = {
                "key": key,
                "limited_key": limited_key,
                "webhook_secret": re.search(r"whsec_[\w+/=]+", page.text)[0],
                "answers": {path: answer(http, key, path) for path in QUESTIONS},
            }
        (release / f"{stack.name}.sql").write_text(site.dump())
        lines = json.dumps(recorded, ensure_ascii=False, indent=1)
        (release / f"{stack.name}.json").write_text(f"{lines}\n")
