"""The signed-in app at `/app/accuracy`, which is the site with its private parts.

Each page is rendered when it is requested, so that nothing private is ever written to a file.
"""

import datetime as dt
import re
import threading
from collections.abc import Callable

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import HindcastError, as_input_error
from pipelines.publishing.auth import APP_FRONT_PAGE, Authenticator
from pipelines.publishing.documents import (
    Documents,
    changing_documents,
    frame_documents,
    run_documents,
)
from pipelines.publishing.media import media_type
from pipelines.publishing.pages import missing_page, notice_page
from pipelines.publishing.run_paths import run_paths
from pipelines.publishing.view import View, whole_view
from pipelines.reviews.audiences import all_audiences
from pipelines.scoring.archive import load_run
from pipelines.store.store import Store

Asker = Callable[[str, str, str], bytes]
"""Given an audience, a question and its options, a line each, it draws the answer's page."""


def private_app(
    home: Home, settings: Callable[[], Settings], token: str | None, asker: Asker
) -> Starlette:
    """The routes under `/app`. Without a token, each of them says that the app is closed."""
    if not token:
        return _closed_app()
    authenticator = Authenticator(token)
    one_question = threading.Lock()  # Each holds the text of the audience's reviews in memory.

    def show(request: Request) -> Response:
        if not authenticator.is_authorised(request):
            return authenticator.refuse(request)
        path = request.path_params.get("path")
        if path is None:
            return RedirectResponse(APP_FRONT_PAGE)
        try:
            asked = re.fullmatch("audiences/([^/]+)/ask", path)
            if asked and asked[1] in all_audiences(Store(home.store), settings()):
                form = request.query_params
                with one_question:
                    page = asker(asked[1], form.get("question", ""), form.get("options", ""))
                return HTMLResponse(page)
            return _serve_document(whole_view(home, settings(), dt.datetime.now(dt.UTC)), path)
        except (HindcastError, OSError) as error:
            cause = as_input_error(error) if isinstance(error, OSError) else error
            return HTMLResponse(notice_page("The report cannot be drawn.", str(cause)), 500)

    return Starlette(
        routes=[
            Route("/sign-in", authenticator.sign_in, methods=["GET", "POST"]),
            Route("/sign-out", authenticator.sign_out, methods=["POST"]),
            Route("/accuracy", show),
            Route("/accuracy/{path:path}", show),
            Route("/", lambda _: RedirectResponse(APP_FRONT_PAGE)),
        ]
    )


def _closed_app() -> Starlette:
    page = notice_page(
        "The app is closed.",
        "Set HINDCAST_APP_TOKEN to a long secret and start “hindcast serve” again to open it.",
    )
    route = Route("/{path:path}", lambda _: HTMLResponse(page, 403), methods=["GET", "POST"])
    return Starlette(routes=[route])


def _documents_for(view: View, path: str) -> Documents:
    """The group of documents in which to look for a path. Only the run that it names is loaded."""
    run_id = path.removeprefix("runs/").partition(".")[0]
    if path not in run_paths(run_id).values():
        return changing_documents(view)
    for history in view.histories:
        if run_id in history.run_ids:
            return run_documents(load_run(history.audience_store, run_id), view)
    return frame_documents(view)


def _serve_document(view: View, path: str) -> Response:
    """Render a document. The path is only looked up among their names, and never on disk."""
    if not path or path.endswith("/"):
        path += "index.html"
    documents = _documents_for(view, path)
    if path in documents:
        return Response(documents[path](), media_type=media_type(path))
    if f"{path}/index.html" in documents:
        return RedirectResponse(f"{APP_FRONT_PAGE}{path}/")
    return HTMLResponse(missing_page(), 404)
