from tests.intake.fixtures import broker, queue  # noqa: F401
