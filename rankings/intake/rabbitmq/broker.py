"""The queue and its dead letters, on RabbitMQ."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import amqp
from amqp.exceptions import AMQPError, FrameSyntaxError, NotFound
from amqp.method_framing import frame_handler
from django.conf import settings

from rankings.core.refusals import Refusal
from rankings.intake.connections import BrokerConnection
from rankings.intake.messages import Message, dead_queue_name
from rankings.intake.rabbitmq import properties
from seasons import clock

OUTAGES = (AMQPError, OSError)
CONNECT_SECONDS = 3
HEARTBEAT_SECONDS = 15
# The time for which RabbitMQ, by default, lets a consumer hold a message.
LONGEST_HOLD = 1800 * clock.SECOND

_PROPERTIES_FRAME = 2


class BrokerBlocked(ConnectionError):
    """RabbitMQ has stopped reading from a connection because it published during an alarm."""


class Size(NamedTuple):
    messages: int
    consumers: int


@contextmanager
def connected(timeout: float = 2 * HEARTBEAT_SECONDS) -> Iterator["Queues"]:
    """Connects to the broker. What is not acknowledged in the block goes back to its queue."""
    if not settings.QUEUE_URL:
        raise Refusal("invalid", "is not set; it looks like amqp://user:password@host", "QUEUE_URL")
    connection = _connect(settings.QUEUE_URL.split(";"))
    try:
        connection.connection.sock.settimeout(timeout)
        yield Queues(connection.connection)
        # Waits for the broker's reply, and so for it to have taken the acknowledgements.
        connection.release()
    finally:
        connection.collect()


def _connect(urls: Sequence[str]) -> Any:
    """Connects to the first of a cluster's nodes that answers."""
    connection: Any = BrokerConnection(
        urls[0],
        connect_timeout=CONNECT_SECONDS,
        heartbeat=HEARTBEAT_SECONDS,
        transport_options={"frame_handler": _forgiving_frame_handler, "on_blocked": _on_blocked},
    )
    try:
        return connection.ensure_connection(max_retries=0, reraise_as_library_errors=False)
    except OUTAGES:
        connection.collect()
        if len(urls) == 1:
            raise
    return _connect(urls[1:])


def _on_blocked(_reason: str) -> None:
    raise BrokerBlocked("RabbitMQ has blocked publishers, as it does in a memory or disk alarm")


def _forgiving_frame_handler(connection: Any, callback: Any) -> Callable[[Any], Any]:
    """Drops properties that py-amqp cannot decode, or each redelivery would fail on them."""
    handle: Any = frame_handler(connection, callback)

    def forgiving(frame: tuple[int, int, bytes]) -> Any:
        try:
            return handle(frame)
        except (ValueError, OverflowError, FrameSyntaxError):
            kind, channel, content = frame
            if kind != _PROPERTIES_FRAME:
                raise
            # The class and the body's size, then flags that announce no property.
            return handle((kind, channel, content[:12] + b"\0\0"))

    return forgiving


class Queues:
    """The main queue and its dead-letter queue, on one connection."""

    def __init__(self, connection: Any) -> None:
        self.name: str = settings.QUEUE_NAME
        self.dead_name = dead_queue_name()
        self._connection = connection
        self._arrived: list[Message] = []
        self._consumer_tag = ""
        self._declare(self.name)
        self._declare(self.dead_name)
        self._channel = connection.channel()
        # Bodies stay bytes, whatever encoding a publisher names.
        self._channel.auto_decode = False

    def _declare(self, name: str) -> None:
        """Declares a queue if it is missing. One that exists may have any type and arguments."""
        try:
            self._connection.channel().queue_declare(name, passive=True)
        except NotFound:
            self._connection.channel().queue_declare(name, durable=True, auto_delete=False)

    def measure(self, name: str) -> Size:
        _, messages, consumers = self._channel.queue_declare(name, passive=True)
        return Size(messages, consumers)

    def confirm_still_held(self) -> None:
        """Raises if the broker has given this connection's messages to another consumer."""
        self.measure(self.name)

    def subscribe(self, most_held: int) -> None:
        self._channel.basic_qos(0, most_held, False)
        self._consumer_tag = self._channel.basic_consume(
            self.name, callback=lambda message: self._arrived.append(properties.received(message))
        )

    def unsubscribe(self) -> None:
        """Stops new deliveries. What is already on its way can still be received."""
        self._channel.basic_cancel(self._consumer_tag)

    def receive(self, most: int, wait_seconds: float) -> list[Message]:
        """Waits for a first message, and takes along those that are right behind it."""
        self.keep_alive()
        with suppress(TimeoutError):
            if not self._arrived:
                self._connection.drain_events(timeout=wait_seconds)
            until = time.monotonic() + 0.1
            with self._connection.transport.having_timeout(0.002):
                while len(self._arrived) < most and time.monotonic() < until:
                    self._connection.drain_events()
        messages, self._arrived = self._arrived[:most], self._arrived[most:]
        return messages

    def keep_alive(self) -> None:
        with suppress(TimeoutError):
            self._connection.drain_events(timeout=0.001)
        self._connection.heartbeat_tick()

    def acknowledge(self, message: Message, *, and_earlier: bool = False) -> None:
        self._channel.basic_ack(message.tag, multiple=and_earlier)

    def wait_for_acknowledgements(self, name: str, other_consumers: int) -> None:
        """Returns once a quorum queue has them all. Any that it lacks at a close come back.

        The broker passes on only 32 at a time. Until a message taken with `basic.get` has its
        acknowledgement, the queue counts it as a consumer.
        """
        deadline = time.monotonic() + HEARTBEAT_SECONDS
        while self.measure(name).consumers > other_consumers:
            if time.monotonic() > deadline:
                raise TimeoutError(
                    f"{name} is slow to take acknowledgements, or has a new consumer"
                )
            time.sleep(0.005)

    def backlog(self) -> int:
        """How many messages wait in the main queue, or have arrived and not been received."""
        return self.measure(self.name).messages + len(self._arrived)

    def dead_letters(self, most: int, most_bytes: int) -> list[Message]:
        """Takes the oldest, each with its `refusal`. They come back unless acknowledged."""
        messages: list[Message] = []
        while len(messages) < most and most_bytes > 0:
            if (delivered := self._channel.basic_get(self.dead_name)) is None:
                break
            messages.append(properties.received_dead(delivered))
            most_bytes -= len(messages[-1].body)
        return messages

    def publish(self, name: str, messages: Sequence[amqp.Message]) -> list[bool]:
        """Publishes, and says of each message whether the broker stored it.

        Never use it on a connection that consumes: RabbitMQ blocks a connection that publishes
        during an alarm, acknowledgements and all.
        """
        channel = self._connection.channel()
        # What is sent before a block still arrives after it, so an empty message finds out first.
        channel.basic_publish(amqp.Message(b""), routing_key="")
        channel.confirm_select()
        stored: dict[int, bool] = {}

        def note(outcome: bool, number: int, and_earlier: bool) -> None:
            for each in range(1 if and_earlier else number, number + 1):
                stored.setdefault(each, outcome)

        channel.events["basic_ack"].add(partial(note, True))
        channel.events["basic_nack"].add(partial(note, False))
        for message in messages:
            channel.basic_publish(message, routing_key=name, mandatory=True)
        while len(stored) < len(messages):
            self._connection.drain_events()
        channel.close()
        return [stored[number] for number in sorted(stored)]
