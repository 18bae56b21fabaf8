"""What only a process of its own can show. Nothing here imports the importer."""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

MANAGE = Path(__file__).parents[3] / "manage.py"
# As cron's shell does, it claims to know only ASCII.
ASCII_ONLY = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
# In processor time, which a busy machine does not use up.
LIMITED = ["sh", "-c", 'ulimit -t 10 && exec "$@"', "sh"]


@pytest.fixture(scope="module")
def rostrum(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    environment = {"PATH": os.environ["PATH"], "ROSTRUM_DATA_DIR": str(data), **ASCII_ONLY}

    def run(*arguments, status=0, wrapper=()):
        command = [*wrapper, sys.executable, MANAGE, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True)
        assert done.returncode >= 0, "It was still running when its time was up."
        assert done.returncode == status, done.stderr.decode()
        return (done.stderr if status else done.stdout).decode()

    run("migrate")
    return run


def test_an_import_works_in_the_c_locale(rostrum, tmp_path):
    file = tmp_path / "zoë.csv"
    file.write_text("Prénom,Ville,Score\nZoë,Nice,1\nÅsa,Lund,DNF\n", encoding="utf-8")
    assert "'Åsa' has no result" in rostrum("import_scores", file, "--column", "user_id=Prénom")
    assert "1,Zoë,Zoë,,1" in rostrum("export_standings")


@pytest.mark.parametrize(
    ("attributes", "cells", "limit"),
    [(' r="99999999999"', 0, "1,048,576 rows"), ("", 2_000_000, "bytes when unpacked")],
)
def test_a_small_workbook_of_a_huge_sheet_is_refused(rostrum, tmp_path, attributes, cells, limit):
    book, plain, huge = Workbook(), tmp_path / "plain.xlsx", tmp_path / "huge.xlsx"
    book.active.append(["Name", "Score"])
    book.active.append(["Ann", 1])
    book.save(plain)
    last_row = f"<row{attributes}>{'<c/>' * cells}</row></sheetData>".encode()
    with ZipFile(plain) as original, ZipFile(huge, "w", ZIP_DEFLATED) as archive:
        for name in original.namelist():
            archive.writestr(name, original.read(name).replace(b"</sheetData>", last_row))
    assert limit in rostrum("import_scores", huge, status=1, wrapper=LIMITED)
