"""All that the server takes from Granian's insides: a plain call for each request.

ASGI would run a task on an event loop for each request, which costs more than a rank does. The
callbacks under it do not, and no other of Granian's interfaces has the raw path. Granian does not
promise to keep them, so `tests/site/test_granian_hook.py` names each thing that is assumed.
"""

from collections.abc import Callable
from typing import Any

from granian import _granian
from granian.asgi import impl

Message = dict[str, Any]
# Cancels a wait. Granian gives None in its place when there is nothing to wait for.
Cancel = Callable[[], None] | None

_Protocol: Any = _granian.ASGIHTTPProtocol  # type: ignore[attr-defined]
# Each takes the request's protocol object first. Any thread may call them.
send: Callable[[Any, Message, Callable[[], None]], Cancel] = _Protocol._send_cb
receive: Callable[[Any, Callable[[Message], None]], Cancel] = _Protocol._receive_cb
close: Callable[[Any], None] = _Protocol._close


def install(on_request: Callable[[Any, Message], None]) -> None:
    """Has this worker call `on_request` with each request's protocol object and ASGI scope."""

    class Direct(impl.AsyncIOASGIApp):
        def __init__(self, *_: object) -> None:
            self.on_request = on_request  # type: ignore[method-assign]

    # Granian wraps every application in this class, and has no option to take another.
    impl.AsyncIOASGIApp = Direct  # type: ignore[misc]
