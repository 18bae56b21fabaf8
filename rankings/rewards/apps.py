from importlib import import_module

from django.apps import AppConfig


class RewardsConfig(AppConfig):
    name = "rankings.rewards"

    def ready(self) -> None:
        """Connects the receivers that give each final table its grants, and keep claimed ones."""
        import_module("rankings.rewards.awarding")
        import_module("rankings.rewards.deletion")
