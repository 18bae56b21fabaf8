"""The job that sends webhooks."""

from rankings.core.progress import Progress
from rankings.jobs.registry import job
from rankings.webhooks import deliveries


@job("Send webhooks", due=lambda: deliveries.due().exists(), short=True)
def send_webhooks(progress: Progress) -> str:
    replies = deliveries.send_due()
    return f"Accepted: {sum(reply.accepted for reply in replies):,} of {len(replies):,}."
