"""Each release's data opens whole, and programs that follow its manual keep working."""

import json

import pytest

from tests import servers
from tests.client import Api, bearer, ok, refusal
from tests.concurrency import wait_until
from tests.manual.examples import run_examples
from tests.moderation.moderator import Moderator
from tests.upgrade import record
from tests.upgrade.sites import RELEASES, empty_site
from tests.webhooks.receiver import receiving


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


def less_new_fields(now, then):
    """An answer may gain fields. Those that it had must stay as they were."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: less_new_fields(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [less_new_fields(*pair) for pair in zip(now, then, strict=True)]
    return now


def test_a_release_s_site_is_migrated_and_goes_on_as_it_was(release, stack, tmp_path):
    recorded = json.loads((release / f"{stack.name}.json").read_text())
    with empty_site(stack.name, tmp_path) as site, receiving() as receiver:
        site.execute((release / f"{stack.name}.sql").read_text())
        site.rostrum("migrate")
        site.execute(f"UPDATE webhooks_webhook SET url = '{receiver.url}';")
        site.settings["ROSTRUM_WEBHOOK_NETWORKS"] = servers.HOST
        with site.serving() as (_, http):
            wait_until(lambda: ok(http.get("/readyz"))["index"] in ("sql", "ready"), "it is ready")
            for path, then in recorded["answers"].items():
                now = record.answer(http, recorded["key"], path)
                assert less_new_fields(now, then) == then, path

            api = Api(http, recorded["key"])
            assert_keys_and_logins_hold(api, recorded["limited_key"])
            assert_moderation_holds(api)
            assert_imports_are_known(site, api)
            wait_until(lambda: receiver.requests, "the corrected season is announced")
            message = receiver.messages(recorded["webhook_secret"])[0]
            assert (message["type"], message["data"]["board"]) == ("season.corrected", "ladder")
            assert "no differences" in site.rostrum("check_index")


def assert_keys_and_logins_hold(api, limited_key):
    assert ok(api.post("/v1/scores", record.FIRST_SCORE))["duplicate"]
    outside = api.post("/v1/scores", record.FIRST_SCORE, bearer(limited_key))
    assert refusal(outside) == (403, "forbidden")
    record.log_in(api.http)
    assert "A faulty match" in api.http.get("/admin/audit/").text


def assert_moderation_holds(api):
    wins, moderator = api.board("wins"), Moderator(api)
    assert ok(api.post("/v1/scores", record.ERASED_SCORE))["score"] is None
    assert wins.send("gone", 1)["rank"] is None
    moderator.unban("cheat")
    moderator.restore({"id": 1})
    assert wins.table() == [(1, "cheat", 999), (2, "bo", 70), (3, "ann", 30), (4, "Zoë", 20)]


def assert_imports_are_known(site, api):
    ladder, sheet = api.board("ladder"), site.folder / "results.csv"
    sheet.write_text(f"{record.LADDER}2025-04-11,Cy,3\n")
    site.rostrum("import_scores", sheet, "--board=ladder")
    assert ladder.table(season="2025-03") == [(1, "Bo", 2.5), (2, "Ann", 1)]
    assert ladder.table(season="2025-04") == [(1, "Cy", 3), (2, "Bo", 1)]
    site.rostrum("undo_import", 2)
    assert api.board("laps").table() == []


@pytest.mark.stack("sqlite")
@pytest.mark.parametrize("page", ["first_board.txt", "integrating.txt"])
def test_a_release_s_examples_still_run(release, page, tmp_path):
    with empty_site("sqlite", tmp_path) as site, site.serving() as (server, _):
        run_examples((release / page).read_text(), server, site.settings, tmp_path)


@pytest.mark.stack("mysql")
def test_a_table_left_by_an_earlier_migration_is_not_taken_for_an_outage(tmp_path):
    with empty_site("mysql", tmp_path) as site:
        site.execute("CREATE TABLE django_content_type (id int);")
        with pytest.raises(AssertionError, match="Restore the backup into an empty database"):
            site.rostrum("migrate")
