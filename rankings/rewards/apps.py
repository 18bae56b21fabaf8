from importlib import import_module

from django.apps import AppConfig


class RewardsConfig(AppConfig):
    name = "rankings.rewards"

    def ready(self) -> None:
        """Connects the receiver that gives each final table its grants."""
        import_module("rankings.rewards.awarding")
