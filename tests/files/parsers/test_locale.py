"""Names and headings survive a shell that claims to know only ASCII, as cron's does."""

import os
import subprocess
import sys
from pathlib import Path

MANAGE = Path(__file__).parents[3] / "manage.py"


def test_an_import_works_in_the_c_locale(tmp_path):
    file = tmp_path / "zoë.csv"
    file.write_text("Prénom,Ville,Score\nZoë,Nice,1\nÅsa,Lund,DNF\n", encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    environment = {"PATH": os.environ["PATH"], "ROSTRUM_DATA_DIR": str(tmp_path), **ascii_only}

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, MANAGE, *arguments], env=environment, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    run("migrate")
    assert "'Åsa' has no result" in run("import_scores", file, "--column", "user_id=Prénom")
    assert "1,Zoë,Zoë,,1" in run("export_standings")
