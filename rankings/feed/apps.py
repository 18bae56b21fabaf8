from importlib import import_module

from django.apps import AppConfig


class FeedConfig(AppConfig):
    name = "rankings.feed"

    def ready(self) -> None:
        """Has the journal wait for the publisher."""
        import_module("rankings.feed.publication")
