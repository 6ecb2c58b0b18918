"""The explorer's server. It shows one model, on loopback, to whoever has its secret URL."""

from __future__ import annotations

import asyncio
import errno
import json
import os
import secrets
import socket
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
    StreamingResponse,
)
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from bnet.errors import BnetError
from bnet.explorer.description import title
from bnet.explorer.evidence_json import evidence_to_json
from bnet.explorer.page import make_page
from bnet.inference import Engine
from bnet.model.evidence.findings import Evidence
from bnet.server.answers import Answers
from bnet.server.watching import WatchedFile
from bnet.server.writing import Writer, why_read_only
from bnet.support import limits, progress

_HOST = "127.0.0.1"
_PORTS = range(20_000, 30_000)  # below those that a system hands out as any free port
_NONSENSE = (ValueError, TypeError, LookupError, RecursionError)  # which a malformed request raises
_FORBIDDEN = "Open the whole address that bnet explore printed."
_HEADERS = [
    ("Cache-Control", "no-store"),
    ("Content-Security-Policy", "frame-ancestors 'none'"),  # the page has the rest of the policy
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
]


def serve(
    engine: Engine,
    start: Evidence,
    port: int | None,
    edit: bool,
    announce: Callable[[str, str], None],
) -> None:
    """Serve the explorer until Ctrl-C. Only with `edit` does it write, to the model's own file.

    `announce` is called with two URLs: the page's own, and a ticket that redirects there only once.
    The ticket is for starting a browser, since the machine's other users can read a command line.
    """
    # A browser keeps the last view for each port, so a file gets the same one whenever it is free.
    file_key = zlib.crc32(os.fsencode(os.path.realpath(engine.model.source.file or "")))
    try:
        listener = _listen([_PORTS[file_key % len(_PORTS)], 0] if port is None else [port])
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise BnetError(
            f"cannot serve on port {port}: {cause}. Name another, or leave out --port."
        ) from None
    with listener, suppress(KeyboardInterrupt):
        # Or else the body of an answer may wait 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        secret, ticket = secrets.token_urlsafe(18), secrets.token_urlsafe(18)
        site = _Site(engine, start, edit, file_key)
        config = uvicorn.Config(
            _guarded(site.app(f"/{secret}/"), port, secret, ticket),
            headers=_HEADERS,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            log_level="error",
            timeout_graceful_shutdown=2,
        )
        urls = [f"http://{_HOST}:{port}/{key}/" for key in (secret, ticket)]
        _Server(config, site, partial(announce, *urls)).run([listener])


def _listen(ports: list[int]) -> socket.socket:
    """Listen on the first of these ports that can be had. Port 0 is any that is free."""
    for port in ports[:-1]:
        with suppress(OSError):
            return socket.create_server((_HOST, port))
    return socket.create_server((_HOST, ports[-1]))


def _guarded(app: ASGIApp, port: int, secret: str, ticket: str) -> ASGIApp:
    """Wrap an app so that it answers only requests that have the secret, or the unused ticket.

    A request with another Host header comes from a site that has pointed its own name at this
    machine (DNS rebinding). One with another Origin comes from another site's page. Both are
    refused.
    """
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (_HOST, "localhost")}
    ticket_is_unused = True

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal ticket_is_unused
        headers, given = Headers(scope=scope), scope["raw_path"][1:].partition(b"/")[0]
        host = headers.get("host")
        is_own_page = host in hosts and headers.get("origin") in (None, f"http://{host}")
        answer: ASGIApp = PlainTextResponse(_FORBIDDEN, 403)
        if is_own_page and secrets.compare_digest(given, secret.encode()):
            answer = app
        elif is_own_page and ticket_is_unused and secrets.compare_digest(given, ticket.encode()):
            answer, ticket_is_unused = RedirectResponse(f"/{secret}/"), False
        await answer(scope, receive, send)

    return guarded


class _Site:
    """The server's routes: the page, a stream of changes to the file, its questions, its edits."""

    def __init__(self, engine: Engine, start: Evidence, edit: bool, file_key: int) -> None:
        self.file = WatchedFile(engine, is_edited=edit)
        read_only = why_read_only(engine.model) if edit else ""
        self._writer = Writer(self.file) if edit and not read_only else None
        served = {"file": file_key, "run": secrets.token_hex(4), "readOnly": read_only}
        data = {"start": evidence_to_json(start), "served": served | {"edits": bool(self._writer)}}
        self._page = make_page(title(engine.model), data, bool(self._writer))
        self._cancels: set[threading.Event] = set()  # one for each question that is being answered

    def app(self, root: str) -> Starlette:
        routes = [Route(root, lambda _: HTMLResponse(self._page.html))]
        routes.append(Route(f"{root}news", self._news))
        for question in Answers.QUESTIONS:
            routes.append(Route(root + question, partial(self._ask, question), methods=["POST"]))
        if self._writer:
            routes.append(Route(f"{root}edit", partial(self._edit, self._writer), methods=["POST"]))
        return Starlette(routes=routes, max_body_size=limits.REQUEST_BYTES)

    def close(self) -> None:
        """End the streams of changes, and cancel the questions that are being answered."""
        self.file.close()
        for cancel in self._cancels:
            cancel.set()

    async def _news(self, _: Request) -> Response:
        events = (f"data: {json.dumps(news)}\n\n" async for news in self.file.news())
        return StreamingResponse(events, media_type="text/event-stream")

    async def _edit(self, writer: Writer, request: Request) -> Response:
        """Make a change. Unlike a question, it is finished even if the page hangs up."""
        try:
            saved = await writer.write(**json.loads(await request.body()))
        except _NONSENSE as error:
            return PlainTextResponse(f"The change makes no sense: {error!r}", 400)
        return JSONResponse({"version": self.file.version, "answer": saved})

    async def _ask(self, question: str, request: Request) -> Response:
        """Answer a question in a thread.

        The work stops if the page hangs up, as it does when it has a newer question.
        """
        answers, version = self.file.answers, self.file.version

        def answer(body: bytes) -> str:
            found: Any = getattr(answers, question)(**json.loads(body))
            return json.dumps({"version": version, "answer": found}, allow_nan=False)

        cancel = threading.Event()
        progress.stop.set(cancel)
        self._cancels.add(cancel)
        try:
            body = await request.body()
            hang_up = asyncio.ensure_future(request.receive())
            hang_up.add_done_callback(lambda _: cancel.set())
            return Response(await asyncio.to_thread(answer, body), media_type="application/json")
        except (progress.Stopped, ClientDisconnect):
            return PlainTextResponse("The question was dropped.", 503)
        except _NONSENSE as error:
            return PlainTextResponse(f"The question makes no sense: {error!r}", 400)
        finally:
            self._cancels.discard(cancel)


class _Server(uvicorn.Server):
    """A uvicorn server that watches the model's file while it runs."""

    def __init__(self, config: uvicorn.Config, site: _Site, ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._site, self._ready, self._stop = site, ready, asyncio.Event()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._watching = asyncio.create_task(self._site.file.watch(self._stop))
        self._ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Tell the open responses to end, since uvicorn waits for them before it stops."""
        self._stop.set()
        self._site.close()
        await super().shutdown(sockets)
        await self._watching
