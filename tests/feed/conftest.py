import pytest

from tests.feed.readers import HttpFeed
from tests.intake.kafka_fixtures import kafka, topic  # noqa: F401


@pytest.fixture
def feed(django_api):
    return HttpFeed(django_api)


@pytest.fixture
def feed_topic(kafka, settings):  # noqa: F811
    """A topic for this test alone, which this process's FEED_URL names."""
    changes = kafka.new_topic()
    settings.FEED_URL = f"{kafka.url}/{changes.name}"
    return changes
