"""What `server/granian_hook.py` assumes of Granian. After an upgrade, these say what has moved."""

import inspect
from importlib.metadata import version

import pytest

MEND = f"Granian {version('granian')} has changed: mend leaderboard_site/server/granian_hook.py"


@pytest.mark.parametrize("name", ["_send_cb", "_receive_cb", "_close"])
def test_a_request_s_protocol_has_the_callbacks(name):
    from granian import _granian

    assert callable(getattr(_granian.ASGIHTTPProtocol, name, None)), MEND


def test_a_worker_looks_up_its_wrapper_after_the_application_is_loaded():
    from granian.server import mp

    assert "_asgi_impl.AsyncIOASGIApp(" in inspect.getsource(mp), MEND
    assert mp._asgi_impl.__name__ == "granian.asgi.impl", MEND


def test_the_wrapper_hands_granian_our_function_itself(monkeypatch):
    from granian import _interop
    from granian.asgi import impl

    from leaderboard_site.server import granian_hook

    monkeypatch.setattr(impl, "AsyncIOASGIApp", impl.AsyncIOASGIApp)
    monkeypatch.setattr(_interop, "_App", lambda on_request, on_websocket: on_request)
    granian_hook.install(print)

    assert impl.AsyncIOASGIApp("application", "loop", {}, {}, None).build() is print, MEND
