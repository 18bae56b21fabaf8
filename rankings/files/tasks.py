from rankings.core.progress import Progress
from rankings.files import undoing
from rankings.jobs.registry import job


@job("Undo imports that were cut short", due=undoing.is_any_dead)
def undo_dead_imports(progress: Progress) -> str:
    return ", ".join(f"Undid import {each.pk}." for each in undoing.roll_back_dead(progress))
