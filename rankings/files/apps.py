from importlib import import_module

from django.apps import AppConfig


class FilesConfig(AppConfig):
    name = "rankings.files"

    def ready(self) -> None:
        """Connects the receivers that keep archives and restores clear of unfinished imports."""
        import_module("rankings.files.undoing")
