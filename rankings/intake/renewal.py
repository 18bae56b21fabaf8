"""Keeps messages clear of a quorum queue's delivery limit, past which the broker drops them.

The broker counts each time that a message comes back unacknowledged, and a copy starts from zero.
"""

from rankings.intake import broker
from rankings.intake.messages import Message
from rankings.intake.publisher import Publisher

# Well under RabbitMQ 4's limit of 20, since a policy can set a lower one that no client can read.
MOST_RETURNS = 2


def keeps_coming_back(letter: Message) -> bool:
    return letter.returns >= MOST_RETURNS


def renew(queues: broker.Queues, publisher: Publisher, letters: list[Message]) -> list[Message]:
    """Swaps those that keep coming back for copies at the back of the queue. Returns the rest."""
    worn = list(filter(keeps_coming_back, letters))
    not_copied = {letter.tag for letter in publisher.publish(queues.name, worn)}
    copied = {letter.tag: letter for letter in worn if letter.tag not in not_copied}
    for letter in copied.values():
        queues.acknowledge(letter)
    return [letter for letter in letters if letter.tag not in copied]
