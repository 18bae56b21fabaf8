"""The site's settings, with the demo's game added. No other server has the game."""

from pathlib import Path

from leaderboard_site.settings import *  # noqa: F403
from leaderboard_site.settings import STATICFILES_DIRS, TEMPLATES

_HERE = Path(__file__).parent

ROOT_URLCONF = "leaderboard_site.demo.urls"
STATICFILES_DIRS.append(_HERE / "static")
# Ahead of the site's own templates, to give its front page a link.
TEMPLATES[0]["DIRS"].insert(-1, _HERE / "templates")
