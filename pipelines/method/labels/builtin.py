"""Themes and features that most apps have. The patterns are English; two also have French."""

from collections.abc import Sequence

from pipelines.method.labels import intents
from pipelines.method.labels.business import OTHER
from pipelines.method.labels.topics import Topic


def any_of(alternatives: Sequence[str]) -> str:
    """A pattern that matches any of the alternatives at the start of a word."""
    # ASCII word boundaries keep the regex engine on its fast path when the text has emoji.
    return rf"\b(?:{'|'.join(alternatives)})".replace(r"\b", r"(?-u:\b)")


def _topic(name: str, label: str, *alternatives: str, unless: Sequence[str] = ()) -> Topic:
    denials = any_of(unless) if unless else None
    return Topic(
        name=name, label=label, pattern=any_of(alternatives), unless=denials, source="builtin"
    )


PROBLEM_REPORTS = _topic(
    "problem-reports", "something not working", *intents.PROBLEM, unless=intents.NO_PROBLEM
)
FEATURE_REQUESTS = Topic(
    name="feature-requests",
    label="a feature they would like",
    pattern=f"{any_of(intents.REQUEST + intents.IMPLIED_REQUEST)}|{intents.OPENING_REQUEST}",
    source="builtin",
)
INTENTS = (PROBLEM_REPORTS, FEATURE_REQUESTS)
"""These themes can be put in any words, so a classifier of lookalikes is learnt for each."""

_SIGN_IN = (
    r"log(?:ged|ging|s)?[ -]?(?:in|on|out|into)s?\b",
    r"sign(?:ed|ing|s)?[ -]?(?:in|out|into)\b",
    "password",
)
_NOTIFICATIONS = ("notif(?:ication|y|ied|ies)", r"alerts?\b", "reminder")

THEMES = (
    *INTENTS,
    _topic(
        "pricing",
        "prices, fees or subscriptions",
        r"(?:over)?pric(?:e|ing|ey|y)",
        "subscri",
        "expensive",
        r"cost(?:s|ly|ing)?\b",
        r"fees?\b",
        r"(?:over)?charg(?:ed|es)\b",
        "paywall",
        "free trial",
        "refund",
        r"(?:have|had|need|must|forced) to pay\b",
    ),
    _topic(
        "customer-support",
        "customer support",
        r"customer (?:service|support|care)",
        r"support (?:team|staff|chat|agent)",
        r"(?:contact(?:ed|ing)?|tech|chat|email(?:ed)?|their|from|with) support\b",
        r"help ?(?:desk|line|cent(?:er|re))",
        r"live chat",
        r"no (?:response|reply)",
    ),
    _topic(
        "ease-of-use",
        "ease of use",
        r"(?:easy|easier|simple|hard|difficult) to (?:use|navigate|understand|set ?up|find)",
        "ease of use",
        r"user.?friendly",
        "(?:un)?intuitive",
        "confusing",
        "clunky",
        "complicated",
    ),
    _topic(
        "design",
        "the design",
        r"(?:re)?design",
        "interface",
        r"u[ix]\b",
        "layout",
        r"fonts?\b",
        "dark mode",
    ),
    _topic(
        "speed",
        "speed",
        r"slow",
        r"lag(?:s|gy|ging)?\b",
        r"fast(?:er|est)?\b",
        "quick",
        "sluggish",
        "takes forever",
    ),
    _topic(
        "sign-in", "signing in", *_SIGN_IN, r"locked out\b", r"verif(?:y|ic|ied)", r"(?:otp|2fa)\b"
    ),
    _topic("updates", "updates", r"update[sd]?\b", r"(?:new|latest|old|previous|last) version"),
    _topic("notifications", "notifications", *_NOTIFICATIONS),
    _topic("ads", "ads", r"ads?\b", "advert", r"commercials\b", r"pop.?ups?\b"),
    _topic(
        "privacy-security",
        "privacy, security or scams",
        "privacy",
        r"(?:in)?secur(?:e|ity)",
        r"(?:personal|my|your) (?:data|info)",
        r"hack(?:ed|er)",
        "fraud",
        "scam",
    ),
)

FEATURES = (
    _topic("sign-in", "signing in", *_SIGN_IN),
    _topic(
        "sign-up", "signing up", r"sign(?:ed|ing)?[ -]?up\b", r"regist(?:er|ration)", r"onboarding"
    ),
    _topic("notifications", "notifications", *_NOTIFICATIONS),
    _topic("search", "search", r"search", r"filters?\b"),
    _topic(
        "interface",
        "the interface",
        "interface",
        r"u[ix]\b",
        "layout",
        r"home ?(?:screen|page)",
        "navigation",
    ),
    _topic(
        "payments", "payments", r"payments?\b", "checkout", r"(?:apple|google) pay\b", "billing"
    ),
    _topic("subscription", "the subscription", "subscription", "membership", "free trial"),
    _topic("chat", "chat", r"chat(?:s|ting|bot)?\b", "messaging"),
    _topic("sync", "syncing", r"sync", r"back.?ups?\b"),
    _topic("offline", "offline use", r"off.?line\b"),
    _topic("widget", "the widget", "widget"),
    _topic("dark-mode", "dark mode", r"(?:dark|night) (?:mode|theme)"),
)

DEFINITIONS = {
    "problem-reports": (
        "It says that something in the app does not work as it should. Mere dislike does not count."
    ),
    "feature-requests": (
        "It asks for something to be added, changed or brought back. "
        "Asking for a fix does not count."
    ),
    "pricing": "It is about prices, fees, subscriptions, charges or refunds.",
    "customer-support": "It is about getting help from the company, or trying to.",
    "ease-of-use": "It says how easy or hard the app is to use or understand.",
    "design": "It is about how the app looks or is laid out.",
    "speed": "It says how fast or slow the app or the service is.",
    "sign-in": "It is about signing in or out, passwords, or proving who one is.",
    "updates": (
        "It is about an update or a version of the app. "
        "An update to the review itself does not count."
    ),
    "notifications": "It is about notifications, alerts or reminders.",
    "ads": "It is about advertising, or the lack of it.",
    "privacy-security": "It is about personal data, security, fraud or scams.",
}
"""What each theme means, for whoever labels reviews without its pattern."""


_ONLY_IN_SOFTWARE = {
    "ads",
    "dark-mode",
    "design",
    "interface",
    "notifications",
    "offline",
    "search",
    "sync",
    "updates",
    "widget",
}
"""Elsewhere their words mean other things: an insurer's "update" is about a claim."""


def fitting(topics: Sequence[Topic], subject: str) -> list[Topic]:
    """Those of the built-in topics that make sense for what is being reviewed."""
    return [topic for topic in topics if subject != OTHER or topic.name not in _ONLY_IN_SOFTWARE]


def languages_of(topic: Topic) -> tuple[str, ...]:
    """The languages that a built-in topic's pattern is written for."""
    return ("en", "fr") if topic.name in (each.name for each in INTENTS) else ("en",)
