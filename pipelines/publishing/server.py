"""Serving the public site, with the signed-in app beside it."""

from collections.abc import Callable

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.publishing.app import private_app
from pipelines.publishing.media import media_type
from pipelines.publishing.rendering import content_policy

_PUBLIC = {
    "Cache-Control": "no-cache",
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "ETag",
}
_PRIVATE = {"Cache-Control": "no-store", "X-Frame-Options": "DENY", "X-Robots-Tag": "noindex"}


def build_app(home: Home, settings: Callable[[], Settings], token: str | None) -> Starlette:
    async def edition(scope: Scope, receive: Receive, send: Send) -> None:
        """The link is followed once for a request, so that a publication meanwhile cannot split it."""
        if (folder := home.site.resolve()).is_dir():
            media = media_type(scope["path"])
            media = f"{media}; charset=utf-8" if media and media.startswith("text/") else media
            await _with_headers(StaticFiles(directory=folder, html=True), {}, media)(
                scope, receive, send
            )
        else:
            await PlainTextResponse("There is no site; run `hindcast publish`.", 503)(
                scope, receive, send
            )

    public = CORSMiddleware(
        edition, allow_origins=["*"], allow_methods=["GET", "HEAD"], allow_headers=["*"]
    )
    safe = {"Content-Security-Policy": content_policy(), "X-Content-Type-Options": "nosniff"}
    return Starlette(
        routes=[
            Route("/", lambda _: RedirectResponse("/accuracy/")),
            Route("/accuracy", lambda _: RedirectResponse("/accuracy/")),
            Route("/app", lambda _: RedirectResponse("/app/accuracy/")),
            Mount("/app", _with_headers(private_app(home, settings, token), safe | _PRIVATE)),
            Mount("/", _with_headers(public, safe | _PUBLIC)),
        ]
    )


def _with_headers(app: ASGIApp, headers: dict[str, str], media: str | None = None) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def amend(message: Message) -> None:
            if message["type"] == "http.response.start":
                typed = {"Content-Type": media} if media and message["status"] == 200 else {}
                MutableHeaders(scope=message).update(headers | typed)
            await send(message)

        await app(scope, receive, amend)

    return wrapped
