"""The production WSGI server: where it may listen, and how it stops."""

import ipaddress
import logging
import os
import socket
import sys
import threading
import time
from typing import Any

import waitress

from ...model.errors import PyramidError
from ..limits import BODY_BYTES
from ..settings import Settings

log = logging.getLogger(__name__)

PREDICTIONS_IN_FLIGHT = 32
TAGGINGS_IN_FLIGHT = 32  # counted apart, so that outside programs cannot use up what Label Studio needs
THREADS = PREDICTIONS_IN_FLIGHT + TAGGINGS_IN_FLIGHT + 16  # the rest are kept for the calls that have one second
_SWITCH_SECONDS = 0.0005  # a webhook waits this long for a busy thread after each read or write; Python's own is 0.005
_DRAIN_SECONDS = 10


def bind(settings: Settings) -> socket.socket:
    """Take the port, without listening on it yet."""
    listener = None
    try:
        addresses = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
        family, kind, _, _, address = min(addresses, key=lambda found: found[0] != socket.AF_INET)
        if not (ipaddress.ip_address(address[0]).is_loopback or settings.credentials or settings.no_auth):
            raise PyramidError(
                f"on {settings.host} other machines could read suggestions and send annotations: "
                "set BASIC_AUTH_USER and BASIC_AUTH_PASS, or pass --no-auth"
            )
        listener = socket.socket(family, kind)
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        if listener:
            listener.close()
        raise PyramidError(f"cannot listen on {settings.host}, port {settings.port}: {error}") from None
    return listener


def run(app: Any, listener: socket.socket, stopping: threading.Event) -> None:
    """Serve until `stopping` is set, then finish the requests under way."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    # On a copy, so that the caller may close its socket while waitress still watches this one.
    server = waitress.create_server(
        app,
        sockets=[listener.dup()],
        threads=THREADS,
        connection_limit=10 * THREADS,
        ident="pyramid-ner",
        asyncore_use_poll=True,  # `select` fails past 1,024 descriptors
        max_request_body_size=2 * BODY_BYTES,
    )
    threading.Thread(target=server.run, name="waitress", daemon=True).start()
    host, port = listener.getsockname()[:2]
    log.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    while not stopping.wait(1):  # in steps, because Windows delivers no signal during a wait
        pass
    server.accepting = False
    deadline = time.monotonic() + _DRAIN_SECONDS
    while time.monotonic() < deadline and any(
        channel.request or channel.requests or channel.total_outbufs_len
        for channel in list(server.active_channels.values())
    ):
        time.sleep(0.05)
