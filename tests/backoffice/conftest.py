import pytest
from django.contrib.auth.models import Group, User
from django.test import Client

PASSWORD = "a long and odd phrase"


@pytest.fixture(autouse=True)
def _quick_hashing(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def log_in(site):
    """`log_in(*groups)` is a browser without a window, for a new member of those groups."""

    def log_in(*groups, name="mo", **fields):
        user = User.objects.create_user(name, password=PASSWORD, is_staff=True, **fields)
        user.groups.set([Group.objects.get(name=group) for group in groups])
        client = Client()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return log_in


@pytest.fixture
def admin(log_in):
    return log_in(name="ada", is_superuser=True)


@pytest.fixture
def board(django_api):
    board = django_api.new_board()
    board.fill({"ann": 5, "bo": 3, "cheat": 99}, event_id="m1")
    return board
