"""The `rostrum` command, which `manage.py` also is."""

import io
import os
import sys
import textwrap
from contextlib import nullcontext
from importlib.metadata import version

from django.core.management import ManagementUtility, get_commands, load_command_class
from django.db import InterfaceError, OperationalError

from leaderboard_site.demo.sandbox import sandbox

_OWN_PACKAGES = ("leaderboard_site", "rankings", "seasons", "players")
# MySQL's errors for a table, a column or an index that is there already, or is already gone.
_ALREADY_CHANGED = (1050, 1060, 1061, 1091)


def own_commands() -> dict[str, str]:
    """Rostrum's own commands: the app of each, by name."""
    commands = sorted(get_commands().items())
    return {name: app for name, app in commands if app.split(".")[0] in _OWN_PACKAGES}


class _Utility(ManagementUtility):
    def main_help_text(self, commands_only: bool = False) -> str:
        if commands_only:
            return super().main_help_text(commands_only)
        own = own_commands()
        width = max(map(len, own))
        lines = ["usage: rostrum COMMAND [--help] [ARGS]", "", "Commands:"]
        for name, app in own.items():
            summary = load_command_class(app, name).help.partition("\n")[0]
            lines.append(f"  {name:{width}}  {summary}")
        others = ", ".join(sorted(get_commands().keys() - own))
        lines += ["", "From Django and its add-ons:", textwrap.indent(textwrap.fill(others), "  ")]
        return "\n".join(lines)


def _allow_any_text() -> None:
    """Restarts in UTF-8 mode under the C locale, where arguments would be limited to ASCII."""
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def main() -> None:
    _allow_any_text()
    arguments = sys.argv[1:]
    if arguments in (["--version"], ["version"]):
        print(f"Rostrum {version('rostrum')}")
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "leaderboard_site.settings"
    try:
        # Settings are read once, before any command runs, so the demo cannot do this itself.
        with sandbox() if arguments[:1] == ["demo"] else nullcontext():
            _Utility(["rostrum", *arguments]).execute()
    except (OperationalError, InterfaceError) as error:
        if error.args[0] in _ALREADY_CHANGED:
            sys.exit(
                f"{error.args[-1]}. A migration was cut short, or an older backup was restored over"
                " newer tables. Restore the backup into an empty database, and migrate again."
            )
        setting = "DATABASE_URL" if os.environ.get("DATABASE_URL") else "ROSTRUM_DATA_DIR"
        sys.exit(f"The database cannot answer (see {setting}): {error.args[-1]}.")
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
