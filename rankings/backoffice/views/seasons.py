"""A season's standings, and the pages that download, schedule, move, close and cancel it."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils import timezone

from players.profiles import COUNTRY_CODES, clean_group
from rankings.api.views.exports import download
from rankings.backoffice.forms import EditForm, PickedDateTimeField, ReasonForm
from rankings.backoffice.group_list import group_list
from rankings.backoffice.model_admin import ROWS_ON_A_PAGE, history_link, link
from rankings.backoffice.overview import count_players
from rankings.backoffice.roles import MANAGE_SEASONS
from rankings.backoffice.views.base import ActionView, nothing_to_do
from rankings.backoffice.views.boards import AboutBoard
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.core.visibility import STAFF
from rankings.files.exporting import ExportQuery
from rankings.history import manual_seasons
from rankings.index import windows
from rankings.queries.entries import entries_of
from rankings.queries.groups import names_of
from rankings.queries.ranks import RankQuery, read_standings
from seasons import clock

_LEADERS_IN_A_PREVIEW = 5


class AboutSeason(AboutBoard):
    def look_up(self, **path: Any) -> None:
        super().look_up(**path)
        self.season = catalog.find_season(self.schedule, path["season"], clock.now())
        self.names = self.board.slug, self.season.slug
        self.breadcrumbs.append(link(self.season.slug, "season", *self.names))
        # The group that the address names, if the page is about one.
        self.group = self.request.GET.get("group", "") if self.board.has_groups else ""
        if self.group:
            try:
                clean_group(self.group)
            except ValueError as error:
                raise Refusal("invalid", f"In this address, the {error}.") from None
            name = names_of(self.board, [self.group])[self.group]
            query = f"?{urlencode({'group': self.group})}"
            self.breadcrumbs.append(link(name, "season", *self.names, query=query))

    @property
    def spans_groups(self) -> bool:
        return self.board.has_groups and not self.group

    def table(self, page: windows.Page) -> dict[str, Any]:
        """A board with groups has no one table, so there it gives only the count of players."""
        if self.spans_groups:
            return {"season": self.season, "players": count_players(self.season)}
        (slice_,) = read_standings(RankQuery(*self.names, [page], self.group, STAFF)).slices
        entries = entries_of(self.season.board, slice_)
        return {"season": self.season, "entries": entries, "total": slice_.total}


class StandingsPage(AboutSeason):
    """A table. On a board with groups, it lists them, unless the address names one."""

    def get_template_names(self) -> list[str]:
        name = "season_groups" if self.spans_groups else "group" if self.group else "season"
        return [f"admin/rostrum/{name}.html"]

    def context(self) -> dict[str, Any]:
        season = self.season
        return (self._groups() if self.spans_groups else self._standings()) | {
            "title": self.breadcrumbs[-1][0],
            "history": season.pk and history_link(season)[1],
            "has_players": season.pk and season.standings.filter(sort_key__gte=b"").exists(),
        }

    def _groups(self) -> dict[str, Any]:
        text, cursor = self.request.GET.get("q", "").strip(), self.request.GET.get("cursor", "")
        return self.table(windows.Page(0, 0)) | group_list(self.season, text, cursor) | {"q": text}

    def _standings(self) -> dict[str, Any]:
        number = self.number_in_query("page") or 1
        country = self.request.GET.get("country", "")
        country = country if country in COUNTRY_CODES else ""
        table = self.table(windows.Page.numbered(number, ROWS_ON_A_PAGE, country))
        pages = -(-table["total"] // ROWS_ON_A_PAGE)
        return table | {"page": number, "pages": pages, "country": country}


class DownloadForm(forms.Form):
    group = forms.CharField(
        label="Only this group",
        required=False,
        empty_value=None,
        help_text="Leave it empty for all groups, each ranked by itself.",
    )
    top = forms.IntegerField(label="Only the ranks up to", min_value=1, required=False)
    top_percent = forms.DecimalField(
        label="Or only the top percent",
        required=False,
        help_text="Leave both empty for everyone. Players tied at the cut are all included.",
    )
    format = forms.ChoiceField(choices=[("csv", "CSV, for a spreadsheet"), ("json", "JSON")])


class Download(AboutSeason, ActionView):
    title = "Download the standings"
    form_class = DownloadForm
    button = "Download"

    def look_up(self, **path: Any) -> None:
        super().look_up(**path)
        if self.season.state(clock.now()) != "archived":
            self.caution = "This table is not final: it can change until the season is archived."

    def get_initial(self) -> dict[str, Any]:
        return {"group": self.group}

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        if not self.board.has_groups:
            del form.fields["group"]
        return form

    def act(self, data: dict[str, Any]) -> HttpResponseBase:
        return download(*self.names, ExportQuery(**data), STAFF, byte_order_mark=True)


class SeasonActionView(AboutBoard, ActionView):
    """An action on a manual season, whose times are typed in the board's zone."""

    permission_required = MANAGE_SEASONS

    def look_up(self, **path: Any) -> None:
        super().look_up(**path)
        self.time_zone = self.board.timezone
        self.explanation = self.explanation.format(zone=self.time_zone)

    def warnings(self, data: dict[str, Any]) -> list[str]:
        warning = manual_seasons.past_warning(data["ends_at"]) if data.get("ends_at") else ""
        return [warning] if warning else []


