from rankings.core.progress import Progress
from rankings.jobs.registry import job
from rankings.webhooks import deliveries


@job("Send webhooks", due=lambda: deliveries.due().exists(), short=True)
def send_webhooks(progress: Progress) -> str:
    answers = deliveries.send_due()
    return f"Accepted: {sum(answer.accepted for answer in answers):,} of {len(answers):,}."
