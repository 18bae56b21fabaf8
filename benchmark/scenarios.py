"""What is measured, and the goals. To time another call, add a row to `SCENARIOS`."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmark import boards
from benchmark.players import owner_id, user_id
from benchmark.wrk import Request, Target


@dataclass(frozen=True)
class Call:
    """The same request, in Rostrum's form and in the peer's."""

    ours: Request
    peer: Request | None = None


@dataclass(frozen=True)
class Scenario:
    name: str
    call: Call
    connections: int = 32
    # Requests a second to offer; 0 is as many as the server takes.
    per_second: int = 0
    # A second call that goes on meanwhile, and its requests a second.
    alongside: tuple[Call, int] | None = None
    # Another request to Rostrum, which takes the place of the peer's.
    baseline: Request | None = None
    prepare: Callable[[Target, int], None] | None = None
    max_players: int | None = None
    goal_ratio: float | None = None
    # Where the goal is higher with no Redis.
    goal_ratio_in_memory: float | None = None
    goal_p99_ms: float | None = None


def rpc(name: str, body: str) -> Request:
    return Request(f"/v2/rpc/{name}?http_key=defaulthttpkey&unwrap", body)


def repeated(item: str, times: int, separator: str = ",") -> str:
    return separator.join([item] * times)


def write(player: str = "<player>", owner: str | None = "<owner>", fields: str = "") -> Call:
    ours = Request("/v1/scores", f'{{"user_id":"{player}","points":<points>{fields}}}')
    peer = rpc("write", f'{{"scores":[{{"owner":"{owner}","points":<points>}}]}}')
    return Call(ours, peer if owner else None)


def page(ours: str, peer: str) -> Call:
    return Call(
        Request(f"/v1/scores?limit=50&page={ours}"), rpc("page", f'{{"limit":50,"page":{peer}}}')
    )


def post_friends(count: int) -> Request:
    return Request("/v1/friends", '{"user_ids":[' + repeated('"<player>"', count) + "]}")


def poll(name: str, path: str) -> Scenario:
    """Open pages refreshing their rows, while writes keep changing them."""
    call, writes = Call(Request(path)), (write(owner=None), 200)
    return Scenario(name, call, per_second=2000, alongside=writes, goal_p99_ms=100)


def visit(name: str, path: str, prepare: Callable[[Target, int], None] | None = None) -> Scenario:
    return Scenario(name, Call(Request(path)), connections=1, prepare=prepare, goal_p99_ms=50)


def with_columns(name: str, call: Call) -> Scenario:
    """The same call to a board with four columns, which may cost 1.3 times as much."""
    plain = call.ours
    if plain.body:
        values = ",".join(f'"{column}":<points>' for column in boards.COLUMN_ORDERS)
        fields = f'<points>,"board":"columns","columns":{{{values}}}'
        request = Request(plain.path, plain.body.replace("<points>", fields))
    else:
        request = Request(f"{plain.path}{'&' if '?' in plain.path else '?'}board=columns")
    prepare = boards.create_board_with_columns
    return Scenario(
        f"columns-{name}", Call(request), baseline=plain, prepare=prepare, goal_ratio=0.77
    )


TOP = Call(Request("/v1/scores?limit=10"), rpc("page", '{"limit":10,"page":1}'))
RANK = Call(Request("/v1/scores/<player>"), rpc("ranks", '{"owners":["<owner>"]}'))
AROUND = Call(
    Request("/v1/scores/<player>/around?span=4"), rpc("around", '{"owner":"<owner>","limit":9}')
)
FRIENDS = Call(
    Request("/v1/scores?" + repeated("user_id=<player>", 200, "&")),
    rpc("ranks", '{"owners":[' + repeated('"<owner>"', 200) + "]}"),
)
BATCH = Call(
    Request(
        "/v1/batches",
        '{"scores":[' + repeated('{"user_id":"<player>","points":<points>}', 100) + "]}",
    ),
    rpc("write", '{"scores":[' + repeated('{"owner":"<owner>","points":<points>}', 100) + "]}"),
)
GAME = Call(
    Request(
        "/v1/games",
        '{"game_id":"<unused_id>","time_control":"blitz","players":['
        '{"user_id":"<player>","rating":<rating>,"games":<version>},'
        '{"user_id":"<rival>","rating":<rating>,"games":<version>}]}',
    )
)
EVENT_ID = ',"event_id":"<unused_id>"'
PROFILE = ',"user_name":"<unused_id>","avatar_url":"https://example.com/avatars/<unused_id>.png"'
COUNTED = ',"board":"counted"'
TIED_PLAYERS = 100_000
BOARD_PATH = "/leaderboards/main"

# Reads come first, so that they meet the players as they were seeded.
SCENARIOS = [
    Scenario("top", TOP, goal_ratio=8),
    # Deep pages are slow on Nakama, so ours at any depth are held against its top 1,000.
    Scenario("page", page(ours="<any_page>", peer="<top_page>"), goal_ratio=4),
    Scenario("page-deep", page(ours="<any_page>", peer="<any_page>")),
    Scenario("rank", RANK, goal_ratio=4),
    Scenario("around", AROUND, goal_ratio=8),
    Scenario("friends", FRIENDS, goal_ratio=2),
    # Five times the friends may take five times as long.
    Scenario(
        "friends-1000",
        Call(post_friends(1000)),
        connections=4,
        baseline=post_friends(200),
        goal_ratio=0.2,
    ),
    Scenario("rank-1", RANK, connections=1, goal_ratio=1, goal_ratio_in_memory=1.5),
    Scenario("rank-512", RANK, connections=512),
    visit("site-board", f"{BOARD_PATH}?page=<any_page>"),
    visit("site-player", f"{BOARD_PATH}/players/<player>"),
    visit("site-distribution", f"{BOARD_PATH}/distribution"),
    visit("site-embed", f"{BOARD_PATH}/embed"),
    # Every generated name is "Player" and hex digits, so one in 4,096 starts like this.
    visit("site-search", f"{BOARD_PATH}/search?part=rows&q=player+100"),
    visit("site-search-common", f"{BOARD_PATH}/search?part=rows&q=p"),
    Scenario("write", write(), goal_ratio=2),
    Scenario("batch", BATCH, goal_ratio=3),
    Scenario("mixed", write(), per_second=2500, alongside=(RANK, 1000), goal_p99_ms=25),
    poll("poll-top", f"{BOARD_PATH}?part=rows&page=1"),
    poll("poll-any-page", f"{BOARD_PATH}?part=rows&page=<any_page>"),
    poll("poll-player", f"{BOARD_PATH}/players/<player>?part=rows"),
    Scenario("write-1", write(), connections=1, goal_ratio=0.6, goal_ratio_in_memory=1),
    Scenario("write-512", write(), connections=512),
    Scenario("write-event-id", write(owner=None, fields=EVENT_ID)),
    Scenario("write-profile", write(owner=None, fields=EVENT_ID + PROFILE)),
    Scenario("new-players", write("<unused_id>", "<unused_owner>")),
    Scenario("hot-player", write(user_id(1), owner_id(user_id(1)))),
    Scenario(
        "tied-rank",
        Call(Request("/v1/scores/<player>?board=tied")),
        prepare=boards.create_tied_board,
        max_players=TIED_PLAYERS,
    ),
    Scenario(
        "tied-around",
        Call(Request("/v1/scores/<player>/around?board=tied")),
        prepare=boards.create_tied_board,
        max_players=TIED_PLAYERS,
    ),
    Scenario(
        "boards-top",
        Call(Request("/v1/scores?board=track-<board>")),
        prepare=boards.create_many_boards,
    ),
    Scenario(
        "boards-write",
        write(owner=None, fields=',"board":"track-<board>"'),
        prepare=boards.create_many_boards,
    ),
    visit("site-front", "/", prepare=boards.create_many_boards),
    Scenario("games", GAME, prepare=boards.create_rated_board),
    with_columns("top", TOP),
    with_columns("page", page(ours="<any_page>", peer="")),
    with_columns("rank", RANK),
    with_columns("around", AROUND),
    with_columns("friends", FRIENDS),
    with_columns("write", write()),
    with_columns("batch", BATCH),
    Scenario(
        "counted",
        write("veteran", None, COUNTED),
        baseline=write("novice", None, COUNTED).ours,
        connections=1,
        prepare=boards.create_counted_board,
        goal_ratio=0.9,
    ),
]
