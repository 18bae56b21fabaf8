from seasons.models import Board
from tests.backoffice.forms import errors, last_audited, said, submit


def test_a_board_is_deleted_once_its_slug_is_typed(admin, board):
    path = f"boards/{board.slug}/delete/"
    assert path in admin.get(f"/admin/boards/{board.slug}/").text
    assert list(errors(admin, path, confirm="main", reason="over")) == ["confirm"]

    page = submit(admin, path, confirm=board.slug, reason="over")

    assert said(page) == [f"Deleted {board.slug}. A job removes its data."]
    assert last_audited() == ("admin ada", "delete board", "over")
    assert [each.slug for each in Board.objects.all()] == ["main"]
    for other in ("", "seasons/", "ledger/", "players/", "players/ann/", "players/ann/erase/"):
        page = admin.get(f"/admin/{other}")
        assert page.status_code == 200
        assert f"boards/{board.slug}/" not in page.text
        assert "boards/~" not in page.text
