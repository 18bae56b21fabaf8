"""A league, and clans with their board of teams, for the tests of their pages."""

from tests.client import ok
from tests.factories import BoardFactory
from tests.pages.reading import ladder

LEAGUE = {"tiers": ["bronze", "silver", "gold"], "size": 6, "promote": 2, "relegate": 2}
REWARDS = [{"name": "champion", "top": 1}, {"name": "<elite>", "top_percent": 50}]
# An id that needs quoting in a path and in a query.
OWLS = "ö/w&l"


def new_board(api, **options):
    """Through the API, since a team board takes its options from its source."""
    slug = BoardFactory.build().slug
    period = {} if "teams_of" in options else {"period": "none"}
    ok(api.put(f"/v1/boards/{slug}", period | options))
    return api.board(slug)


def new_league(api, players=8, period="yearly"):
    """p1 to p6 are in bronze-1, best first, and the rest follow in later groups."""
    league = new_board(api, league=LEAGUE, rewards=REWARDS, period=period)
    league.fill(ladder(players), country="SE")
    return league


def new_clans(api, **options):
    """The Wolves have ann 30 and bob 20. The Owls, who have no name, have cat 40 and ann 5."""
    members = new_board(api, grouped=True, **options)
    teams = new_board(api, teams_of=members.slug)
    members.fill({"ann": 30, "bob": 20}, group="wolves", country="SE")
    members.fill({"cat": 40, "ann": 5}, group=OWLS)
    ok(api.put(f"/v1/boards/{members.slug}/groups/wolves", {"name": "Iron <Wolves>"}))
    return members, teams
