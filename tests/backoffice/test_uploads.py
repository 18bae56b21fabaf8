import re
from datetime import timedelta
from html import unescape
from io import BytesIO

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from django.utils.encoding import force_bytes
from openpyxl import Workbook

from rankings.audit.models import AuditEntry
from rankings.backoffice import upload_actions, upload_forms, uploads
from rankings.backoffice.models import UploadPart
from rankings.files.faults import Ambiguity, column_option
from rankings.files.models import Import
from rankings.jobs.models import Run
from rankings.jobs.schedule import run_what_is_due
from rankings.moderation.erasure import erase_player
from seasons.columns import Column
from tests.backoffice.forms import opened, submit
from tests.moderation.storage import everything_stored, expire_the_journal

BEFORE = [(1, "cheat", 99), (2, "ann", 5), (3, "bo", 3)]


def upload(admin, board, text, /, **fields):
    file = SimpleUploadedFile("ladder.csv", force_bytes(text))
    return admin.post("/admin/imports/upload/", {"file": file, "board": board.slug} | fields).url


def after_the_job(admin, address):
    run_what_is_due()
    return admin.get(address)


def confirmation(page):
    return {"preview": page.context["confirming"].initial["preview"], "reason": "club night"}


@pytest.mark.parametrize("large", [False, True])
def test_an_upload_is_previewed_confirmed_once_and_undone(admin, board, monkeypatch, large):
    monkeypatch.setattr(upload_actions, "BYTES_IN_A_REQUEST", 0 if large else 100)
    monkeypatch.setattr(uploads, "_PART_BYTES", 8)
    address = upload(admin, board, "Player;Score\nbo;100\nCy;7\n")
    assert admin.get(address).context["refresh"] == large
    page = after_the_job(admin, address)
    (table,) = page.context["preview"]["tables"]
    after = [(row["rank"], row["user_id"], int(row["score"])) for row in table["top"]]
    assert after == [(1, "bo", 103), (2, "cheat", 99), (3, "Cy", 7), (4, "ann", 5)]
    assert board.table() == BEFORE

    assert [admin.post(address, confirmation(page)).status_code for _ in range(2)] == [302, 400]
    assert "Scores added: 2." in after_the_job(admin, address).text
    assert board.table() == after
    assert not UploadPart.objects.exists()

    submit(admin, f"imports/{Import.objects.get().pk}/undo/", reason="wrong night")
    assert "undone" in after_the_job(admin, "/admin/imports/").text
    assert board.table() == BEFORE
    assert list(
        AuditEntry.objects.filter(actor="admin ada")
        .order_by("pk")
        .values_list("actor", "action", "reason")
    ) == [
        ("admin ada", "import", "club night"),
        ("admin ada", "undo import", "wrong night"),
    ]
    again = admin.post(f"/admin/imports/{Import.objects.get().pk}/undo/", {"reason": "twice"})
    assert "is undone already" in again.text


def test_a_board_s_columns_are_picked_from_lists_and_previewed(admin, django_api):
    board = django_api.new_board(columns=(Column("pen", "<Penalty>", "low", format="time"),))
    address = upload(admin, board, "Team,Points,Minus\nA,3,90\nB,3,1:05\n")
    page = after_the_job(admin, address)
    assert "the column “Minus” under “pen”" in page.text
    assert 'name="column_pen"' in page.text

    admin.post(address, {"board": board.slug, "column_pen": "=Minus"})
    page = after_the_job(admin, address)
    (table,) = page.context["preview"]["tables"]
    assert [(r["user_id"], r["columns"]) for r in table["top"]] == [
        ("B", ["1:05"]),
        ("A", ["1:30"]),
    ]
    assert "&lt;Penalty&gt;" in page.text
    admin.post(address, confirmation(page))
    assert board.standing("B")["columns"] == {"pen": 65}


def test_an_erasure_reaches_files_that_wait_their_previews_and_their_faults(admin, board):
    workbook, packed = Workbook(), BytesIO()
    workbook.active.append(["player", "score"])
    workbook.active.append(["cheat", 1])
    workbook.save(packed)
    naming = upload(admin, board, "player,score\ncheat,1\n")
    upload(admin, board, "player,score\n1,cheat\n")
    upload(admin, board, "player,score\ncheat,1\n".encode("utf-16"))
    upload(admin, board, packed.getvalue())
    other = upload(admin, board, "player,score\ncy,1\n")

    erase_player("cheat", "test")
    expire_the_journal()

    assert "cheat" not in everything_stored(None)
    assert bytes(UploadPart.objects.get().data).endswith(b"cy,1\n")
    assert "Preview it again" in admin.get(other).text
    for address in naming, other:
        admin.post(address, {"board": board.slug})
    assert "no longer kept" in admin.get(naming).text
    assert admin.get(other).context["preview"]["new_rows"] == 1


@pytest.mark.stack("sqlite")
def test_an_unclear_file_names_the_field_that_settles_it(admin, board):
    address = upload(admin, board, "player,score,date\ncy,1,03/04/2026\n")
    page = after_the_job(admin, address)
    assert "Line 2" in page.text
    assert "with “Date order” dmy" in page.text
    assert page.context["preview"] is None
    admin.post(address, {"board": board.slug, "date_order": "dmy"})
    seen = after_the_job(admin, address)
    assert seen.context["preview"]["new_rows"] == 1
    admin.post(address, {"board": board.slug, "date_order": "mdy"})
    run_what_is_due()
    assert admin.post(address, confirmation(seen)).status_code == 400


