"""Serving the public site."""

from starlette.applications import Starlette
from starlette.responses import RedirectResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from pipelines.config.home import Home


def build_app(home: Home) -> Starlette:
    return Starlette(
        routes=[
            Route("/", lambda _: RedirectResponse("/accuracy/")),
            Mount("/", StaticFiles(directory=home.site, html=True)),
        ]
    )
