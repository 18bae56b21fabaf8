"""The topic of scores, the topic of dead letters, and the consumer group."""

from typing import Any

from confluent_kafka import Consumer, TopicPartition
from django.conf import settings

from rankings.core.kafka import LARGEST_RECORD, PARTITIONS, Cluster, Topic
from rankings.intake.messages import dead_queue_name


def of_scores(cluster: Cluster) -> Topic:
    return cluster.declare(settings.QUEUE_NAME, PARTITIONS, {})


def of_dead_letters(cluster: Cluster) -> Topic:
    """One partition keeps them in order. They stay until a command deals with them."""
    config = {"retention.ms": "-1", "max.message.bytes": str(LARGEST_RECORD)}
    # Sites that share the topic of scores must not replay each other's.
    own_group = cluster.group_options.get("group.id")
    name = f"{dead_queue_name()}.{own_group}" if own_group else dead_queue_name()
    return cluster.declare(name, 1, config | {"cleanup.policy": "delete"})


def group_id(cluster: Cluster) -> str:
    return cluster.group_options.get("group.id", f"rostrum.{settings.QUEUE_NAME}")


def consumer(cluster: Cluster, config: dict[str, Any]) -> Consumer:
    """A client of the group. It joins only if it subscribes, and commits only what it stores."""
    common = {
        "group.id": group_id(cluster),
        "enable.auto.offset.store": False,
        "auto.offset.reset": "earliest",
        # Once its buffer has been full, it would otherwise fetch nothing for a second.
        "fetch.queue.backoff.ms": 20,
        "queued.max.messages.kbytes": 16 * 1024,
    }
    return cluster.consumer(common | config)


def spans(cluster: Cluster, consumer: Consumer, topic: Topic) -> dict[int, range]:
    """The offsets that each partition holds."""
    return {
        n: range(*consumer.get_watermark_offsets(TopicPartition(topic.name, n), cluster.timeout))
        for n in topic.partitions
    }
