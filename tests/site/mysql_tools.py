"""MariaDB's own programs, on the tests' database."""

import subprocess

from django.db import connection

from tests import servers


def mysql_tool(name, *options, **how):
    database = connection.settings_dict
    login = [
        f"--{each.lower()}={database[each]}" for each in ("HOST", "PORT", "USER") if database[each]
    ]
    return subprocess.run(
        [name, "--no-defaults", *login, *options, database["NAME"]],
        env=servers.environment({"MYSQL_PWD": database["PASSWORD"]}),
        capture_output=True,
        check=True,
        **how,
    ).stdout


def dump():
    """By the manual's recipe."""
    return mysql_tool("mysqldump", "--single-transaction", "--hex-blob", "--no-tablespaces")
