"""Themes and features that most apps have. The patterns are English."""

from pipelines.labels.topics import Topic


def _topic(name: str, label: str, *alternatives: str) -> Topic:
    """Each alternative must start a word. ASCII boundaries keep the regex engine on its fast path beside emoji."""
    pattern = rf"\b(?:{'|'.join(alternatives)})".replace(r"\b", r"(?-u:\b)")
    return Topic(name=name, label=label, pattern=pattern, source="builtin")


_CANNOT = r"(?:can.?t|cannot|can not|couldn.?t|unable to|won.?t|will not|doesn.?t|does not|didn.?t|isn.?t|not)"
_SIGN_IN = (r"log(?:ged|ging|s)?[ -]?(?:in|on|out|into)s?\b", r"sign(?:ed|ing|s)?[ -]?(?:in|out|into)\b", "password")
_NOTIFICATIONS = ("notif(?:ication|y|ied|ies)", r"alerts?\b", "reminder")

THEMES = (
    _topic(
        "problem-reports",
        "something not working",
        r"bug(?:s|gy|ged)?\b",
        "crash",
        "glitch",
        "error",
        "broken",
        r"(?:keeps?|app|screen|it) (?:freez|froz|closing|stopping)",
        r"stuck (?:on|at|in)\b",
        r"(?:please|pls|plz) fix",
        r"fix (?:it|this|your|the)\b",
        r"(?:stop(?:ped|s)|no longer) (?:work|load|open)",
        rf"{_CANNOT} (?:even )?(?:work|load|open|sync|connect|play|start|let me|log|sign|access)",
        r"(?:blank|black|white) screen",
        "unusable",
    ),
    _topic(
        "feature-requests",
        "a feature they would like",
        r"(?:please|pls|plz|should|could you|can you|needs? to) (?:add|allow|bring|include|support|give us|let us)\b",
        r"wish (?:there|it|you|they|we|the|i could)\b",
        r"would (?:also )?be (?:really |so |even )?(?:nice|great|good|cool|helpful|useful|handy|better|awesome)",
        r"(?:would|.d) (?:also |really )?(?:love|like) (?:to (?:see|be able|have)|an?|it if|if|more)\b",
        r"(?:an|no|the) (?:option|ability) (?:to|for|of)\b",
        r"needs? (?:an?|more) ",
        r"bring back\b",
        "suggestion",
        "missing feature",
    ),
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
    _topic("design", "the design", r"(?:re)?design", "interface", r"u[ix]\b", "layout", r"fonts?\b", "dark mode"),
    _topic(
        "speed", "speed", r"slow", r"lag(?:s|gy|ging)?\b", r"fast(?:er|est)?\b", "quick", "sluggish", "takes forever"
    ),
    _topic("sign-in", "signing in", *_SIGN_IN, r"locked out\b", r"verif(?:y|ic|ied)", r"(?:otp|2fa)\b"),
    _topic("updates", "app updates", r"update[sd]?\b", r"(?:new|latest|old|previous|last) version"),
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
    _topic("sign-up", "signing up", r"sign(?:ed|ing)?[ -]?up\b", r"regist(?:er|ration)", r"onboarding"),
    _topic("notifications", "notifications", *_NOTIFICATIONS),
    _topic("search", "search", r"search", r"filters?\b"),
    _topic("interface", "the interface", "interface", r"u[ix]\b", "layout", r"home ?(?:screen|page)", "navigation"),
    _topic("payments", "payments", r"payments?\b", "checkout", r"(?:apple|google) pay\b", "billing"),
    _topic("subscription", "the subscription", "subscription", "membership", "free trial"),
    _topic("chat", "chat", r"chat(?:s|ting|bot)?\b", "messaging"),
    _topic("sync", "syncing", r"sync", r"back.?ups?\b"),
    _topic("offline", "offline use", r"off.?line\b"),
    _topic("widget", "the widget", "widget"),
    _topic("dark-mode", "dark mode", r"(?:dark|night) (?:mode|theme)"),
)
