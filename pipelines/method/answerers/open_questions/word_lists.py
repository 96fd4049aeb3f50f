"""The English words by which questions are read. Reviews' other words are matched by meaning."""

from typing import NamedTuple

from pipelines.method.text.words import stem


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


class Quality(NamedTuple):
    """Something that reviews affirm or deny in so many words. An underscore joins a phrase."""

    name: str
    good: str
    bad: str
    implied: str = ""
    """Nouns that a question adds without narrowing it, as in "worth the money"."""


QUALITIES = (
    Quality(
        "speed",
        "fast faster quick quickly quicker speedy prompt promptly timely swift swiftly instant "
        "instantly on_time",
        "slow slower slowly sluggish lag laggy lags delay delays delayed late forever ages "
        "still_waiting took_weeks took_months too_long long_time",
        "speed time",
    ),
    Quality(
        "ease",
        "easy easier easily simple straightforward intuitive user_friendly painless effortless",
        "hard harder difficult confusing complicated clunky unintuitive cumbersome impossible "
        "nightmare",
        "use navigate understand",
    ),
    Quality(
        "value for money",
        "worth worthwhile affordable cheap inexpensive reasonable reasonably bargain good_value "
        "great_value fair_price fairly_priced",
        "expensive overpriced pricey pricy costly waste_of_money rip_off ripoff costs_too_much "
        "too_high",
        "money price cost value subscription pay premium",
    ),
    Quality(
        "reliability",
        "reliable dependable stable flawless flawlessly works_well works_great works_perfectly",
        "unreliable unstable buggy glitchy bugs glitches crash crashes crashing broken",
        "work",
    ),
    Quality(
        "safety",
        "safe safely secure trust trusted trustworthy",
        "unsafe insecure untrustworthy distrust",
    ),
    Quality(
        "courtesy",
        "friendly polite courteous professional",
        "rude unfriendly unprofessional disrespectful",
    ),
)

SYNONYMS = (
    "price prices pricing priced cost costs costly expensive overpriced pricey afford",
    "paywall pay paying paid",
    "subscription subscribe membership",
    "dark_mode dark_theme night_mode",
    "fee fees charges",
    "charged billed billing charging",
    "refund refunds refunded money_back",
    "discount discounts offers coupon coupons promo voucher",
    "bargain bargains deals",
    "bug bugs buggy glitch glitches glitchy error errors",
    "crash crashes crashing crashed keeps_closing",
    "ads ad advert adverts advertisement advertisements advertising commercials",
    "design interface ui layout graphics visuals",
    "easy simple intuitive user_friendly straightforward ease simplicity",
    "confusing complicated clunky unintuitive hard_to_use difficult_to_use",
    "slow lag laggy sluggish takes_forever",
    "fast quick quickly speedy prompt",
    "late delay delays delayed too_long so_long",
    "login log_in logging_in logged_out sign_in signing_in password locked_out",
    "sign_up signing_up signed_up register registration enroll enrollment onboarding",
    "support customer_service customer_support customer_care helpline",
    "staff agent agents representative representatives rep employee employees crew",
    "rude unprofessional disrespectful",
    "friendly courteous polite",
    "notification notifications alert alerts reminder reminders",
    "update updates updated new_version",
    "privacy personal_data personal_information",
    "safe secure security safety",
    "scam scams scammer scammers fraud fraudulent fake",
    "denied deny denial rejected declined refused",
    "banned ban suspended blocked",
    "removed deleted taken_down",
    "increase increased increases raised going_up went_up hike",
    "photo photos picture pictures image images",
    "memory forget forgets forgetting forgetful remember remembers remembering",
    "abroad overseas travelling traveling foreign",
)
"""Words that reviews of any kind of business use for one thing. An underscore joins a phrase."""

BROADER = {"price": "paywall subscription", "paywall": "subscription"}
"""A group, by its first word, also finds these groups unless another option names them."""

PARAPHRASES = {
    "look": "design",
    "looks": "design",
    "appearance": "design",
    "usability": "easy",
    "speed": "slow",
    "performance": "slow",
    "stability": "crash",
}
"""Words that a question uses for a thing, where reviews mean something else by them."""

APPROVAL = stems(
    "like love enjoy happy happier happiest satisfied satisfaction pleased good great excellent "
    "best better well fine positive recommend favourite favorite praise appreciate delight fan "
    "popular amazing outstanding awesome decent impress help 좋아 좋은 만족 장점"
)
DISAPPROVAL = stems(
    "dislike hate unhappy unhappiest dissatisfied unsatisfied bad badly poor poorly terrible awful "
    "worst worse negative annoy frustrate upset angry anger disappoint irritate bother problem "
    "issue complain complaint worry concern horrible useless unhelpful 불편 불만 문제 싫어 단점"
)
"""These two judge a thing as a whole. Words for one side of it are in `QUALITIES`."""

PRAISED = APPROVAL | stems("value strength stay loyal choose chose benefit attract win")
COMPLAINED_OF = DISAPPROVAL | stems(
    "fix wrong fail pain gripe criticise criticize criticism weakness leave quit churn cancel "
    "uninstall delete away lose struggle trouble detractor fed ruin improve improvement low lowest"
)
REQUESTED = stems("want wish request add build missing suggest suggestion")
MENTIONED = stems("mention talk say discuss write topic theme matter care important")
"""These four say which reviews bear on a choice among topics."""

OPINION = stems("feel think rate rating opinion view sentiment received reaction react experience")
"""These ask for a judgement without making one."""

PERSONAL = stems(
    "old age aged gender male female income earn salary household married occupation job employed "
    "education degree religion ethnicity nationality live born vote demographic"
)
"""Facts about a person. They stop a question that has no word of judgement."""

BOUGHT = stems(
    "order delivery purchase subscription account plan policy claim booking flight stay visit"
)
"""What can be "yours" and still be the product."""
DIRECTIONS = stems("no not too high higher low lower more fewer less few lack")
TIMES = stems("last past latest recent lately year month week quarter today now")

GENERAL = stems(
    "app application product service company business us people user customer client member "
    "reviewer review audience subscriber player person folk everyone anyone someone thing stuff "
    "anything everything something part aspect area feature reason main top biggest big common "
    "number point frequent often overall much many lot enough first next one "
    "give get got make go went come find keep use seem tend would could might please able "
    "star scale following statement agree disagree extent far colleague else least less "
    "quality kind sort way cause drive new ever always never also quite pretty being"
)
"""Words that narrow neither a question nor an option, in any of their forms."""
GENERAL_ADVERBS = frozenset(
    ("usually", "generally", "really", "mostly", "likely", "hardly", "actually")
)
"""More such words, whose stems do mean something."""
