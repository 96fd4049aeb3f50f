"""Who may see the app: a request that bears the token, or a browser that signed in with it."""

import re
import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from pipelines.publishing.pages import notice_page
from pipelines.publishing.rate_limit import Attempt, GuessLimit
from pipelines.publishing.wording import counted

APP_FRONT_PAGE = "/app/accuracy/"
_SIGN_IN = "/app/sign-in"
_SESSION_SECONDS = 12 * 3600
_MAX_FORM_BYTES = 16_384


class Authenticator:
    """Checks the token and keeps the sessions in memory, so a restart signs everyone out."""

    def __init__(self, token: str, clock: Callable[[], float] = time.time) -> None:
        self._token = token.encode(errors="surrogateescape")
        self._clock = clock
        self._limit = GuessLimit(clock)
        self._session_expiry: dict[str, float] = {}
        """When each session ends. Its id is random, so a cookie reveals nothing of the token."""

    def is_authorised(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            attempt = self._attempt(request, given.encode("latin-1"))
            request.state.wait_seconds = attempt.wait_seconds
            return attempt.is_right
        session_id = request.cookies.get(_cookie_name(request), "")
        return self._session_expiry.get(session_id, 0) > self._clock()

    def refuse(self, request: Request) -> Response:
        """The response to a request for which `is_authorised` has returned False."""
        wait_seconds = getattr(request.state, "wait_seconds", 0)
        if wait_seconds:
            return _too_many_guesses(wait_seconds, request.url.path)
        wants_html = "text/html" in request.headers.get("Accept", "")
        if wants_html and "Authorization" not in request.headers:
            query = urlencode({"next": _safe_destination(request.url.path)})
            return RedirectResponse(f"{_SIGN_IN}?{query}", 303)
        sentence = "Send the token as a bearer header, or enter it here."
        return _sign_in_form(sentence, 401, request.url.path)

    async def sign_in(self, request: Request) -> Response:
        if request.method != "POST":
            sentence = (
                "It shows private audiences, experiments, usage and the reviews behind "
                "each persona."
            )
            return _sign_in_form(sentence, 200, request.query_params.get("next", ""))
        body = b""
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MAX_FORM_BYTES:
                return _sign_in_form("That is too long to be the token.", 413, APP_FRONT_PAGE)
        form = defaultdict(str, parse_qsl(body.decode(errors="replace")))
        attempt = self._attempt(request, form["token"].encode())
        if attempt.wait_seconds:
            return _too_many_guesses(attempt.wait_seconds, form["next"])
        if not attempt.is_right:
            return _sign_in_form(
                "That is not the token. It is the value of HINDCAST_APP_TOKEN on the server.",
                401,
                form["next"],
            )
        session_id = secrets.token_urlsafe(32)
        self._session_expiry[session_id] = self._clock() + _SESSION_SECONDS
        response = RedirectResponse(_safe_destination(form["next"]), 303)
        secure = request.url.scheme == "https"
        response.set_cookie(
            _cookie_name(request),
            session_id,
            _SESSION_SECONDS,
            path="/app",
            secure=secure,
            httponly=True,
        )
        return response

    async def sign_out(self, request: Request) -> Response:
        self._session_expiry.pop(request.cookies.get(_cookie_name(request), ""), None)
        response = RedirectResponse(_SIGN_IN, 303)
        response.delete_cookie(_cookie_name(request), path="/app")
        return response

    def _attempt(self, request: Request, given: bytes) -> Attempt:
        address = request.client.host if request.client else ""
        return self._limit.attempt(
            address, lambda: secrets.compare_digest(given.strip(), self._token)
        )


def _cookie_name(request: Request) -> str:
    """A name with the port in it. Browsers share cookies between ports, and each home has one."""
    _, port = request.scope.get("server") or ("", "")
    return f"hindcast-{port}"


def _safe_destination(path: str) -> str:
    """Where to go after signing in: the given path if it is in the app, or else the front page."""
    is_in_app = re.fullmatch(rf"{APP_FRONT_PAGE}([\w-]+[/.]?)*+", path, re.ASCII)
    return path if is_in_app else APP_FRONT_PAGE


def _too_many_guesses(wait_seconds: int, next_path: str) -> Response:
    response = _sign_in_form(
        f"There have been too many wrong tokens. Try again in {counted(wait_seconds, 'second')}.",
        429,
        next_path,
    )
    response.headers["Retry-After"] = str(wait_seconds)
    return response


def _sign_in_form(sentence: str, status: int, next_path: str) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return HTMLResponse(
        notice_page("Sign in to the app", sentence, sign_in=_safe_destination(next_path)),
        status,
        challenge,
    )
