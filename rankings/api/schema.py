"""Describes the views to drf-spectacular from the same structs that decode and encode them."""

import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.utils import extend_schema
from msgspec import Struct

from rankings.api.access import ANY_KEY, PUBLIC, F, Scopes, allow
from rankings.api.keys import TOKEN
from rankings.api.wire import Problem

Schema = dict[str, Any]
S = TypeVar("S", bound=Struct)

_OR_TOKEN = ", or the player's own token"
_REFERENCE = "#/components/schemas/{name}"
_kinds: set[type[Struct]] = set()
_always_whole: set[str] = set()
# By operation id.
_operations: dict[str, Schema] = {}


class Download(NamedTuple):
    """An answer that is a file of rows, as CSV or JSON. `headers` describes each by its name."""

    row: type[Struct]
    headers: Mapping[str, str]


def always_whole(kind: type[S]) -> type[S]:
    """Says that an answer has every field, even those that it inherits as optional."""
    _always_whole.add(kind.__name__)
    return kind


def _reference(kind: type[Struct]) -> Schema:
    _kinds.add(kind)
    return {"$ref": _REFERENCE.format(name=kind.__name__)}


def _response(description: str, types: Schema, headers: Mapping[str, str]) -> Schema:
    text = {"type": "string"}
    parts = {
        "description": description,
        "content": {name: {"schema": schema} for name, schema in types.items()},
        "headers": {name: {"description": each, "schema": text} for name, each in headers.items()},
    }
    return {name: part for name, part in parts.items() if part}


def _success(answer: type[Struct] | Download | None) -> Schema:
    if not isinstance(answer, Download):
        return _response("Done", {"application/json": _reference(answer)} if answer else {}, {})
    # A client that reads only the first type then has the text of either.
    rows = {"type": "array", "items": _reference(answer.row)}
    types = {"text/csv": {"type": "string"}, "application/json": rows}
    return _response("The file", types, answer.headers)


def _failures() -> Schema:
    problem = {"application/problem+json": _reference(Problem)}
    wait = {"Retry-After": "With 429 and 503, the seconds to wait"}
    unknown = "Failed. A write may have counted all the same, so retry it with the same ids"
    return {
        "4XX": _response("Refused, and nothing has changed", problem, wait),
        "5XX": _response(unknown, problem, wait),
    }


def _parameters(query: type[Struct]) -> list[Schema]:
    whole = msgspec.json.schema_components([query])[1][query.__name__]
    return [
        {
            "name": name,
            "in": "query",
            "required": name in whole["required"],
            "description": _with_default_in_words(schema).pop("description", ""),
            "schema": schema,
        }
        for name, schema in whole["properties"].items()
    ]


def _with_default_in_words(field: Schema) -> Schema:
    """Generators take a field that has a `default` as required, or send it though left out."""
    if (default := field.pop("default", None)) not in (None, "", [], ()):
        said = field.get("description"), f"Default: {json.dumps(default)}"
        field["description"] = ". ".join(filter(None, said))
    return field


def _who_may(scopes: Scopes) -> str:
    if scopes is None:
        return "Needs no key."
    if scopes == ANY_KEY:
        return "Needs a key."
    of_keys = "` or `".join(each for each in scopes if each != TOKEN)
    return f"Needs the scope `{of_keys}`{_OR_TOKEN if TOKEN in scopes else ''}."


def documented(
    name: str,
    summary: str,
    *,
    tag: str,
    answers: Mapping[int, type[Struct] | Download | None],
    query: type[Struct] | None = None,
    body: type[Struct] | None = None,
    scopes: Scopes,
) -> Callable[[F], F]:
    """Describes a view's method in the schema, and opens it to those whom `scopes` names."""
    operation: Schema = {
        "operationId": name,
        "summary": summary,
        "description": _who_may(scopes),
        "tags": [tag],
        "security": [{}, {"key": []}] if scopes is PUBLIC else [{"key": []}],
        "parameters": _parameters(query) if query else [],
        "responses": {str(n): _success(answer) for n, answer in answers.items()} | _failures(),
    }
    if body:
        content = {"application/json": {"schema": _reference(body)}}
        operation["requestBody"] = {"required": True, "content": content}
    _operations[name] = operation
    describe = extend_schema(operation_id=name, request=None, responses={}, auth=[])
    return lambda handler: allow(scopes)(describe(handler))


@cache
def openapi_json() -> bytes:
    """Made once, since anyone may ask for it and making it is slow."""
    schema = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return bytes(OpenApiJsonRenderer().render(schema, renderer_context={}))


def add_components(result: Schema, **_context: Any) -> Schema:
    """drf-spectacular's hook. It has found the paths and their parameters; this adds the rest."""
    for found in (each for methods in result["paths"].values() for each in methods.values()):
        operation = _operations[found["operationId"]]
        found |= operation | {"parameters": found.get("parameters", []) + operation["parameters"]}
    _, schemas = msgspec.json.schema_components(_kinds, ref_template=_REFERENCE)
    for name, schema in schemas.items():
        for field in schema.get("properties", {}).values():
            _with_default_in_words(field)
        if name in _always_whole:
            schema["required"] = list(schema["properties"])
    # A token's scores are decoded by a subclass, in which it is optional.
    schemas["Score"]["required"].remove("user_id")
    schemas["Score"]["properties"]["user_id"]["description"] += ". Only a token may leave it out"
    result["components"] = {
        "schemas": dict(sorted(schemas.items())),
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
    }
    return result
