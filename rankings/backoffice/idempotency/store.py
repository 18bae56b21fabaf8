"""Which forms have been sent, and how each was answered. Every server shares it."""

import base64
import hashlib
import time
from contextlib import suppress
from datetime import timedelta

import msgspec
from cryptography.fernet import Fernet
from django.core.files.uploadedfile import UploadedFile
from django.db import DatabaseError, IntegrityError, transaction
from django.db.models import Max
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from rankings.audit.models import AuditEntry
from rankings.backoffice.idempotency.models import DIGEST_BYTES, FormSubmission
from rankings.core import sql

# Long enough for a double click or a retry, and too short to read a new key off the history.
REPLAYED_FOR = timedelta(minutes=1)
LONGEST_WAIT_SECONDS = 30
_POLL_SECONDS = 0.05


class Outcome(msgspec.Struct):
    """A response, with the messages that it left for the next page."""

    status: int
    headers: dict[str, str]
    body: bytes
    cookies: list[str]
    # In Django's own JSON, which records that a message is HTML.
    messages: str
    # The session that sent the form, and the one that a login or a new password put in its place.
    sessions: list[str | None]


class AlreadySent(Exception):
    """A form has come again, and its first outcome cannot be shown."""

    def __init__(
        self,
        rest: str = "nothing was done a second time. To repeat it, open the form again.",
    ) -> None:
        super().__init__(f"This form was already sent, and {rest}")


class SentForm:
    """One rendering of a form, with one set of values.

    Django masks the CSRF token afresh for each page, so the fields of any form hold a random
    value that no other page has and that the server never stores.
    """

    def __init__(self, request: HttpRequest) -> None:
        files = [(f.name, _hash(f)) for _, uploads in request.FILES.lists() for f in uploads]
        sent = msgspec.msgpack.encode([request.get_full_path(), list(request.POST.lists()), files])
        secret = salted_hmac("rostrum.sent-form", sent, algorithm="sha512").digest()
        self._digest = secret[:DIGEST_BYTES]
        self._cipher = Fernet(base64.urlsafe_b64encode(secret[DIGEST_BYTES:]))
        self._row = FormSubmission.objects.filter(pk=self._digest)

    def acquire(self) -> Outcome | None:
        """Returns None to the one request that may act. Any other waits for that one's outcome."""
        self._entries_before = AuditEntry.objects.aggregate(last=Max("pk"))["last"] or 0
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while time.monotonic() < deadline:
            first = self._row.first()
            if first is None and self._insert():
                return None
            if first and first.answered_at:
                if not first.encrypted_outcome or timezone.now() - first.answered_at > REPLAYED_FOR:
                    raise AlreadySent
                return msgspec.msgpack.decode(
                    self._cipher.decrypt(bytes(first.encrypted_outcome)), type=Outcome
                )
            time.sleep(_POLL_SECONDS)
        raise AlreadySent("has not been answered yet. The audit trail shows if it took effect.")

    def record(self, outcome: Outcome) -> None:
        """In an outage the response still goes out, and a repeat is sent to the audit trail."""
        # The hook is for headers that are a SafeString.
        encrypted = self._cipher.encrypt(msgspec.msgpack.encode(outcome, enc_hook=str.__str__))
        with suppress(*sql.OUTAGES):
            self._row.update(answered_at=timezone.now(), encrypted_outcome=encrypted)

    def may_have_acted(self, actor: str) -> bool:
        """Whether the audit trail has gained an entry by `actor`, as any committed action adds."""
        return AuditEntry.objects.filter(pk__gt=self._entries_before, actor=actor).exists()

    def release(self) -> None:
        """Lets the same form be sent again."""
        with suppress(*sql.OUTAGES):
            self._row.delete()

    def _insert(self) -> bool:
        try:
            with transaction.atomic():
                FormSubmission.objects.create(digest=self._digest)
        except DatabaseError as error:
            if isinstance(error, IntegrityError) or sql.lost_a_race(error):
                return False
            raise
        return True


def _hash(upload: UploadedFile) -> bytes:
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    upload.seek(0)
    return digest.digest()
