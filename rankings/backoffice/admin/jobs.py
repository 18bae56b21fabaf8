"""The list of the jobs' runs."""

from operator import itemgetter
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import linebreaksbr, truncatechars
from django.template.loader import render_to_string

from rankings.backoffice.admin.parts import fixed_filter
from rankings.backoffice.audit_access import readable_actor
from rankings.backoffice.model_admin import ActionModelAdmin, Link, link
from rankings.backoffice.roles import MANAGE_SEASONS
from rankings.backoffice.site import site
from rankings.backoffice.templatetags.backoffice import badge, job_title, local_time
from rankings.index.stores import rank_store
from rankings.jobs.models import Run
from rankings.jobs.registry import all_jobs


class JobFilter(admin.SimpleListFilter):
    title = parameter_name = "job"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return sorted(((name, job.title) for name, job in all_jobs().items()), key=itemgetter(1))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Run]) -> QuerySet[Run]:
        return queryset.filter(job=self.value()) if self.value() else queryset


@admin.register(Run, site=site)
class JobAdmin(ActionModelAdmin):
    list_display_links = None
    list_filter = [
        fixed_filter("state", {"unfinished": Q(finished_at=None), "failed": Q(failed=True)}),
        JobFilter,
    ]
    search_fields = ["job"]
    empty_text = "Archiving, webhooks and the nightly check start by themselves."

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        # Reloading would wipe a search as it is typed, so only the plain list follows the work.
        busy = not request.GET and Run.objects.filter(finished_at=None).exists()
        return super().changelist_view(request, {"refresh": busy})

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        """Searches the titles that the list shows, which are not in the database."""
        words = search_term.lower().split()
        titles = {name: job.title.lower() for name, job in all_jobs().items()}
        names = [name for name, title in titles.items() if all(word in title for word in words)]
        return queryset.filter(job__in=names) if words else queryset, False

    def list_tools(self, request: HttpRequest) -> list[Link]:
        store = rank_store()
        rebuild = [link(f"Rebuild {store.name}", "rebuild")] if store.is_shared else []
        tools = [link("Check the ranks", "check"), *rebuild]
        return tools if request.user.has_perm(MANAGE_SEASONS) else []

    def get_list_display(self, request: HttpRequest) -> Any:
        def by(run: Run) -> str:
            return readable_actor(run.asked_by, request.user) or "the schedule"

        def outcome(run: Run) -> str:
            if not run.finished_at:
                return render_to_string("admin/rostrum/parts/progress.html", {"work": run})
            # An outcome may quote an uploaded file or the ledger.
            shown = run.outcome if request.user.has_perm(MANAGE_SEASONS) else ""
            return linebreaksbr(truncatechars(shown, 2000))

        return ["title", "asked", by, "state", outcome]

    @admin.display(description="Job")
    def title(self, run: Run) -> str:
        return job_title(run.job)

    def asked(self, run: Run) -> str:
        return local_time(run.asked_at)

    def state(self, run: Run) -> str:
        return badge(run.state)
