"""The three ways to install Rostrum, each of which the benchmark can run."""

from enum import StrEnum


class Setup(StrEnum):
    SQLITE = "sqlite"
    MARIADB = "mariadb"
    REDIS = "redis"

    @property
    def database(self) -> str:
        return "SQLite" if self is Setup.SQLITE else "MariaDB"

    @property
    def label(self) -> str:
        return f"{self.database} {'with Redis' if self is Setup.REDIS else 'alone'}"
