"""Templates that are rendered once and filled in many times.

Django takes about a tenth of a millisecond for a row, which thousands of polls a second cannot
afford. So a template under `pages/live/` is rendered once for each combination of its flags,
with a marker for each slot, and a request only puts its values where the markers were.
"""

import re
from functools import cache

from django.template.loader import render_to_string
from django.utils.html import strip_spaces_between_tags

_MARKER = re.compile("\0(\\w+)\0")


class _Markers:
    def __getitem__(self, name: str) -> str:
        return f"\0{name}\0"


@cache
def fragment_format(name: str, **flags: bool) -> str:
    """A format for `%`, with a key for each `{{ slot.key }}`. Its values must be HTML already."""
    html = render_to_string(f"pages/live/{name}.html", {"slot": _Markers(), **flags})
    return _MARKER.sub(r"%(\1)s", strip_spaces_between_tags(html.strip()).replace("%", "%%"))
