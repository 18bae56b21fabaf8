"""Picks the one worker that keeps the schedule. Another takes over when it falls silent."""

import os
import secrets
import socket

from django.db.models import Q
from django.utils import timezone

from rankings.jobs.models import ScheduleLease
from rankings.jobs.running import LEASE_TIME


class Lease:
    def __init__(self) -> None:
        self._name = f"{socket.gethostname()[:70]} {os.getpid()} {secrets.token_hex(4)}"

    def acquire(self) -> bool:
        """Takes or renews the lease, unless another worker has it."""
        now = timezone.now()
        ours = {"holder": self._name, "held_until": now + LEASE_TIME}
        lease, _ = ScheduleLease.objects.get_or_create(pk=1, defaults=ours)
        left = lease.held_until - now
        if lease.holder == self._name and left > LEASE_TIME / 2:
            return True
        if lease.holder != self._name and lease.held_until > now:
            return False
        ours_or_lapsed = Q(holder=self._name) | Q(held_until__lte=now)
        return bool(ScheduleLease.objects.filter(ours_or_lapsed).update(**ours))

    def release(self) -> None:
        ScheduleLease.objects.filter(holder=self._name).delete()


def is_kept() -> bool:
    """Whether some worker is running the scheduler."""
    return ScheduleLease.objects.filter(held_until__gt=timezone.now()).exists()
