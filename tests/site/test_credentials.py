import threading
from unittest.mock import Mock

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from leaderboard_site.server.credentials import CredentialChecks
from leaderboard_site.server.exchange import OVERLOADED
from leaderboard_site.server.pool import MOST_WAITING
from rankings.api import keys
from tests.factories import KeyFactory


def test_made_up_credentials_keep_no_key_or_admin_waiting(site):
    browser = Client()
    browser.force_login(
        User.objects.create_user("ada"), "django.contrib.auth.backends.ModelBackend"
    )
    real = [keys.digest_in(f"Bearer {KeyFactory()}"), browser.session.session_key]
    checks, stranger = CredentialChecks(), Mock()
    stuck, released = threading.Event(), threading.Event()

    def stick():
        connection.close()
        stuck.set()
        released.wait(30)

    try:
        for number in range(MOST_WAITING + 1):
            checks.run(stick, f"made-up-{number}", stranger)
        stranger.answer.assert_called_once_with(OVERLOADED)
        assert stuck.wait(30)
        for credential in real:
            checked = threading.Event()
            checks.run(checked.set, credential, Mock())
            assert checked.wait(10)
    finally:
        released.set()
