"""The job that publishes the feed where no server does, as on AWS Lambda."""

from rankings.core.progress import Progress
from rankings.core.refusals import Refusal
from rankings.feed import publication
from rankings.feed.publisher import FeedPublisher
from rankings.jobs.registry import job


@job("Publish the feed", due=publication.is_unattended, short=True)
def publish_feed(progress: Progress) -> None:
    publisher = FeedPublisher()
    try:
        while publisher.publish_batch():
            progress(0, 0)
    except ConnectionError as error:
        raise Refusal("unavailable", f"cannot be used: {error}", "FEED_URL") from error
    finally:
        publisher.release()
