"""The ledger's filters, which both list events and pick those to void."""

from typing import Any

from django import forms

from players.profiles import LONGEST_ID
from rankings.backoffice.forms import BoardField, PickedDateTimeField
from rankings.backoffice.wording import add_refusal
from rankings.core.refusals import Refusal
from rankings.models import ApiKey
from rankings.moderation import ledger
from rankings.moderation.ledger import EventFilter
from seasons.points import HIGHEST_SCORE

_SENDERS = {"": "Any", "yes": "A player's token", "no": "No token"}


class _EmptyHiddenInput(forms.HiddenInput):
    """Takes a value from a link, but renders none, so that a new search drops it."""

    def format_value(self, value: Any) -> None:
        return None


class _KeyField(forms.ModelChoiceField):  # type: ignore[type-arg]
    """Picks a key by its id, since a key may have the name of the one that it replaced."""

    @staticmethod
    def label_from_instance(key: Any) -> str:
        return f"{key.name} (#{key.pk}{', revoked' if key.revoked_at else ''})"


class FilterForm(forms.Form):
    user_id = forms.CharField(label="Player id", max_length=LONGEST_ID)
    event_id = forms.CharField(label="Event or match id", max_length=LONGEST_ID)
    board = BoardField(empty_label="Any")
    season = forms.CharField()
    group = forms.CharField(label="Group id", max_length=LONGEST_ID)
    key = _KeyField(ApiKey.objects.order_by("name", "pk"), empty_label="Any")
    by_token = forms.ChoiceField(label="Sent with", choices=_SENDERS)
    since = PickedDateTimeField(label="Received from (UTC)")
    until = PickedDateTimeField(label="Received before (UTC)")
    import_id = forms.IntegerField(label="Import", min_value=1, max_value=HIGHEST_SCORE)
    event = forms.IntegerField(min_value=1, max_value=HIGHEST_SCORE, widget=_EmptyHiddenInput)
    cursor = forms.RegexField(r"^[0-9]{1,18}-[0-9]{1,18}\Z", widget=_EmptyHiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.required = False

    def clean_board(self) -> str | None:
        return board.slug if (board := self.cleaned_data["board"]) else None

    def clean(self) -> dict[str, Any]:
        given = {name: value for name, value in self.cleaned_data.items() if value}
        given.pop("cursor", None)
        ids = (given.pop("event"),) if "event" in given else ()
        key_id = given.pop("key").pk if "key" in given else None
        if "by_token" in given:
            given["by_token"] = given["by_token"] == "yes"
        if "since" in given and "until" in given and given["since"] >= given["until"]:
            self.add_error("until", "This must be later than “Received from”.")
            return self.cleaned_data
        try:
            self.wanted = EventFilter(**given, ids=ids, key_id=key_id)
            ledger.matching(self.wanted)
        except ValueError as error:
            add_refusal(self, Refusal("invalid", str(error)))
        except Refusal as refusal:
            add_refusal(self, refusal)
        return self.cleaned_data

    def chosen(self) -> list[tuple[str, Any]]:
        """The label and value of each filter that is set."""
        shown = self.cleaned_data | {"cursor": None}
        if key := shown["key"]:
            shown["key"] = _KeyField.label_from_instance(key)
        if by_token := shown["by_token"]:
            shown["by_token"] = _SENDERS[by_token]
        return [(str(field.label), shown[field.name]) for field in self if shown[field.name]]
