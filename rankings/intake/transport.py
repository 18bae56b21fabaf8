"""What Rostrum needs of a broker. `rabbitmq/` and `kafka/` each provide it."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple, ParamSpec, Protocol, TypeVar

from rankings.intake.messages import Message
from rankings.intake.publisher import Publisher

P = ParamSpec("P")
T = TypeVar("T")

MESSAGES_IN_A_BATCH = 500
BYTES_IN_A_BATCH = 8 * 1024 * 1024
WAIT_SECONDS = 0.5

# Gets some dead letters, and returns those that are to stay.
Review = Callable[[list[Message]], list[Message]]


class Retry(Protocol):
    """Calls a step until the database answers."""

    def __call__(self, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T: ...


class Backlog(NamedTuple):
    messages: int
    consumers: int
    dead_letters: int


class Subscription(ABC):
    """One consumer's connection. What it has not acknowledged by its end is delivered again."""

    @abstractmethod
    def start(self) -> None:
        """Asks the broker for messages."""

    @abstractmethod
    def batches(self, stopping: threading.Event) -> Iterator[list[Message]]:
        """Yields decoded messages until `stopping` is set, and an empty list while none come."""

    @abstractmethod
    def acknowledge(self, messages: list[Message]) -> None:
        """Tells the broker that these are counted or set aside. Call it in the batch's order."""

    @abstractmethod
    def keep_alive(self) -> None:
        """Keeps the connection, and the messages in hand, while the database is away."""


class Transport(ABC):
    """A kind of broker, at QUEUE_URL."""

    outages: tuple[type[Exception], ...]
    # Those of the outages that mean a wrong setting, unless it has worked before.
    denials: tuple[type[Exception], ...]

    @abstractmethod
    def subscription(
        self, publisher: Publisher, retry: Retry
    ) -> AbstractContextManager[Subscription]:
        """Connects, and declares the queue and its dead letters if they are missing."""

    @abstractmethod
    def publisher(self) -> Publisher:
        """It connects when it is first used."""

    @abstractmethod
    def review_dead_letters(self, review: Review, publisher: Publisher) -> list[int]:
        """Passes the broker's dead letters through `review`, in chunks, and keeps what it returns.

        Returns the ids of any that it moved to the database without a review.
        """

    @abstractmethod
    def measure(self) -> Backlog: ...
