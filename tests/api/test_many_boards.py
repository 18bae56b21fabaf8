import pytest

from tests.client import bearer, columns, ok, refusal
from tests.factories import BoardFactory, create_key


def test_one_batch_opens_the_seasons_of_hundreds_of_boards(django_api):
    slugs = [board.slug for board in BoardFactory.create_batch(200)]
    scores = [{"board": slug, "user_id": "ann", "points": 1} for slug in slugs]

    receipts = ok(django_api.post("/v1/batches", {"scores": scores}))["data"]

    assert [(each["board"], each["rank"]) for each in receipts] == [(slug, 1) for slug in slugs]


def pages(api, headers=None, **query):
    found, cursor = [], ""
    while cursor is not None:
        page = ok(api.get("/v1/boards", headers, cursor=cursor, **query))
        found.append(columns(page, "slug"))
        cursor = page["next_cursor"]
    return found


def test_boards_come_in_pages_by_slug_or_all_at_once(django_api):
    for slug in ("t_1", "t-2", "tz", "t-10", "t", "u", "a"):
        BoardFactory(slug=slug)

    assert pages(django_api) == [["a", "main", "t", "t-10", "t-2", "t_1", "tz", "u"]]
    assert pages(django_api, limit=4) == [["a", "main", "t", "t-10"], ["t-2", "t_1", "tz", "u"]]
    assert pages(django_api, limit=3, prefix="t") == [["t", "t-10", "t-2"], ["t_1", "tz"]]
    assert pages(django_api, prefix="t_") == [["t_1"]]
    assert pages(django_api, prefix="%") == pages(django_api, prefix="T") == [[]]


def test_a_board_that_is_not_public_is_on_no_page_and_in_no_cursor(django_api):
    for slug, visibility in [("a", "unlisted"), ("b", "public"), ("c", "private")]:
        BoardFactory(slug=slug, visibility=visibility)
    elsewhere, covering = (bearer(create_key("k", ["read"], [slug])) for slug in ("main", "c"))

    assert pages(django_api, limit=1) == pages(django_api, elsewhere, limit=1) == [["b"], ["main"]]
    for route in ("", "/seasons"):
        ok(django_api.get(f"/v1/boards/a{route}"))
        ok(django_api.get(f"/v1/boards/c{route}", covering))
        assert refusal(django_api.get(f"/v1/boards/c{route}", elsewhere)) == (404, "unknown_board")


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=1001", "limit=few", "cursor=A%20B", "offset=1"]
)
def test_a_page_of_boards_that_cannot_be_is_refused(django_api, query):
    assert refusal(django_api.get(f"/v1/boards?{query}")) == (400, "invalid")
