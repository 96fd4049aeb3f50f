"""Serving the public site, with the signed-in app beside it."""

import gzip
import re
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.publishing.app import Asker, private_app
from pipelines.publishing.media import media_type
from pipelines.publishing.pages import missing_page
from pipelines.publishing.rendering import content_policy
from pipelines.publishing.run_paths import COMPRESSED
from pipelines.store.files import digest

_RUN_ADDRESS = re.compile(r"/(accuracy/runs/[0-9a-f]{20}\.[a-z]+)")
_PUBLIC_HEADERS = {
    "Cache-Control": "no-cache",
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "ETag",
}
_PRIVATE_HEADERS = {
    "Cache-Control": "no-store",
    "X-Frame-Options": "DENY",
    "X-Robots-Tag": "noindex",
}


def build_app(
    home: Home, settings: Callable[[], Settings], token: str | None, asker: Asker
) -> Starlette:
    async def serve_site(scope: Scope, receive: Receive, send: Send) -> None:
        # The link to the build is followed once, so publishing meanwhile cannot split a request.
        folder = home.site.resolve()
        handler: ASGIApp
        compressed = _compressed_run_file(folder, scope)
        if compressed:
            handler = _unpacked(compressed, Request(scope))
        elif folder.is_dir():
            files = StaticFiles(directory=folder, html=True)
            handler = _with_headers(files, {}, _content_type(scope["path"]))
        else:
            handler = PlainTextResponse("There is no site; run `hindcast publish`.", 503)
        await handler(scope, receive, send)

    with_error_page = ExceptionMiddleware(serve_site, {404: _no_such_page})
    public = CORSMiddleware(
        with_error_page, allow_origins=["*"], allow_methods=["GET", "HEAD"], allow_headers=["*"]
    )
    security = {"Content-Security-Policy": content_policy(), "X-Content-Type-Options": "nosniff"}
    return Starlette(
        routes=[
            Route("/", lambda _: RedirectResponse("/accuracy/")),
            Route("/accuracy", lambda _: RedirectResponse("/accuracy/")),
            Route("/app", lambda _: RedirectResponse("/app/accuracy/")),
            Mount(
                "/app",
                _with_headers(
                    private_app(home, settings, token, asker), security | _PRIVATE_HEADERS
                ),
            ),
            Mount("/", _with_headers(public, security | _PUBLIC_HEADERS)),
        ]
    )


def _compressed_run_file(folder: Path, scope: Scope) -> Path | None:
    """The file that stands for the requested one, if that is of a run that the site compresses."""
    address = _RUN_ADDRESS.fullmatch(scope["path"])
    if address is None or scope["method"] not in ("GET", "HEAD"):
        return None
    path = folder / (address[1] + COMPRESSED)
    return path if path.is_file() and not path.is_symlink() else None


def _unpacked(path: Path, request: Request) -> Response:
    content = path.read_bytes()
    headers = {"ETag": f'"{digest(content)}"'}
    if headers["ETag"] in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    return Response(gzip.decompress(content), headers=headers, media_type=media_type(path.stem))


def _no_such_page(_request: Request, _error: Exception) -> HTMLResponse:
    return HTMLResponse(missing_page(), 404)


def _content_type(path: str) -> str | None:
    media = media_type(path)
    if media and media.startswith("text/"):
        return f"{media}; charset=utf-8"
    return media


def _with_headers(
    app: ASGIApp, headers: dict[str, str], content_type: str | None = None
) -> ASGIApp:
    """Wrap an app so that each response has these headers, and a successful one this type."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                response_headers = MutableHeaders(scope=message)
                response_headers.update(headers)
                if content_type and message["status"] == 200:
                    response_headers["Content-Type"] = content_type
            await send(message)

        await app(scope, receive, send_with_headers)

    return wrapped
