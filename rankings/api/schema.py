"""Describes the views to drf-spectacular from the same structs that decode and encode them."""

from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from msgspec import Struct

from rankings.api.access import ANY_KEY, PUBLIC, F, Scopes, allow
from rankings.api.wire import Problem

_REFERENCE = "#/components/schemas/{name}"
_components: dict[str, Any] = {}


def _reference(kind: type[Struct]) -> dict[str, Any]:
    (reference,), components = msgspec.json.schema_components([kind], ref_template=_REFERENCE)
    _components.update(components)
    return reference


def _parameters(query: type[Struct]) -> list[OpenApiParameter]:
    fields = msgspec.json.schema_components([query])[1][query.__name__]["properties"]
    return [
        OpenApiParameter(name, schema, description=schema.pop("description", ""))
        for name, schema in fields.items()
    ]


def documented(
    name: str,
    summary: str,
    *,
    tag: str,
    answers: dict[int, type[Struct] | None],
    query: type[Struct] | None = None,
    body: type[Struct] | None = None,
    scopes: Scopes,
) -> Callable[[F], F]:
    """Describes a view's method in the schema, and opens it to those whom `scopes` names."""
    responses: dict[Any, Any] = {
        status: OpenApiResponse(kind and _reference(kind), "Done")
        for status, kind in answers.items()
    }
    responses["default", "application/problem+json"] = OpenApiResponse(
        _reference(Problem), "Refused, and nothing has changed"
    )
    security: list[Any] = [{}, {"key": []}] if scopes is PUBLIC else [{"key": []}]
    needed = "` or `".join(scopes) if scopes and scopes != ANY_KEY else ""
    describe = extend_schema(
        operation_id=name,
        summary=summary,
        description=f"Needs a key with the scope `{needed}`." if needed else "",
        tags=[tag],
        parameters=_parameters(query) if query else None,
        request={"application/json": _reference(body)} if body else None,
        responses=responses,
        auth=security,
    )
    return lambda handler: allow(scopes)(describe(handler))


@cache
def openapi_json() -> bytes:
    """Made once, since anyone may ask for it and making it is slow."""
    schema = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return bytes(OpenApiJsonRenderer().render(schema, renderer_context={}))


def add_components(result: dict[str, Any], **_context: Any) -> dict[str, Any]:
    """drf-spectacular's hook: adds the structs' schemas and the bearer key."""
    result["components"] = {
        "schemas": dict(sorted(_components.items())),
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
    }
    for operations in result["paths"].values():
        for operation in operations.values():
            if "requestBody" in operation:
                operation["requestBody"]["required"] = True
    return result
