"""A league and a board of clans, played at random both on the product and on plain lists."""

import math
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count

from tests.client import ok, refusal
from tests.rewards.game import Game
from tests.scoring.reference import Event, ranked

TIERS = ["bronze", "silver", "gold"]
SIZE, PROMOTE, RELEGATE = 4, 1, 2
# One has the id of a clan, which must not make them that clan's team.
PLAYERS = ["red", *(f"p{number}" for number in range(17))]
CLANS = ["red", "blue", "é/1"]
COUNTRIES = {user_id: ["SE", "NO"][number % 2] for number, user_id in enumerate(PLAYERS)}
REWARDS = [{"name": "champion", "top": 1}, {"name": "half", "top_percent": 50}]


def prizes_of(rows):
    winners = [row for row in rows if row.rank <= math.ceil(len(rows) / 2)]
    return [(row.user_id, "champion" if row.rank == 1 else "half", row.rank) for row in winners]


def zone_of(tier, position, total):
    if position <= PROMOTE:
        return None if tier == "gold" else "promotion"
    if total >= PROMOTE + RELEGATE and total - position < RELEGATE and tier != "bronze":
        return "relegation"
    return None


class Story:
    def __init__(self, api, moderator, seed, *, ties="shared", partitions=1, **scoring):
        self.api, self.moderator, self.chance = api, moderator, random.Random(seed)
        self.ties, self.scoring = ties, scoring
        common = {"period": "daily", "ties": ties, "partitions": partitions}
        options = common | scoring | {"columns": [{"name": "kills"}], "rewards": REWARDS}
        league = {"tiers": TIERS, "size": SIZE, "promote": PROMOTE, "relegate": RELEGATE}
        ok(api.put("/v1/boards/league", options | {"league": league}))
        ok(api.put("/v1/boards/members", options | {"grouped": True}))
        # Each event is a board, a season, a group and the reference's event.
        self.events, self.voids, self.banned, self.erased = [], {}, set(), set()
        self.seats, self.seats_given, self.seasons = {}, Counter(), []
        self.game, self.claimed = Game(api), set()
        # For each team board, the seasons that had ended before it was made.
        self.team_boards, self.numbers = {}, count()
        self.add_team_board()

    def add_team_board(self):
        slug = f"clans-{len(self.team_boards)}"
        self.team_boards[slug] = self.seasons[:-1]
        options = {"teams_of": "members", "ties": self.ties, "rewards": REWARDS}
        ok(self.api.put(f"/v1/boards/{slug}", options))

    def begin_season(self):
        self.seasons.append(datetime.now(UTC).date().isoformat())

    def rows(self, board, season, group, country=None):
        void = set().union(*self.voids.values())
        events = [
            each[3]
            for each in self.events
            if each[:3] == (board, season, group)
            and each not in void
            and each[3].user_id not in self.banned
            and country in (None, COUNTRIES[each[3].user_id])
        ]
        options = {"rule": "add", "order": "high", "ties": self.ties, "orders": ["high"]}
        return ranked(events, **options, **self.scoring)

    def team_rows(self, season):
        teams = []
        for clan in CLANS:
            if members := self.rows("members", season, clan):
                score, kills = sum(m.score for m in members), sum(m.columns[0] for m in members)
                at = max(member.reached_at for member in members)
                teams.append(Event(clan, "", score, at, None, (kills,)))
        return ranked(teams, rule="best", order="high", ties=self.ties, orders=["high"])

    def seat_for(self, user_id):
        season = self.seasons[-1]
        if (season, user_id) not in self.seats:
            tier = self.tier_for(user_id)
            self.seats[season, user_id] = f"{tier}-{self.seats_given[season, tier] // SIZE + 1}"
            self.seats_given[season, tier] += 1
        return self.seats[season, user_id]

    def tier_for(self, user_id):
        for season in reversed(self.seasons[:-1]):
            if group := self.seats.get((season, user_id)):
                tier, rows = group.partition("-")[0], self.rows("league", season, group)
                zones = [zone_of(tier, r.position, len(rows)) for r in rows if r.user_id == user_id]
                step = {"promotion": 1, "relegation": -1}.get(zones[0] if zones else None, 0)
                return TIERS[TIERS.index(tier) + step]
        return "bronze"

    def score(self):
        """A batch of them, with few distinct values, so that ties of every kind are common."""
        pick, season, sent, scores = self.chance.choice, self.seasons[-1], [], []
        for _ in range(self.chance.randint(1, 8)):
            user_id = pick([each for each in PLAYERS if each not in self.erased])
            at = datetime.fromisoformat(f"{season}T00:00:00Z") + timedelta(seconds=pick(range(5)))
            event_id, kills = f"m{next(self.numbers)}", pick([0, 0, 1])
            event = Event(user_id, event_id, pick([0, 1, 1, 2, -1]), at, None, (kills,))
            board = pick(["league", "members"])
            group = self.seat_for(user_id) if board == "league" else pick(CLANS)
            sent.append((board, season, group, event))
            scores.append(self.body(sent[-1]))
        receipts = ok(self.api.post("/v1/batches", {"scores": scores}))["data"]
        self.events += sent
        for (board, _, group, event), receipt in zip(sent, receipts, strict=True):
            ranks = {row.user_id: row.rank for row in self.rows(board, season, group)}
            assert (receipt["group"], receipt["rank"]) == (group, ranks.get(event.user_id))
            assert receipt.get("tier") == (group.partition("-")[0] if board == "league" else None)

    def body(self, sent):
        board, _, group, event = sent
        return {
            "board": board,
            "user_id": event.user_id,
            "points": event.points,
            "event_id": event.event_id,
            "at": event.at.isoformat(),
            "columns": {"kills": event.columns[0]},
            "country": COUNTRIES[event.user_id],
            "group": group if board == "members" else None,
        }

    def repeat(self):
        sent = self.chance.choice(self.events)
        receipt = ok(self.api.post("/v1/scores", self.body(sent)))
        assert (receipt["duplicate"], receipt["season"], receipt["group"]) == (True, *sent[1:3])

    def void(self):
        sent = self.chance.choice(self.events)
        self.voids[self.moderator.void(event_id=sent[3].event_id)["id"]] = {sent}

    def restore(self):
        if self.voids:
            void_id = self.chance.choice(list(self.voids))
            self.moderator.restore({"id": void_id})
            del self.voids[void_id]

    def ban_or_unban(self):
        user_id = self.chance.choice([*self.banned, self.chance.choice(self.events)[3].user_id])
        (self.moderator.unban if user_id in self.banned else self.moderator.ban)(user_id)
        self.banned ^= {user_id}

    def erase(self, user_id):
        self.moderator.erase(user_id)
        self.erased.add(user_id)
        self.banned.discard(user_id)
        self.events = [each for each in self.events if each[3].user_id != user_id]
        self.seats = {key: group for key, group in self.seats.items() if key[1] != user_id}

    def step(self):
        steps = [self.score, self.repeat, self.void, self.restore, self.ban_or_unban]
        self.chance.choices(steps, [10, 1, 3, 1, 2] if self.events else [1, 0, 0, 0, 0])[0]()

    def assert_season_right(self, season):
        groups = [
            f"{tier}-{number + 1}"
            for tier in TIERS
            for number in range(-(-self.seats_given[season, tier] // SIZE))
        ]
        listed = ok(self.api.get("/v1/boards/league/groups", season=season))["data"]
        totals = [(group, len(self.rows("league", season, group))) for group in groups]
        assert [(each["group"], each["total"]) for each in listed] == totals
        for board, its_groups in (("league", groups), ("members", CLANS)):
            for group in its_groups:
                self.assert_group_right(board, season, group)
        for slug in self.team_boards:
            board, rows = self.api.board(slug), self.team_rows(season)
            assert shown(board.page(season=season)) == expected(rows)
            for row in rows:
                standing = board.standing(row.user_id, season=season)
                assert (standing["user_id"], standing["rank"]) == (row.user_id, row.rank)
                assert datetime.fromisoformat(standing["reached_at"]) == row.reached_at

    def assert_group_right(self, slug, season, group):
        board, rows = self.api.board(slug), self.rows(slug, season, group)
        where = {"season": season, "group": group}
        page = board.page(limit=50, **where)
        assert (page["total"], shown(page)) == (len(rows), expected(rows))
        assert shown(board.page(limit=2, page=2, **where)) == expected(rows[2:4])
        in_country = board.page(limit=50, country="NO", **where)
        assert shown(in_country) == expected(self.rows(slug, season, group, "NO"))
        friends = board.page(user_id=PLAYERS[::3], **where)
        assert shown(friends) == expected([row for row in rows if row.user_id in PLAYERS[::3]])
        if slug == "league":
            zones = [zone_of(page["tier"], row.position, len(rows)) for row in rows]
            assert [entry["zone"] for entry in page["data"]] == zones
            del where["group"]
        for row in rows[:1] + rows[-1:]:
            near = rows[max(row.position - 2, 0) : row.position + 1]
            assert shown(board.around(row.user_id, span=1, **where)) == expected(near)

    def assert_grants_right(self):
        """Call it when every season so far is archived. Then some of the open ones are claimed."""
        tables = {where: self.rows(*where) for where in {each[:3] for each in self.events}}
        for slug, missed in self.team_boards.items():
            for season in set(self.seasons) - set(missed):
                tables[slug, season, None] = self.team_rows(season)
        wanted = [(*where, *prize) for where, rows in tables.items() for prize in prizes_of(rows)]
        grants = self.game.grants(limit=1000)
        names = "board", "season", "group", "user_id", "reward", "rank"
        deserved = [tuple(each[name] for name in names) for each in grants if each["deserved"]]
        assert Counter(deserved) == Counter(wanted)
        assert {each["id"] for each in grants if each["state"] == "claimed"} == self.claimed
        assert all(each["deserved"] for each in grants if each["state"] in ("open", "held"))
        for grant in [each for each in grants if each["state"] == "open"][::4]:
            assert ok(self.game.claim(grant["id"]))["duplicate"] is False
            self.claimed.add(grant["id"])

    def assert_career_right(self, user_id):
        wanted = self.finishes(user_id)
        found, cursor = [], ""
        while cursor is not None:
            response = self.api.get(f"/v1/players/{user_id}", limit=2, cursor=cursor)
            if response.status_code != 200:
                assert refusal(response) == (404, "unknown_player")
                break
            found += response.json()["finishes"]
            cursor = response.json()["next_cursor"]
        names = "board", "season", "group", "rank", "total"
        assert sorted(tuple(each[name] for name in names) for each in found) == wanted

    def finishes(self, user_id):
        tables = {each[:3]: self.rows(*each[:3]) for each in self.events}
        return sorted(
            (*where, row.rank, len(rows))
            for where, rows in tables.items()
            for row in rows
            if row.user_id == user_id
        )


def shown(listing):
    return [
        (each["rank"], each["position"], each["user_id"], each["score"], each["columns"]["kills"])
        for each in listing["data"]
    ]


def expected(rows):
    return [(row.rank, row.position, row.user_id, row.score, *row.columns) for row in rows]
