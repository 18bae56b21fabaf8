"""Columns and limits on results in the admin."""

import pytest

from rankings.audit.models import AuditEntry
from seasons.columns import Column
from seasons.models import Board
from tests.backoffice.forms import errors, preview, said, submit
from tests.backoffice.test_boards import fields_of
from tests.pages.reading import league, words

pytestmark = pytest.mark.stack("sqlite")


def column(number, **fields):
    return {f"column{number}-{name}": value for name, value in fields.items()}


def test_a_board_is_made_with_every_option(admin):
    options = {"counted": 3, "min_results": 2, "max_results": 5, "public_metadata": True}
    options |= {"period": "weekly", "reset": "thu 18:00"}
    fields = column(1, name="gd") | column(
        8, name="t", label="Time", order="low", decimals=1, format="time"
    )
    page = submit(admin, "add-board/", **fields_of(Board(), slug="cup", **options), **fields)
    assert "go by gd (higher wins), then Time (lower wins)" in page.text
    assert Board.objects.get(slug="cup", **options).columns == (
        Column("gd"),
        Column("t", "Time", "low", 1, "time"),
    )


def test_an_error_is_under_the_field_at_fault(admin):
    for mistake, field in [
        (column(2, name="no good"), "column2-name"),
        (column(2, name="points"), "column2-name"),
        (column(2, name="GD"), "column2-name"),
        (column(2, label="Goals"), "column2-name"),
        (column(2, name="goals", label="gd"), "column2-label"),
        (column(2, name="goals", decimals=7), "column2-decimals"),
        ({"counted": 101}, "counted"),
        ({"counted": 2, "rule": "best"}, "counted"),
        ({"min_results": 3, "max_results": 2}, "min_results"),
        ({"max_results": 0}, "max_results"),
        ({"reset": "teatime"}, "reset"),
        ({"reset": "thu 18:00"}, "reset"),
    ]:
        fields = fields_of(Board(), slug="cup", **column(1, name="gd"), **mistake)
        page = admin.post("/admin/add-board/", fields).text
        assert f'id="id_{field}_error"' in page, mistake
    assert not Board.objects.filter(slug="cup").exists()


def test_with_scores_only_labels_and_formats_change(admin, django_api):
    board = league(django_api)
    path, stored = f"boards/{board.slug}/change/", Board.objects.get(slug=board.slug)
    edits = column(1, label="P") | column(2, name="x", label="Diff", order="low", format="time")
    fields = fields_of(stored, counted=2, reason="clearer", **edits, **column(4, name="more"))
    submit(admin, path, **preview(admin, path, **fields)[1])
    stored.refresh_from_db()
    columns = Column("played", "P", "none"), Column("gd", "Diff", format="time"), Column("goals")
    assert (stored.columns, stored.counted) == (columns, None)


def test_a_correction_takes_columns_and_every_list_shows_them(admin, django_api):
    board = league(django_api)
    path, fields = "players/united/correct/", {"board": board.slug, "points": 0, "nonce": "n"}
    assert 'name="columns.gd"' in admin.get(f"/admin/{path}", {"board": board.slug}).text
    fields["reason"] = "own goals"
    assert list(errors(admin, path, **fields, **{"columns.gd": "0.5"})) == ["columns.gd"]
    page, fields = preview(admin, path, **fields, **{"columns.gd": 9})
    assert "now 89 P 38 · GD 56 · <Goals> 99 After the correction 89 P 38 · GD 65" in words(
        page.text
    )
    page = submit(admin, path, **fields)
    assert "GD 65" in words(said(page)[0])
    assert "89 P 38 · GD 65 · <Goals> 99 1 of 4" in words(page.text)
    subject = f"{board.slug} all: 0 points, played 0, gd 9, goals 0"
    assert AuditEntry.objects.get(action="correct").subject == subject
    assert "0 P 0 · GD 9 · <Goals> 0" in words(admin.get("/admin/ledger/").text)
    table = words(admin.get(f"/admin/boards/{board.slug}/seasons/all/").text)
    assert "Score P GD <Goals> 1 united united 89 38 65 99" in table


def test_a_correction_is_not_offered_as_a_deduction_where_it_would_lapse(admin, django_api):
    board = django_api.new_board(counted=2)
    board.send("ann", 9)
    page = admin.get("/admin/players/ann/correct/", {"board": board.slug}).text
    assert "counts only while it is among the best 2" in page
    assert "if negative, to take away" not in page


def test_a_player_short_of_results_is_explained(admin, django_api):
    board = django_api.new_board(min_results=3)
    board.send("ann", 1)
    assert "not ranked 2 more results needed" in words(admin.get("/admin/players/ann/").text)
    fields = {"board": board.slug, "points": 1, "nonce": "n", "reason": "r"}
    assert "still need 1 more result to" in preview(admin, "players/ann/correct/", **fields)[0].text
