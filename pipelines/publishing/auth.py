"""Who may see the app: a request with the token as its bearer, or a browser that has signed in with it."""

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

FRONT = "/app/accuracy/"
_SIGN_IN = "/app/sign-in"
_VISIT_SECONDS = 12 * 3600
_LONGEST_FORM = 16_384


class Authenticator:
    def __init__(self, token: str, clock: Callable[[], float] = time.time) -> None:
        self._token = token.encode(errors="surrogateescape")
        self._clock = clock
        self._limit = GuessLimit(clock)
        self._visits: dict[str, float] = {}
        """When each cookie expires. A cookie is random, so it tells nothing of the token. A restart ends them all."""

    def admits(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            attempt = self._attempt(request, given.encode("latin-1"))
            request.state.wait_seconds = attempt.wait_seconds
            return attempt.right
        return self._visits.get(request.cookies.get(_cookie(request), ""), 0) > self._clock()

    def turn_away(self, request: Request) -> Response:
        """The answer to a request that `admits` has refused."""
        if wait_seconds := getattr(request.state, "wait_seconds", 0):
            return _too_many_guesses(wait_seconds, request.url.path)
        if (
            "text/html" in request.headers.get("Accept", "")
            and "Authorization" not in request.headers
        ):
            return RedirectResponse(
                f"{_SIGN_IN}?{urlencode({'next': _destination(request.url.path)})}", 303
            )
        return _form("Send the token as a bearer header, or enter it here.", 401, request.url.path)

    async def sign_in(self, request: Request) -> Response:
        if request.method != "POST":
            sentence = "It shows private audiences, experiments, usage and the reviews behind each persona."
            return _form(sentence, 200, request.query_params.get("next", ""))
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _LONGEST_FORM:
                return _form("That is too long to be the token.", 413, FRONT)
        form = defaultdict(str, parse_qsl(body.decode(errors="replace")))
        attempt = self._attempt(request, form["token"].encode())
        if attempt.wait_seconds:
            return _too_many_guesses(attempt.wait_seconds, form["next"])
        if not attempt.right:
            return _form(
                "That is not the token. It is the value of HINDCAST_APP_TOKEN on the server.",
                401,
                form["next"],
            )
        visit = secrets.token_urlsafe(32)
        self._visits[visit] = self._clock() + _VISIT_SECONDS
        response = RedirectResponse(_destination(form["next"]), 303)
        secure = request.url.scheme == "https"
        response.set_cookie(
            _cookie(request), visit, _VISIT_SECONDS, path="/app", secure=secure, httponly=True
        )
        return response

    async def sign_out(self, request: Request) -> Response:
        self._visits.pop(request.cookies.get(_cookie(request), ""), None)
        response = RedirectResponse(_SIGN_IN, 303)
        response.delete_cookie(_cookie(request), path="/app")
        return response

    def _attempt(self, request: Request, given: bytes) -> Attempt:
        address = request.client.host if request.client else ""
        return self._limit.attempt(
            address, lambda: secrets.compare_digest(given.strip(), self._token)
        )


def _cookie(request: Request) -> str:
    """Browsers share cookies between ports, so two homes on one machine would sign each other out."""
    return f"hindcast-{(request.scope.get('server') or ('', ''))[1]}"


def _destination(path: str) -> str:
    return path if re.fullmatch(rf"{FRONT}([\w-]+[/.]?)*+", path, re.ASCII) else FRONT


def _too_many_guesses(wait_seconds: int, then: str) -> Response:
    response = _form(
        f"There have been too many wrong tokens. Try again in {counted(wait_seconds, 'second')}.",
        429,
        then,
    )
    response.headers["Retry-After"] = str(wait_seconds)
    return response


def _form(sentence: str, status: int, then: str) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return HTMLResponse(
        notice_page("Sign in to the app", sentence, sign_in=_destination(then)), status, challenge
    )
