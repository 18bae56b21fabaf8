"""The pages that create and revoke an API key, and replace the secret of players' tokens."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from rankings.api import keys
from rankings.backoffice.roles import ADMINISTER, MODERATE
from rankings.backoffice.views.base import ActionView, nothing_to_do
from rankings.models import ApiKey
from rankings.tokens import signing

_SCOPES = {
    "write": "Write: send scores and profiles, and issue players' tokens",
    "moderate": "Moderate: void, correct, ban and erase",
    "manage": "Manage: create and change boards",
    "profile": "Profile: change the profiles of players on other boards too",
    "read": "Read private boards",
    "reward": "List and claim grants",
    "feed": "Read the feed of changes",
}


class KeyForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Who will use it. The ledger shows this.")
    scopes = forms.MultipleChoiceField(
        choices=[(scope, _SCOPES[scope]) for scope in keys.SCOPES],
        initial=["write"],
        widget=forms.CheckboxSelectMultiple,
    )
    boards = forms.CharField(
        required=False, help_text="Such as: main, track-*. Leave it empty for every board."
    )

    def clean_boards(self) -> list[str]:
        return str(self.cleaned_data["boards"]).replace(",", " ").split()


class AddKey(ActionView):
    permission_required = ADMINISTER
    title = "Add an API key"
    form_class = KeyForm
    button = "Create key"

    def warnings(self, data: dict[str, Any]) -> list[str]:
        return keys.warnings_for(data["name"], data["boards"])

    def act(self, data: dict[str, Any]) -> HttpResponse:
        key = keys.create_key(data["name"], data["scopes"], data["boards"], self.actor)
        # In this answer alone: a redirect would have to store the key in the session.
        context = self.get_context_data(title=f"The key for {data['name']}", key=key)
        return render(self.request, "admin/rostrum/new_key.html", context)


class RevokeKey(ActionView):
    permission_required = ADMINISTER
    explanation = (
        "It stops working within 2 seconds, for good, and so do the players' tokens that it issued."
        " The scores that they sent stay."
    )
    button = "Revoke key"
    dangerous = True

    def look_up(self, **path: Any) -> None:
        self.key = get_object_or_404(ApiKey, pk=path["pk"])
        self.title = f"Revoke the key {self.key} (#{self.key.pk})"

    def act(self, data: dict[str, Any]) -> HttpResponse:
        if not keys.revoke_key(self.key, self.actor, data["reason"]):
            raise nothing_to_do("This key is already revoked.")
        return self.done("The key is revoked.")


class ReplaceTokenSecret(ActionView):
    permission_required = MODERATE
    title = "Replace the secret of players' tokens"
    explanation = signing.REPLACING_ENDS
    caution = "This cannot be undone."
    button = "End every token"
    dangerous = True

    def act(self, data: dict[str, Any]) -> HttpResponse:
        signing.replace_secret(self.actor, data["reason"])
        return self.done("The secret is replaced, and every earlier token has ended.")
