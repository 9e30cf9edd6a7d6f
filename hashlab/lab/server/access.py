"""Under which names a server answers."""

import gc
import re
from typing import Any
from urllib.parse import urlsplit

from bokeh.server.tornado import BokehTornado
from bokeh.server.util import match_host
from bokeh.settings import settings
from tornado.web import RequestHandler

LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_REFUSAL = (
    "hashlab is not served under this name. Its owner can admit the name with --allow-host, or "
    "under panel serve with --allow-websocket-origin.\n"
)
_names: list[str] = []


class _Refusal(RequestHandler):
    def prepare(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain")
        self.finish(_REFUSAL)


def origins_of(host: str, port: int) -> list[str]:
    """Return the websocket origins for a name that visitors type, with or without its port."""
    name = urlsplit(host if "//" in host else f"//{host}").netloc.lower()
    if not re.fullmatch(r"[\w.-]+(:\d+)?", name):
        raise ValueError(f"--allow-host takes a name such as hub.example.org, got {host!r}.")
    return [name] if ":" in name else [f"{name}:{usual}" for usual in (80, 443, port)]


def guard(server: Any, more_names: tuple[str, ...] = ()) -> None:
    """Make a server's Tornado application refuse any request under another name than its origins'.

    A foreign page can point its own name at this machine. Tornado then sees a request from the
    same origin, and never asks Bokeh's list. Ports are not compared, as tunnels change them.
    """
    origins = [*server.websocket_origins, *settings.allowed_ws_origin()]
    _names.extend([*more_names, *(origin.partition(":")[0].lower() for origin in origins)])
    find_handler = server.find_handler
    server.find_handler = lambda request, **options: (
        find_handler(request, **options)
        if _is_admitted(request)
        else server.get_handler_delegate(request, _Refusal)
    )


def admit(request: Any) -> None:
    """Refuse to build a page under a foreign name.

    `panel serve` runs none of our code before its first request, so that one sets up the guard.
    """
    if not _names:
        for server in gc.get_objects():  # a page has no other way to its server
            if issubclass(type(server), BokehTornado):
                guard(server, LOOPBACK_NAMES)
    if _names and not _is_admitted(request):
        if stream := request.connection.stream:  # a websocket is left with an empty page
            head = f"HTTP/1.1 403 Forbidden\r\nContent-Length: {len(_REFUSAL)}\r\n\r\n"
            stream.write(f"{head}{_REFUSAL}".encode())
            stream.close()
        raise PermissionError(_REFUSAL)


def _is_admitted(request: Any) -> bool:
    # Not from a session's headers, which a websocket's client supplies in its token.
    host = request.host_name
    return any(host == name or ("*" in name and match_host(host, name)) for name in _names)
