from tests.intake.fixtures import broker, queue  # noqa: F401
from tests.intake.kafka_fixtures import kafka, topic  # noqa: F401
