"""Serving the public site."""

from starlette.applications import Starlette
from starlette.responses import RedirectResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from pipelines.config.home import Home


def build_app(home: Home) -> Starlette:
    async def edition(scope: Scope, receive: Receive, send: Send) -> None:
        """The link is followed once for a request, so that a publication meanwhile cannot split it."""
        await StaticFiles(directory=home.site.resolve(), html=True)(scope, receive, send)

    return Starlette(routes=[Route("/", lambda _: RedirectResponse("/accuracy/")), Mount("/", edition)])
