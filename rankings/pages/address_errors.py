"""What is wrong with a page's address, in words for the visitor who followed it."""

from typing import NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest
from django.utils.encoding import escape_uri_path
from django.utils.translation import gettext as _

from players.profiles import LONGEST_NAME
from rankings.api.base import raw_query_of
from rankings.api.wire import decode_query
from rankings.core.refusals import Refusal
from rankings.pages.links import ROWS_ON_A_PAGE, PageQuery


class AddressError(NamedTuple):
    sentence: str
    # The same address without the faulty part, if there is one.
    url: str = ""


def address_error(request: HttpRequest, refusal: Refusal) -> AddressError:
    sentences = {
        "page": _("The page must be a whole number, from 1 up."),
        "season": _("No season has so long a name."),
        "group": _("This board has no such group.")
        if "group" in request.GET
        else _("This board has a table for each group, and the address names none."),
        "tier": _("This board has no such tier."),
        "number": _("A group’s number must be a whole number, from 1 up."),
        "country": _("The country must be a two-letter code, such as SE or GB."),
        "q": _("A search can have %(most)d characters at most.") % {"most": LONGEST_NAME},
        "cursor": _("This link to more matches is damaged."),
        "limit": _("The limit must be a whole number from 1 to %(most)d.")
        % {"most": ROWS_ON_A_PAGE},
        "theme": _("The theme must be light or dark."),
        "part": _("The page has no such part."),
    }
    path, query = escape_uri_path(request.path), request.GET.dict()
    for name, value in query.items():
        if name == refusal.field or not _is_valid(urlencode({name: value})):
            unknown = _("This page has no option called “%(name)s”.") % {"name": name}
            rest = urlencode({each: query[each] for each in query if each != name})
            return AddressError(sentences.get(name, unknown), f"{path}?{rest}" if rest else path)
    if refusal.field == "group":
        return AddressError(sentences["group"])
    if _is_valid(raw_query_of(request)):
        return AddressError(_("No player can have the id in this address."))
    return AddressError(_("What follows the question mark cannot be read."), path)


def _is_valid(query: str) -> bool:
    try:
        decode_query(query, PageQuery)
    except Refusal:
        return False
    return True
