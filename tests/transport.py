import threading
from collections import defaultdict
from functools import partial
from urllib.parse import unquote

import httpx
from django.core.handlers.wsgi import WSGIHandler


class DjangoTransport(httpx.BaseTransport):
    """Calls Django in this process, the way a WSGI server would."""

    def __init__(self):
        self._django = WSGIHandler()

    def handle_request(self, request):
        # WSGI carries the path's bytes as Latin-1, whereas httpx would decode them as UTF-8.
        path = unquote(request.url.raw_path.partition(b"?")[0], encoding="latin-1")

        def application(environ, start_response):
            raw = {"PATH_INFO": path, "RAW_URI": request.url.raw_path.decode()}
            return self._django(environ | raw, start_response)

        return httpx.WSGITransport(application).handle_request(request)


class PoolForEachThread(httpx.BaseTransport):
    """httpcore's shared pool can close, as idle, a connection that another thread is taking."""

    def __init__(self, **options):
        self._pools = defaultdict(partial(httpx.HTTPTransport, **options))

    def handle_request(self, request):
        return self._pools[threading.get_ident()].handle_request(request)

    def close(self):
        for pool in list(self._pools.values()):
            pool.close()
