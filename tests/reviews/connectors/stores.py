"""Fakes of the three stores, which check signatures, serve pages and fail as their docs say."""

import datetime as dt
import functools
import json
import math
import re
import secrets
import time

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from pipelines.config.sources import Source
from tests.reviews.connectors.loopback import Answer, Server

PACIFIC = dt.timezone(dt.timedelta(hours=-7))
NICKNAME = "nickname-never-stored"


def invented_reviews(count, newest=None, step=dt.timedelta(minutes=10), prefix="r"):
    newest = newest or dt.datetime.now(dt.UTC).replace(microsecond=0)
    return [
        {"id": f"{prefix}{n}", "time": newest - n * step, "rating": n % 5 + 1, "title": "Timer", "text": f"Nap {n} ok"}
        for n in range(count)
    ]


def pem(key):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*form).decode()


@functools.cache
def rsa_key():
    return rsa.generate_private_key(65537, 2048)


def verified_claims(token, key, algorithm, audience, now, lifetime):
    """A token's claims if it is well signed and current by the store's clock, else None."""
    options = {"verify_exp": False, "verify_iat": False, "require": ["iat", "exp"]}
    try:
        claims = jwt.decode(token, key.public_key(), [algorithm], audience=audience, options=options)
    except jwt.InvalidTokenError:
        return None
    return claims if claims["iat"] <= now < claims["exp"] <= claims["iat"] + lifetime else None


class FakeStore(Server):
    def __init__(self, reviews=(), now=time.time):
        super().__init__(now)
        self.reviews = list(reviews)
        self.order = lambda review: review["time"]

    @property
    def environ(self):
        return {}

    @property
    def settings(self):
        return {"store": self.store, "app": self.app, "url": self.url}

    def source(self, audience="my-app", **changes):
        return Source(audience=audience, **self.settings | changes)

    def toml(self, audience="my-app", **changes):
        settings = {"audience": audience} | self.settings | changes
        return "[[sources]]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())

    def listing(self):
        return sorted(self.reviews, key=self.order, reverse=True)


class AppStoreConnect(FakeStore):
    store, app, page_size = "app-store-connect", "123456789", 200
    key_id, issuer_id = "KEY1234567", "00000000-1111-2222-3333-444444444444"

    def __init__(self, reviews=(), now=time.time):
        super().__init__(reviews, now)
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.key_text = pem(self.key)
        self.calls_left = 3500
        self.links_to = None

    @property
    def environ(self):
        issuer = {"APP_STORE_CONNECT_ISSUER_ID": self.issuer_id} if self.issuer_id else {}
        return {"APP_STORE_CONNECT_KEY_ID": self.key_id, "APP_STORE_CONNECT_KEY": self.key_text, **issuer}

    def answer(self, request):
        if not self._accepts_token(request.token):
            return Answer(401, {"errors": [{"status": "401", "code": "NOT_AUTHORIZED"}]})
        if not request.path.endswith(f"/v1/apps/{self.app}/customerReviews"):
            return Answer(404, {"errors": [{"status": "404", "code": "NOT_FOUND"}]})
        start, limit = int(request.query.get("cursor", 0)), int(request.query.get("limit", 50))
        if limit > 200:
            return Answer(400, {"errors": [{"status": "400", "code": "PARAMETER_ERROR.INVALID"}]})
        listing = self.listing() if request.query.get("sort") == "-createdDate" else self.listing()[::-1]
        end = start + min(limit, self.page_size)
        link = f"{self.links_to or self.url}{request.path}?cursor={end}&limit={limit}"
        page = {
            "data": [self._as_json(review) for review in listing[start:end]],
            "links": {"next": link} if end < len(listing) else {},
            "meta": {"paging": {"total": len(listing), "limit": limit}},
        }
        self.calls_left = max(0, self.calls_left - 1)
        return Answer(200, page, {"X-Rate-Limit": f"user-hour-lim:3500;user-hour-rem:{self.calls_left};"})

    def _accepts_token(self, token):
        claims = verified_claims(token, self.key, "ES256", "appstoreconnect-v1", self.now(), 1200)
        if not claims or jwt.get_unverified_header(token) != {"alg": "ES256", "kid": self.key_id, "typ": "JWT"}:
            return False
        return (claims.get("iss"), claims.get("sub")) == (self.issuer_id, None if self.issuer_id else "user")

    def _as_json(self, review):
        attributes = {
            "rating": review["rating"],
            "title": review["title"],
            "body": review["text"],
            "reviewerNickname": NICKNAME,
            "createdDate": review["time"].astimezone(PACIFIC).isoformat(),
            "territory": "USA",
        }
        return {"type": "customerReviews", "id": review["id"], "attributes": attributes}


