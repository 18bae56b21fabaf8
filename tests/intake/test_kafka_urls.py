import pytest

from leaderboard_site import environment
from rankings.core import kafka_urls

pytestmark = pytest.mark.stack("sqlite")


@pytest.mark.parametrize(
    ("url", "protocol", "mechanism"),
    [
        ("kafka://h1:9092,[::1]:9093", "PLAINTEXT", None),
        ("kafkas://h1:9092,[::1]:9093/", "SSL", None),
        ("kafka://ann:p%40ss@h1:9092,[::1]:9093", "SASL_PLAINTEXT", "SCRAM-SHA-512"),
        ("kafkas://ann:p@ss@h1:9092,[::1]:9093?sasl.mechanisms=PLAIN", "SASL_SSL", "PLAIN"),
    ],
)
def test_a_url_gives_the_hosts_and_how_to_connect(url, protocol, mechanism):
    config = kafka_urls.parse(url).config
    assert config["bootstrap.servers"] == "h1:9092,[::1]:9093"
    assert (config["security.protocol"], config.get("sasl.mechanism")) == (protocol, mechanism)
    assert config.get("sasl.password") == (mechanism and "p@ss")


@pytest.mark.parametrize(
    ("read", "url", "reason"),
    [
        (environment.queue_url, "kafka://ann:hunter2@host:port", "look like kafka://"),
        (environment.queue_url, "kafka://host/games", "name no topic"),
        (environment.queue_url, "kafka://host?acks=0", "have no options but"),
        (environment.queue_url, "kafka://host?ssl.key.password=hunter2", "start with kafkas://"),
        (environment.feed_url, "kafka://ann:hunter2@host", "end in a topic"),
        (environment.feed_url, "amqp://ann:hunter2@host/x", "start with kafka://"),
    ],
)
def test_a_bad_url_is_refused_by_name_and_not_repeated(monkeypatch, read, url, reason):
    monkeypatch.setenv("THE_URL", url)
    with pytest.raises(environment.BadSetting, match=f"THE_URL must {reason}") as refused:
        read("THE_URL")
    assert "hunter2" not in str(refused.value)


def test_the_queues_name_must_suit_a_topic(monkeypatch):
    monkeypatch.setenv("QUEUE_URL", "kafka://host")
    with pytest.raises(environment.BadSetting, match="QUEUE_NAME must be a topic"):
        environment.queue_name("QUEUE_NAME", "my games")
