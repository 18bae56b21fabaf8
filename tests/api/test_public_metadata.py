from tests.client import columns, ok, refusal


def test_metadata_is_public_only_while_the_board_says_so(api):
    board = api.new_board(rule="best")
    board.send("ann", 1, metadata={"replay_url": "https://example.com/1"})

    for is_public in (False, True, False):
        ok(api.put(f"/v1/boards/{board.slug}", {"public_metadata": is_public}))
        for route in ("", "/ann/around"):
            response = board.get(route, metadata="true")
            if is_public:
                assert columns(ok(response), "metadata") == [
                    {"replay_url": "https://example.com/1"}
                ]
            else:
                assert refusal(response) == (401, "unauthorized")