@pytest.mark.stack("sqlite")
def test_an_uploaded_file_is_not_kept(admin, board):
    imported, _ = (upload(admin, board, f"player,score\n{name},1\n") for name in ("cy", "di"))
    admin.post(imported, confirmation(admin.get(imported)))
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        run_what_is_due()
    assert b"di" in bytes(UploadPart.objects.get().data)
    with time_machine.travel(timezone.now() + uploads.KEPT_FOR + timedelta(minutes=1)):
        run_what_is_due()
    assert not UploadPart.objects.exists()


def imported(admin, address):
    admin.post(address, confirmation(admin.get(address)))
    return Import.objects.last()


@pytest.mark.stack("sqlite")
def test_columns_are_picked_from_lists_with_sample_values(admin, board):
    address = upload(admin, board, "Who,Rd 1,Rd 2\ncy,11,12\ndi,13,14\n")
    page = admin.get(address)
    assert "under “Points”" in page.text
    assert "--column" not in page.text
    assert '<option value="=Rd 2">Rd 2: 12, 14</option>' in page.text
    assert admin.post(address, confirmation(page)).status_code == 400

    admin.post(address, {"board": board.slug, "column_user_id": "=Who", "column_points": "=Rd 2"})
    assert '<option value="=Rd 2" selected>' in admin.get(address).text
    imported(admin, address)
    assert board.table()[1:3] == [(2, "di", 14), (3, "cy", 12)]


@pytest.mark.stack("sqlite")
def test_a_joined_column_that_a_message_offers_is_in_the_list(admin, board, monkeypatch):
    def refuse(*_, **__):
        option = column_option("user_id", "Name+Club")
        raise Ambiguity(f"Use {option}.", [option])

    monkeypatch.setattr(uploads.importing, "checked", refuse)
    page = admin.get(upload(admin, board, "Name,Club,Total\nAnn,Reds,1\nAnn,Blues,2\n"))
    assert "Use the column “Name+Club” under “Player”." in page.text
    assert '<option value="=Name+Club">Name+Club</option>' in page.text


@pytest.mark.stack("sqlite")
def test_the_preview_speaks_in_the_form_s_words(admin, board):
    file = "Name,Points,Date\nCy,1,2021-03-01\nDi,2,2021-03-01\n"
    first = imported(admin, upload(admin, board, file))
    text = unescape(admin.get(upload(admin, board, file.replace("Di", "Dee"))).text)
    assert "'Name' as “Player”" in text
    assert f"use the box {first.pk} under “Replace import”." in text


@pytest.mark.stack("sqlite")
def test_another_file_keeps_the_choices_of_the_faulty_one(admin, board):
    first = imported(admin, upload(admin, board, "player,score\ncy,1\n"))
    choices = {"replace": first.pk, "column_points": "=Total", "decimal": "comma", "board": ""}
    faulty = admin.get(upload(admin, board, "player,score,Total\ncy,1,x\n", **choices))
    link = unescape(re.search(r'href="/admin/([^"]+)">Upload another file', faulty.text)[1])

    form = admin.get(f"/admin/{link}").context["form"]
    assert (form["replace"].value(), form["board"].value()) == ([str(first.pk)], board.slug)
    fields = opened(admin, link, replace=first.pk)
    imported(admin, upload(admin, board, "player,score,Total\ncy,1,4\n", **fields))
    assert (3, "cy", 4) in board.table()


@pytest.mark.stack("sqlite")
def test_the_same_file_counts_as_new_once_even_if_its_job_runs_twice(admin, board, monkeypatch):
    imported(admin, upload(admin, board, "player,score\ncy,50\n"))
    address = upload(admin, board, "player,score\ncy,50\n")
    assert "there already" in admin.get(address).text
    admin.post(address, {"board": board.slug, "again": "on"})
    monkeypatch.setattr(uploads.Upload, "discard_file", lambda _: None)
    imported(admin, address)
    Run.objects.filter(pk=Run.objects.last().pk).update(finished_at=None, held_until=None)
    run_what_is_due()
    assert board.table()[0] == (1, "cy", 100)


@pytest.mark.stack("sqlite")
def test_the_preview_says_who_would_be_renamed(admin, board):
    page = admin.get(upload(admin, board, "id,name,score\nann,Zed,1\n"))
    assert "on every board: name 'ann' to 'Zed'" in unescape(page.text)


@pytest.mark.stack("sqlite")
def test_a_file_that_is_too_large_is_an_error_on_the_form(admin, monkeypatch):
    assert "This file is over 32 MiB" in admin.get("/admin/imports/upload/?too_large=1").text
    monkeypatch.setattr(upload_forms, "LARGEST_UPLOAD", 5)
    file = SimpleUploadedFile("ladder.csv", b"player,score")
    assert "This file is over" in admin.post("/admin/imports/upload/", {"file": file}).text


def test_the_board_is_typed_where_there_are_too_many_to_list(admin, board, monkeypatch):
    monkeypatch.setattr("rankings.backoffice.forms.MOST_BOARDS_LISTED", 0)
    assert 'type="text" name="board"' in admin.get("/admin/imports/upload/").text
    page = admin.get(upload(admin, board, "Player,Score\nbo,1"))
    assert page.context["preview"]["tables"][0]["title"].startswith(board.slug)
