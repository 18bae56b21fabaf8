"""What several lists are made of."""

from collections.abc import Mapping
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.http import HttpRequest
from django.utils.html import format_html_join

from rankings.backoffice.model_admin import Link


def anchors(*links: Link) -> str:
    return format_html_join(" · ", '<a href="{1}">{0}</a>', links)


def as_text(column: str) -> Cast:
    """A slug or an id as text. It is stored as bytes, which a search would not match."""
    return Cast(column, TextField())


def fixed_filter(name: str, conditions: Mapping[str, Q]) -> type[admin.SimpleListFilter]:
    """A filter with fixed choices. Django's own would scan the table to find them."""

    class Filter(admin.SimpleListFilter):
        title = parameter_name = name

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
            return [(choice, choice.capitalize()) for choice in conditions]

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            return queryset.filter(conditions.get(self.value() or "", Q()))

    return Filter
