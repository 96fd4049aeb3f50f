"""`/app/accuracy`: the same site with its private parts, drawn for each request so that none of it is ever a file."""

import datetime as dt
from collections.abc import Callable

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import HindcastError, unusable
from pipelines.publishing.auth import FRONT, Authenticator
from pipelines.publishing.documents import (
    changing_documents,
    frame_documents,
    run_documents,
    run_paths,
)
from pipelines.publishing.media import media_type
from pipelines.publishing.pages import notice_page
from pipelines.publishing.view import View, whole_view
from pipelines.scoring.archive import load_run


def private_app(home: Home, settings: Callable[[], Settings], token: str | None) -> Starlette:
    if not token:
        sentence = (
            "Set HINDCAST_APP_TOKEN to a long secret and start “hindcast serve” again to open it."
        )
        closed = notice_page("The app is closed.", sentence)
        return Starlette(
            routes=[
                Route("/{path:path}", lambda _: HTMLResponse(closed, 403), methods=["GET", "POST"])
            ]
        )
    door = Authenticator(token)

    def show(request: Request) -> Response:
        if not door.admits(request):
            return door.turn_away(request)
        if (path := request.path_params.get("path")) is None:
            return RedirectResponse(FRONT)
        try:
            return _document(whole_view(home, settings(), dt.datetime.now(dt.UTC)), path)
        except (HindcastError, OSError) as error:
            cause = unusable(error) if isinstance(error, OSError) else error
            return HTMLResponse(notice_page("The report cannot be drawn.", str(cause)), 500)

    return Starlette(
        routes=[
            Route("/sign-in", door.sign_in, methods=["GET", "POST"]),
            Route("/sign-out", door.sign_out, methods=["POST"]),
            Route("/accuracy", show),
            Route("/accuracy/{path:path}", show),
            Route("/", lambda _: RedirectResponse(FRONT)),
        ]
    )


def _document(view: View, path: str) -> Response:
    """A path is only ever looked up among the documents' names."""
    path += "index.html" * (not path or path.endswith("/"))
    documents, run_id = changing_documents(view), path.removeprefix("runs/").partition(".")[0]
    for history in view.histories:
        if path in run_paths(run_id) and run_id in history.run_ids:
            documents = run_documents(load_run(history.audience_store, run_id), view)
    if path in run_paths(run_id) and path not in documents:
        documents = frame_documents(view)
    if path in documents:
        return Response(documents[path](), media_type=media_type(path))
    if f"{path}/index.html" in documents:
        return RedirectResponse(f"{FRONT}{path}/")
    return HTMLResponse(
        notice_page("There is no such page.", "Check its address. Its run may have been undone."),
        404,
    )
