"""Who may see the app: a request with the token as its bearer, or a browser that has signed in with it."""

import re
import secrets
import time
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from pipelines.publishing.pages import notice_page

FRONT = "/app/accuracy/"
_SIGN_IN = "/app/sign-in"
_VISIT_SECONDS = 12 * 3600
_LONGEST_FORM = 16_384


@dataclass(frozen=True)
class Door:
    token: str = field(repr=False)
    visits: dict[str, float] = field(default_factory=dict, repr=False)
    """When each cookie expires. A cookie is random, so it tells nothing of the token, and a restart ends them all."""

    def admits(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._fits(given.encode("latin-1"))
        return self.visits.get(request.cookies.get(_cookie(request), ""), 0) > time.time()

    def turn_away(self, request: Request) -> Response:
        if "text/html" in request.headers.get("Accept", "") and "Authorization" not in request.headers:
            return RedirectResponse(f"{_SIGN_IN}?{urlencode({'next': _destination(request.url.path)})}", 303)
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
        if not self._fits(form["token"].encode()):
            return _form(
                "That is not the token. It is the value of HINDCAST_APP_TOKEN on the server.", 401, form["next"]
            )
        visit = secrets.token_urlsafe(32)
        self.visits[visit] = time.time() + _VISIT_SECONDS
        response = RedirectResponse(_destination(form["next"]), 303)
        secure = request.url.scheme == "https"
        response.set_cookie(_cookie(request), visit, _VISIT_SECONDS, path="/app", secure=secure, httponly=True)
        return response

    async def sign_out(self, request: Request) -> Response:
        self.visits.pop(request.cookies.get(_cookie(request), ""), None)
        response = RedirectResponse(_SIGN_IN, 303)
        response.delete_cookie(_cookie(request), path="/app")
        return response

    def _fits(self, given: bytes) -> bool:
        return secrets.compare_digest(given.strip(), self.token.encode(errors="surrogateescape"))


def _cookie(request: Request) -> str:
    """Browsers share cookies between ports, so two homes on one machine would sign each other out."""
    return f"hindcast-{(request.scope.get('server') or ('', ''))[1]}"


def _destination(path: str) -> str:
    return path if re.fullmatch(rf"{FRONT}([\w-]+[/.]?)*+", path, re.ASCII) else FRONT


def _form(sentence: str, status: int, then: str) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return HTMLResponse(notice_page("Sign in to the app", sentence, sign_in=_destination(then)), status, challenge)
