from datetime import timedelta
from io import BytesIO

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from django.utils.encoding import force_bytes
from openpyxl import Workbook

from rankings.backoffice import upload_actions, uploads
from rankings.backoffice.models import UploadPart
from rankings.files.models import Import
from rankings.history.erasing import erase_player
from rankings.history.models import AuditEntry
from rankings.jobs.schedule import run_what_is_due
from tests.admin.forms import submit
from tests.history.test_players import everything_stored

BEFORE = [(1, "cheat", 99), (2, "ann", 5), (3, "bo", 3)]


def upload(admin, board, text):
    file = SimpleUploadedFile("ladder.csv", force_bytes(text))
    return admin.post("/admin/imports/upload/", {"file": file, "board": board.slug}).url


def after_the_job(admin, address):
    run_what_is_due()
    return admin.get(address)


def confirmation(page):
    return {"preview": page.context["confirming"].initial["preview"], "reason": "club night"}


@pytest.mark.parametrize("large", [False, True])
def test_an_upload_is_previewed_confirmed_once_and_undone(admin, board, monkeypatch, large):
    monkeypatch.setattr(upload_actions, "BYTES_IN_A_REQUEST", 0 if large else 100)
    monkeypatch.setattr(uploads, "_PART_BYTES", 8)
    address = upload(admin, board, "Player;Score\nbo;100\nAnn;7\n")
    assert admin.get(address).context["refresh"] == large
    page = after_the_job(admin, address)
    (table,) = page.context["preview"]["tables"]
    after = [(row["rank"], row["user_id"], int(row["score"])) for row in table["top"]]
    assert after == [(1, "bo", 103), (2, "cheat", 99), (3, "Ann", 7), (4, "ann", 5)]
    assert "separate players: Ann, ann" in page.text
    assert board.table() == BEFORE

    assert [admin.post(address, confirmation(page)).status_code for _ in range(2)] == [302, 400]
    assert "Scores added: 2." in after_the_job(admin, address).text
    assert board.table() == after
    assert not UploadPart.objects.exists()

    submit(admin, f"imports/{Import.objects.get().pk}/undo/", reason="wrong night")
    assert "undone" in after_the_job(admin, "/admin/imports/").text
    assert board.table() == BEFORE
    assert list(AuditEntry.objects.order_by("pk").values_list("actor", "action", "reason")) == [
        ("admin ada", "import", "club night"),
        ("admin ada", "void", "wrong night"),
    ]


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