class DatesForm(ReasonForm):
    starts_at = PickedDateTimeField(label="Starts")
    ends_at = PickedDateTimeField(label="Ends")


class ScheduleForm(DatesForm):
    season = forms.CharField(label="Name", help_text="Such as spring-cup: a-z, 0-9, _ and -.")
    field_order = ["season"]


class ScheduleSeason(SeasonActionView):
    title = "Schedule a season"
    explanation = "Times are in {zone}. Seasons cannot overlap."
    form_class = ScheduleForm
    button = "Schedule"

    def get_initial(self) -> dict[str, Any]:
        ends = [season.ends_at for season in self.schedule.seasons if season.ends_at]
        return {"starts_at": max([timezone.now().replace(second=0, microsecond=0), *ends])}

    def act(self, data: dict[str, Any]) -> HttpResponse:
        dates = data["starts_at"], data["ends_at"]
        manual_seasons.schedule_season(
            self.board.slug, data["season"], *dates, self.actor, data["reason"]
        )
        return self.done(f"Scheduled {data['season']}.")


class ExistingSeasonActionView(AboutSeason, SeasonActionView):
    preview_template = "season_now"

    def preview(self, data: dict[str, Any]) -> dict[str, Any]:
        return self.table(windows.Page(0, _LEADERS_IN_A_PREVIEW))


class MoveForm(EditForm, DatesForm):
    pass


class MoveSeason(ExistingSeasonActionView):
    title = "Change the season's dates"
    explanation = "Times are in {zone}. No score may fall outside."
    form_class = MoveForm
    button = "Change dates"

    def get_initial(self) -> dict[str, Any]:
        return {"starts_at": self.season.starts_at, "ends_at": self.season.ends_at}

    def warnings(self, data: dict[str, Any]) -> list[str]:
        return super().warnings(data) if clock.now() < self.season.end else []

    def act(self, data: dict[str, Any]) -> HttpResponse:
        # The picker has whole seconds, so a time that was left alone is not sent back rounded.
        starts_at, ends_at = (
            None if was and data[name] == was.replace(microsecond=0) else data[name]
            for name, was in self.get_initial().items()
        )
        if not starts_at and not ends_at:
            raise nothing_to_do("The season already has these dates.")
        manual_seasons.move_season(*self.names, starts_at, ends_at, self.actor, data["reason"])
        return self.done("The dates are changed.")


class CloseForm(ReasonForm):
    skip_grace = forms.BooleanField(
        label="Archive at once",
        required=False,
        help_text="Otherwise results from before now still count until the board's grace is over.",
    )


class CloseSeason(ExistingSeasonActionView):
    title = "Close the season now"
    explanation = "Once it is archived, only corrections, voids, bans and imports can change it."
    form_class = CloseForm
    button = "Close season"
    dangerous = True

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if self.season.end <= clock.now() and not data["skip_grace"]:
            raise nothing_to_do("It has already ended. “Archive at once” stops late results.")
        manual_seasons.close_season(
            *self.names, self.actor, data["reason"], skip_grace=data["skip_grace"]
        )
        return self.done("The season is closed.")


class CancelSeason(ExistingSeasonActionView):
    title = "Cancel the season"
    explanation = "This deletes it and frees its name, and is possible only while it has no scores."
    button = "Delete season"
    dangerous = True

    def act(self, data: dict[str, Any]) -> HttpResponse:
        manual_seasons.cancel_season(*self.names, self.actor, data["reason"])
        return self.done("The season is cancelled.", reverse("admin:board", args=[self.board.slug]))
