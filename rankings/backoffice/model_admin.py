"""The base of Rostrum's `ModelAdmin` classes, which leave every change to an action."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Model, Q
from django.http import Http404, HttpRequest
from django.urls import URLPattern, reverse
from django.utils.text import capfirst

ROWS_ON_A_PAGE = 50
_CURSOR = "after"
# A title and an address.
Link = tuple[str, str]


def link(title: str, route: str, *args: object, query: str = "") -> Link:
    return title, reverse(f"admin:{route}", args=args) + query


def history_link(obj: Model) -> Link:
    """To the object's entries in the audit trail, which takes the place of Django's own log."""
    about = f"?about={obj._meta.model_name}-{obj.pk}"
    return link("History", "history_auditentry_changelist", query=about)


class CursorChangeList(ChangeList):
    """A list that is paged by cursor, so that it counts nothing and is as quick at any depth."""

    model_admin: "ActionModelAdmin"

    def get_filters_params(self, params: Any = None) -> Any:
        # Taken out of the links too, so that another search or filter starts from the top.
        self.params.pop(_CURSOR, None)
        self.filter_params.pop(_CURSOR, None)
        return super().get_filters_params(params)

    def get_results(self, request: HttpRequest) -> None:
        (order,) = self.model_admin.ordering
        column = order.lstrip("-")
        self.cursor = request.GET.get(_CURSOR)
        beyond = {f"{column}__{'gt' if column == order else 'lt'}": self.cursor}
        try:
            rest = Q(**beyond) if self.cursor else Q()
            rows = self.queryset.filter(rest).order_by(order)
        except (ValueError, ValidationError) as error:
            raise IncorrectLookupParameters(error) from None
        self.stopped_at = None
        if most := self.model_admin.rows_searched:
            ids = self.model._default_manager.filter(rest).order_by(order).values_list("pk")
            if (top := ids.first()) and top[0] > most:
                self.stopped_at = top[0] - most + 1
                rows = rows.filter(pk__gte=self.stopped_at)
        found = list(rows[: ROWS_ON_A_PAGE + 1])
        self.result_list = found[:ROWS_ON_A_PAGE]
        last = self.stopped_at
        if len(found) > ROWS_ON_A_PAGE:
            last, self.stopped_at = getattr(found[-2], column), None
        self.next_page = last and self.get_query_string({_CURSOR: last})
        self.result_count = self.full_result_count = len(self.result_list)
        self.model_admin.prepare_rows(self.result_list)

    def url_for_result(self, result: Any) -> str:
        return self.model_admin.url_of(result)


class ActionModelAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Lists, searches and shows a model. Its tools link to the pages that call the actions.

    Django's own forms save inside a transaction and without a preview, so they are read-only here.
    """

    # The permission needed to see anything. Without one, every user may.
    permission_required = ""
    # For a table that is too large to search whole: how many rows one page looks through.
    rows_searched = 0
    empty_text = ""
    ordering = ["-pk"]
    sortable_by = ()
    actions = None
    preserve_filters = False
    show_facets = admin.ShowFacets.NEVER
    change_list_template = "admin/rostrum/change_list.html"
    change_form_template = "admin/rostrum/change_form.html"

    def list_tools(self, request: HttpRequest) -> list[Link]:
        """The buttons above the list."""
        return []

    def object_tools(self, request: HttpRequest, obj: Any) -> list[Link]:
        """The buttons above one object, beside History."""
        return []

    def prepare_rows(self, rows: list[Any]) -> None:
        """Reads what the columns need for a whole page, so that no row costs a query."""

    def url_of(self, obj: Any) -> str:
        return reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", args=[obj.pk])

    def audit_filter(self, obj: Any) -> Q:
        """Picks the object's entries from the audit trail."""
        return Q(pk=None)

    def get_urls(self) -> list[URLPattern]:
        """None: `urls.py` gives the views shorter addresses than Django would."""
        return []

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return CursorChangeList

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        title = capfirst(self.opts.verbose_name_plural)
        context = {"title": title, "tools": self.list_tools(request)} | (extra_context or {})
        return super().changelist_view(request, context)

    def render_change_form(self, request: HttpRequest, context: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        if obj := kwargs["obj"]:
            tools = [*self.object_tools(request, obj), history_link(obj)]
            context |= {"title": str(obj), "subtitle": None, "tools": tools}
        return super().render_change_form(request, context, **kwargs)

    def get_object(self, request: HttpRequest, object_id: Any, from_field: Any = None) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if found := super().get_object(request, str(object_id), from_field):
            return found
        raise Http404

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """Only the list's own filters, since others could test what a hidden column holds."""
        offered = [getattr(each, "parameter_name", each) for each in self.list_filter]
        return lookup.removesuffix("__exact") in offered

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not self.permission_required or request.user.has_perm(self.permission_required)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
