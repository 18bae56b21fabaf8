"""A message from the queue, and the scores in it."""

import secrets
from collections.abc import Sequence
from hashlib import blake2s

from django.conf import settings
from msgspec import Raw, Struct

from rankings.api import wire
from rankings.api.wire import decode_scores
from rankings.core.refusals import Refusal
from rankings.models.ledger import OWN_ID_PREFIX
from rankings.scoring.bodies import Batch, Game
from rankings.scoring.scores import Submission

# The code of a dead letter that has no ids, and that a consumer may have counted before it died.
MAYBE_COUNTED = "maybe_counted"
# Well under RabbitMQ 4's limit of 20, since a policy can set a lower one that no client can read.
_MOST_RETURNS = 2


def dead_queue_name() -> str:
    return f"{settings.QUEUE_NAME}.dead"


class Origin(Struct, array_like=True):
    """What a message was before scores were cut from it, so that the rest keep their ids."""

    digest: str
    # The place that each remaining score had.
    places: list[int]


class Message(Struct):
    """One message from the broker, with its scores or the reason why it was refused."""

    # Tells it from the others in hand: RabbitMQ's delivery tag, Kafka's offset, or a row's id.
    tag: int
    body: bytes
    message_id: str
    # The publisher's timestamp or, without one, the time of arrival.
    sent_at: int
    redelivered: bool = False
    # How often a quorum queue has had it back unacknowledged. A classic queue does not count.
    returns: int = 0
    received_at: int = 0
    # Whether it is a copy that took the place of a message near the delivery limit.
    renewed: bool = False
    # Without a timestamp, all that is known is that it was sent after this.
    sent_after: int | None = None
    # Set once erased players' scores have been cut out of the body.
    origin: Origin | None = None

    kind: type[Batch | Game] = Game
    submission: Submission | None = None
    refusal: Refusal | None = None
    # Whether some score has no id by which to know it again, from its body or from the message.
    anonymous: bool = False

    @property
    def code(self) -> str:
        """The code of its refusal, or "" if it has none."""
        return self.refusal.code if self.refusal else ""

    @property
    def is_near_delivery_limit(self) -> bool:
        """Whether a quorum queue may soon drop it for coming back. A copy starts from zero."""
        return self.returns >= _MOST_RETURNS

    @property
    def earliest_sent_at(self) -> int:
        """The earliest that it may have been sent, which is compared with erasures."""
        return self.sent_at if self.sent_after is None else min(self.sent_after, self.sent_at)

    def decode(self) -> None:
        """Decodes the body, and sets `submission` or `refusal`."""
        try:
            self.submission = submission = self._decode_body().submission()
            for item, score in enumerate(submission.scores):
                if score.correction:
                    reason = "needs a key with the scope moderate, so send it over HTTP"
                    raise Refusal("forbidden", reason, "correction", item)
        except Refusal as refusal:
            self.refuse(refusal)
            return
        submission.sent_at = self.earliest_sent_at
        if any(score.event_id is None for score in submission.scores):
            self.anonymous = not self.message_id
            self.message_id = self.message_id or secrets.token_hex(16)
            digest, places = self.origin_of(len(submission.scores))
            submission.own_ids = [f"{OWN_ID_PREFIX}{digest}.{place:x}" for place in places]

    def origin_of(self, scores: int) -> tuple[str, Sequence[int]]:
        """The digest and the places from which its scores get ids, where the sender gave none."""
        if self.origin and len(self.origin.places) == scores:
            return self.origin.digest, self.origin.places
        return self.digest(self.message_id).hex(), range(scores)

    def refuse(self, refusal: Refusal) -> None:
        self.submission, self.refusal = None, refusal.within(self.kind.path_to)

    def digest(self, prefix: str = "") -> bytes:
        return blake2s(ascii(prefix).encode() + self.body, digest_size=16).digest()

    def _decode_body(self) -> Batch | Game:
        if len(self.body) > wire.LARGEST_BODY:
            raise wire.too_large()
        if decode_scores(self.body, _Shape).scores:
            self.kind = Batch
        return decode_scores(self.body, self.kind)


class _Shape(Struct):
    scores: Raw = Raw()
