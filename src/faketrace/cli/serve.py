"""`faketrace serve`."""

import os
import secrets
import socket
from typing import Annotated
from urllib.parse import quote

import typer

from faketrace.cli import options
from faketrace.cli.terminal import tell
from faketrace.defaults import FALSE_ALARM_RATE
from faketrace.errors import OptionError

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_ANY = ("0.0.0.0", "::")
_MIN_TOKEN = 16


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another name that clients use; may be repeated."),
    ] = None,
    max_upload_mb: Annotated[float, typer.Option(min=0.01, max=1e6)] = 2000,
    max_queue: Annotated[int, typer.Option(min=1, help="Unfinished uploads at a time.")] = 8,
    keep_minutes: Annotated[
        float, typer.Option(min=0.01, max=1e5, help="Results are deleted after this.")
    ] = 30,
    false_alarm_rate: options.FalseAlarmRate = FALSE_ALARM_RATE,
    trust: options.Trust = None,
    model: options.Models = None,
    device: options.Device = "auto",
) -> None:
    """Scan and trace in a browser, or through a JSON API."""
    import python_multipart  # noqa: F401 (Starlette would miss it only at the first upload)
    import uvicorn

    from faketrace.bundle import Bundle
    from faketrace.scanner import Scanner
    from faketrace.tracer import Tracer
    from faketrace.web.app import create_app
    from faketrace.web.settings import Settings

    token = os.environ.get("FAKETRACE_TOKEN") or secrets.token_urlsafe(24)
    if len(token) < _MIN_TOKEN:
        raise OptionError(f"FAKETRACE_TOKEN must have {_MIN_TOKEN} characters or more")
    names = {name.lower() for name in (*_LOOPBACK, host, *(allow_host or ()))} - set(_ANY)
    settings = Settings(
        token, frozenset(names), round(max_upload_mb * 1e6), max_queue, keep_minutes * 60
    )
    for_scans = [folder for folder in model or () if Bundle.open(folder).card.role != "tracer"]
    scanner = Scanner(
        model=for_scans, false_alarm_rate=false_alarm_rate, trust=trust, device=device
    )
    app = create_app(settings, scanner, Tracer(model=model, trust=trust, device=device))
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OptionError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # asyncio sets this only on sockets of its own; without it each answer is held back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if host not in _LOOPBACK:
        tell("other machines can reach this server, and HTTP does not encrypt the token or files")
    shown = "localhost" if host in _ANY else f"[{host}]" if ":" in host else host
    print(f"http://{shown}:{listener.getsockname()[1]}/?token={quote(token, '')}", flush=True)
    tell(f"open that link. Results are deleted after {keep_minutes:g} minutes; Ctrl-C stops")
    # An access log would hold the token.
    config = uvicorn.Config(
        app, ws="none", log_level="warning", access_log=False, timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run([listener])