class GoogleTokens(Server):
    account = "puller@project.invalid"

    def __init__(self, now):
        super().__init__(now)
        self.key = rsa_key()
        self.granted = {}

    def answer(self, request):
        claims = verified_claims(
            request.form.get("assertion", ""), self.key, "RS256", f"{self.url}/token", self.now(), 3600
        )
        if (
            not claims
            or request.form.get("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer"
            or (claims["iss"], claims["scope"]) != (self.account, "https://www.googleapis.com/auth/androidpublisher")
        ):
            return Answer(400, {"error": "invalid_grant", "error_description": "Invalid JWT Signature."})
        token = f"ya29.{secrets.token_urlsafe()}"
        self.granted[token] = self.now() + 3599
        return Answer(200, {"access_token": token, "expires_in": 3599, "token_type": "Bearer"})


class GooglePlay(FakeStore):
    store, app, page_size = "google-play", "com.example.app", 100
    history = dt.timedelta(days=7)
    """How far back reviews are served. None serves reviews of any age."""

    def __enter__(self):
        self.tokens = GoogleTokens(self.now).__enter__()
        self.key_fields = {
            "type": "service_account",
            "private_key_id": "0123abcd",
            "private_key": pem(self.tokens.key),
            "client_email": self.tokens.account,
            "token_uri": f"{self.tokens.url}/token",
        }
        return super().__enter__()

    def __exit__(self, *_):
        self.tokens.__exit__()
        super().__exit__()

    @property
    def key_text(self):
        return json.dumps(self.key_fields)

    @property
    def environ(self):
        return {"GOOGLE_PLAY_KEY": self.key_text}

    def answer(self, request):
        if self.tokens.granted.get(request.token, 0) <= self.now():
            return Answer(401, {"error": {"code": 401, "status": "UNAUTHENTICATED"}})
        if not request.path.endswith(f"/androidpublisher/v3/applications/{self.app}/reviews"):
            return Answer(404, {"error": {"code": 404, "status": "NOT_FOUND"}})
        earliest = self.now() - self.history.total_seconds() if self.history else -math.inf
        listing = [review for review in self.listing() if review["time"].timestamp() >= earliest]
        start = int(request.query.get("token", "at+0=").removeprefix("at+").removesuffix("="))
        end = start + min(int(request.query.get("maxResults", 10)), self.page_size)
        page = {
            "reviews": [self._as_json(review) for review in listing[start:end]],
            "tokenPagination": {"nextPageToken": f"at+{end}="} if end < len(listing) else None,
        }
        return Answer(200, {name: value for name, value in page.items() if value})

    def _as_json(self, review):
        def modified(time):
            return {"lastModified": {"seconds": str(int(time.timestamp())), "nanos": 0}}

        comment = {"text": f"{review['title']}\t{review['text']}", "starRating": review["rating"]}
        comments = [{"userComment": comment | modified(review["time"]) | {"reviewerLanguage": "en"}}]
        if "answered" in review:
            comments.append({"developerComment": {"text": "Thank you."} | modified(review["answered"])})
        return {"reviewId": review["id"], "authorName": NICKNAME, "comments": comments}


class AppleFeed(FakeStore):
    store, app, country, page_size = "apple-feed", "123456789", "us", 50
    has_links = True
    EMPTY = Answer(200, {"feed": {"link": [{"attributes": {"rel": "last", "href": ""}}]}})

    @property
    def settings(self):
        return super().settings | {"country": self.country}

    def answer(self, request):
        path = rf"/{self.country}/rss/customerreviews/page=(\d+)/id=(\d+)/sortby=mostrecent/json$"
        asked = re.search(path, request.path)
        if not asked or int(asked[1]) > 10:
            return Answer(400, b"No such page")
        end = int(asked[1]) * self.page_size
        entries = [self._as_json(review) for review in self.listing()[end - self.page_size : end]]
        if asked[2] != self.app or not entries:
            return self.EMPTY
        last = min(10, math.ceil(len(self.reviews) / self.page_size))
        href = f"{self.url}/{self.country}/rss/customerreviews/page={last}/id={self.app}/sortby=mostrecent/xml"
        links = {"link": [{"attributes": {"rel": "last", "href": href}}]} if self.has_links else {}
        return Answer(200, {"feed": {"entry": entries if len(entries) > 1 else entries[0], **links}})

    def _as_json(self, review):
        labels = {
            "id": review["id"],
            "updated": review["time"].astimezone(PACIFIC).isoformat(),
            "im:rating": str(review["rating"]),
            "im:version": "1.0",
            "title": review["title"],
            "content": review["text"],
        }
        return {"author": {"name": {"label": NICKNAME}}} | {name: {"label": label} for name, label in labels.items()}
