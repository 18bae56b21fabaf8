"""Refusals, which name fields as the API does, as sentences in a page's own words."""

import re
from collections.abc import Mapping

from django import forms
from django.utils.text import capfirst

from rankings.core.refusals import Refusal

_QUOTED_OR_NAME = re.compile(r"(?<!\w)'([^']*)'(?!\w)|\b[a-z]+(?:_[a-z]+)+\b")


def sentence(refusal: Refusal) -> str:
    """For a page with no form."""
    subject = f"The {refusal.field.replace('_', ' ')}"
    return _polished(_with_subject(subject, refusal.reason) if refusal.field else refusal.reason)


def add_refusal(form: forms.BaseForm, refusal: Refusal, renamed: Mapping[str, str] = {}) -> None:
    """Puts it under the field at fault. `renamed` gives fields that the form calls otherwise."""
    name, reason = refusal.field, refusal.reason
    if not name and reason.partition(" ")[0] in form.fields:
        name, _, reason = reason.partition(" ")
    name = renamed.get(name, name)
    labels = {field.name: str(field.label) for field in form.visible_fields()}
    if name not in labels:
        form.add_error(None, sentence(refusal))
    else:
        form.add_error(name, _polished(_with_subject("This", reason), labels))


def _with_subject(subject: str, reason: str) -> str:
    """A reason that starts with a value or a capital already has one."""
    return f"{subject} {reason}" if reason[:1].islower() else reason


def _polished(text: str, labels: Mapping[str, str] = {}) -> str:
    def reworded(found: re.Match[str]) -> str:
        words = labels.get(found[0], found[1])
        return found[0] if words is None else f"“{words}”"

    text = capfirst(_QUOTED_OR_NAME.sub(reworded, text))
    return text if text.endswith((".", "?")) else f"{text}."
