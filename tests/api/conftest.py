import pytest
from django.contrib.auth.models import User
from django.test import Client

# Python runs this as each of the server's processes starts.
HASTY_SERVER = """
from leaderboard_site.server import deadlines
deadlines.HEAD_SECONDS = deadlines.BODY_SECONDS = deadlines.STALLED_CLIENT_SECONDS = 1
"""


@pytest.fixture
def hasty_server(start_server, tmp_path):
    """Its clients have one second for everything."""
    (tmp_path / "sitecustomize.py").write_text(HASTY_SERVER)
    return start_server(PYTHONPATH=str(tmp_path))


@pytest.fixture
def session(site):
    """The headers of an admin who is logged in."""
    client = Client()
    user = User.objects.create_superuser("ada")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return {"Cookie": f"rostrum_session={client.session.session_key}"}
