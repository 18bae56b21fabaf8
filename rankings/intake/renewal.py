"""Keeps messages clear of a quorum queue's delivery limit, past which the broker drops them.

The broker counts each time that a message comes back unacknowledged, and a copy starts from zero.
"""

from rankings.intake import broker
from rankings.intake.messages import Message
from rankings.intake.publisher import Publisher

# Well under RabbitMQ 4's limit of 20, since a policy can set a lower one that no client can read.
MOST_RETURNS = 2


def keeps_coming_back(message: Message) -> bool:
    """Whether a quorum queue may soon drop the message for its delivery limit."""
    return message.returns >= MOST_RETURNS


def renew(queues: broker.Queues, publisher: Publisher, messages: list[Message]) -> list[Message]:
    """Swaps those that keep coming back for copies at the back of the queue. Returns the rest."""
    returned = list(filter(keeps_coming_back, messages))
    not_copied = {message.tag for message in publisher.publish(queues.name, returned)}
    copied = {message.tag: message for message in returned if message.tag not in not_copied}
    for message in copied.values():
        queues.acknowledge(message)
    return [message for message in messages if message.tag not in copied]
