"""Claims that race each other, a correction, and the death of a server."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx

from rankings.history import archive
from rankings.rewards.models import Grant
from seasons.rewards import Reward
from tests.concurrency import at_once, wait_until
from tests.moderation.moderator import Moderator, together
from tests.rewards.game import Game

WINNERS = 60


def test_each_grant_has_one_claimer_though_a_server_is_killed_and_winners_are_banned(
    game, start_server, connect
):
    game.ended({f"p{n}": -n for n in range(WINNERS + 9)}, rewards=(Reward("top", top=WINNERS),))
    archive.archive_due()
    doomed, survivor = at_once(lambda _: start_server("--workers", "1"), range(2))
    games, turns, answers = [Game(connect(doomed)), Game(connect(survivor))], count(), []

    def claim(grant_id, claim_id):
        """Repeats itself, on either server, until it has an answer."""

        def attempt():
            response = games[next(turns) % 2].claim(grant_id, claim_id)
            return response.status_code != 503 and response

        response = wait_until(attempt, "a claim is answered", despite=(httpx.TransportError,))
        answers.append((grant_id, claim_id, response.json().get("code", "paid")))

    def claim_all_open():
        claims = [(g["id"], claimer) for g in game.grants(state="open") for claimer in "xyz"]
        at_once(lambda each: claim(*each), claims, threads=9)

    with ThreadPoolExecutor(1) as thread:
        claiming = thread.submit(claim_all_open)
        wait_until(
            lambda: len(answers) >= 15 and game.grants(state="claimed", user_id="p0"), "p0 is paid"
        )
        doomed.kill()
        for user_id in ("p0", f"p{WINNERS // 2}", f"p{WINNERS - 1}"):
            Moderator(games[1].api).ban(user_id)
        claiming.result()
    wait_until(lambda: not archive.unranked().exists(), "the table is corrected")
    claim_all_open()

    paid = [(grant_id, claim_id) for grant_id, claim_id, code in answers if code == "paid"]
    claimed = Grant.objects.filter(state="claimed").values_list("pk", "claim_id")
    assert sorted(paid) == sorted(claimed)
    assert {code for *_, code in answers} <= {"paid", "already_claimed", "not_open"}
    states = Counter(game.states().values())
    # The three who moved up are held, since p0 was paid.
    assert (states["claimed"], states["held"], states["open"]) == (WINNERS - 3, 3, 0)
    assert len(paid) <= WINNERS


def test_a_repeat_that_races_its_original_is_a_duplicate(game, cup):
    grant_id = game.id_of("a", "champion")
    answers = together(*[lambda: game.claim(grant_id).json()["duplicate"]] * 8)
    assert sorted(answers) == [False] + [True] * 7


def test_archivers_share_the_work(game, large):
    game.ended({f"p{n:02}": -n for n in range(30)}, rewards=(Reward("top", top=20),))
    together(*[archive.archive_due] * 3)
    assert [grant["user_id"] for grant in game.grants()] == [f"p{n:02}" for n in range(20)]
