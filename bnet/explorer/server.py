"""The explorer's server: on loopback, for whoever has its secret, and with one model to show."""

from __future__ import annotations

import asyncio
import errno
import json
import secrets
import socket
import threading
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
    PlainTextResponse,
    RedirectResponse,
    Response,
    StreamingResponse,
)
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from bnet.errors import BnetError
from bnet.explorer.answers import Answers
from bnet.explorer.description import title
from bnet.explorer.findings import to_findings
from bnet.explorer.following import Followed
from bnet.explorer.page import make_page
from bnet.inference import Engine
from bnet.model.evidence.findings import Evidence
from bnet.support import limits, progress

_HOST = "127.0.0.1"
_HEADERS = [
    ("Cache-Control", "no-store"),
    ("Content-Security-Policy", "frame-ancestors 'none'"),  # the rest of it is in the page
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
]


def serve(engine: Engine, start: Evidence, port: int, announce: Callable[[str, str], None]) -> None:
    """Until Ctrl-C. Port 0 is any that is free.

    `announce` is given the page's URL, and a ticket: a URL that leads there once. That one is for a
    browser's command line, which the machine's other users can read.
    """
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise BnetError(
            f"cannot serve on port {port}: {cause}. Name another, or leave out --port."
        ) from None
    with listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        secret, ticket = secrets.token_urlsafe(18), secrets.token_urlsafe(18)
        site = _Site(engine, start)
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


def _guarded(app: ASGIApp, port: int, secret: str, ticket: str) -> ASGIApp:
    """Another Host is a site that has pointed its own name here, and another Origin is its page."""
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (_HOST, "localhost")}
    unspent = True

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal unspent
        headers, given = Headers(scope=scope), scope["raw_path"][1:].partition(b"/")[0]
        host = headers.get("host")
        own = host in hosts and headers.get("origin") in (None, f"http://{host}")
        answer: ASGIApp = PlainTextResponse(
            "Open the whole address that bnet explore printed.", 403
        )
        if own and secrets.compare_digest(given, secret.encode()):
            answer = app
        elif own and unspent and secrets.compare_digest(given, ticket.encode()):
            answer, unspent = RedirectResponse(f"/{secret}/"), False
        await answer(scope, receive, send)

    return guarded


class _Site:
    def __init__(self, engine: Engine, start: Evidence) -> None:
        self.followed = Followed(engine)
        self._page = make_page(title(engine.model), {"start": to_findings(start)}, served=True)
        self._jobs: set[threading.Event] = set()

    def app(self, root: str) -> Starlette:
        routes = [Route(root, lambda _: HTMLResponse(self._page.html))]
        routes.append(Route(f"{root}news", self._news))
        for question in Answers.QUESTIONS:
            routes.append(Route(root + question, partial(self._ask, question), methods=["POST"]))
        return Starlette(routes=routes, max_body_size=limits.REQUEST_BYTES)

    def close(self) -> None:
        self.followed.close()
        for job in self._jobs:
            job.set()

    async def _news(self, _: Request) -> Response:
        events = (f"data: {json.dumps(news)}\n\n" async for news in self.followed.news())
        return StreamingResponse(events, media_type="text/event-stream")

    async def _ask(self, question: str, request: Request) -> Response:
        """The work stops if the page hangs up, as it does when it has a newer question."""
        answers, version = self.followed.answers, self.followed.version

        def answer(body: bytes) -> str:
            found: Any = getattr(answers, question)(**json.loads(body))
            return json.dumps({"version": version, "answer": found}, allow_nan=False)

        progress.stop.set(job := threading.Event())
        self._jobs.add(job)
        try:
            body = await request.body()
            hang_up = asyncio.ensure_future(request.receive())
            hang_up.add_done_callback(lambda _: job.set())
            return Response(await asyncio.to_thread(answer, body), media_type="application/json")
        except (progress.Stopped, ClientDisconnect):
            return PlainTextResponse("The question was dropped.", 503)
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            return PlainTextResponse(f"The question makes no sense: {error!r}", 400)
        finally:
            self._jobs.discard(job)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, site: _Site, ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._site, self._ready, self._stop = site, ready, asyncio.Event()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._following = asyncio.create_task(self._site.followed.follow(self._stop))
        self._ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """It waits for every response to end, so they are told to."""
        self._stop.set()
        self._site.close()
        await super().shutdown(sockets)
        await self._following
