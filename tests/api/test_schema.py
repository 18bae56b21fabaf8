import re
from contextlib import suppress

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from tests.client import bearer, ok


def test_the_schema_describes_the_routes(api):
    paths = ok(api.get("/v1/openapi.json"))["paths"]

    assert {(method, path) for path in paths for method in paths[path]} >= {
        ("post", "/v1/scores"),
        ("post", "/v1/batches"),
        ("post", "/v1/games"),
        ("get", "/v1/scores"),
        ("get", "/v1/scores/{user_id}"),
        ("get", "/v1/scores/{user_id}/around"),
        ("get", "/v1/boards"),
        ("put", "/v1/boards/{slug}"),
        ("get", "/v1/boards/{slug}/seasons"),
        ("get", "/v1/players/{user_id}"),
        ("put", "/v1/players/{user_id}"),
    }


def test_a_page_of_any_origin_may_fetch_the_schema(api):
    for method in ("GET", "OPTIONS"):
        response = api.write(method, "/v1/openapi.json", headers={"Origin": "https://game.test"})
        assert (response.is_success, response.headers["Access-Control-Allow-Origin"]) == (True, "*")


def test_only_a_refusal_is_said_to_change_nothing(django_api):
    responses = ok(django_api.get("/v1/openapi.json"))["paths"]["/v1/scores"]["post"]["responses"]

    assert list(responses) == ["200", "4XX", "5XX"]
    assert "nothing has changed" in responses["4XX"]["description"]
    assert "may have counted" in responses["5XX"]["description"]


def test_a_score_needs_only_its_points_since_a_token_names_the_player(django_api):
    score = ok(django_api.get("/v1/openapi.json"))["components"]["schemas"]["Score"]

    assert score["required"] == ["points"]


def test_the_docs_load_only_files_that_this_server_has(served_api):
    page = served_api.get("/v1/docs")
    links = re.findall(r'(?:src|href)="([^"]+)"', page.text)

    assert links
    for link in links:
        assert re.match("/[^/]", link)
        assert served_api.get(link).status_code == 200, link


@pytest.mark.parametrize("mode", GenerationMode)
def test_no_generated_request_gets_a_server_error(start_server, connect, mode):
    # Generated requests change boards at will, `main` too, so they get a server of their own.
    server = start_server()
    api = connect(server)
    schema = schemathesis.openapi.from_dict(api.get("/v1/openapi.json").json())
    statuses = []

    def exercise(operation):
        @seed(2)
        @settings(
            max_examples=8,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(case=operation.as_strategy(generation_mode=mode))
        def send(case):
            response = case.call(base_url=server.url, headers=bearer(api.key))
            assert response.status_code < 500, server.output()
            statuses.append(response.status_code)

        send()

    for result in schema.get_all_operations():
        # A route that takes no input has no invalid request to generate.
        with suppress(Unsatisfiable):
            exercise(result.ok())
    assert len(statuses) > 50
