"""The columns of the reviews, the steps' results and the report. An audit declares its own."""

from pipelines.method.answerers.answers import ANSWERERS
from pipelines.method.answerers.unseen.baselines import BASELINES
from pipelines.store.columns import Column

REVIEWS = (
    Column("review_id", "string", "The source's own id, if it has one."),
    Column("created_at", "datetime", "When this version was written, in UTC."),
    Column("rating", "int", "The stars given. A month of under five has no mean in the preview."),
    Column("title", "string", "The review's title. Dagster is never given it."),
    Column("text", "string", "The review's text. Dagster is never given it."),
    Column("platform", "string", "Such as ios or android, if known."),
    Column("app_version", "string", "The release that was reviewed, if known."),
    Column("country", "string", "The reviewer's country, if known."),
    Column("language", "string", "The review's language, if known."),
    Column("review", "int", "A hash that all versions of one review share."),
    Column("version", "int", "A hash that identifies this version."),
    Column("wording", "int", "A hash by which the same review is found under another id."),
    Column("has_text", "bool", "Whether there are any words to label."),
    Column("known_from", "datetime", "The first moment at which a run may use this version."),
)

EXPECTED_RUN = (
    Column("run_id", "string", "A hash of the audience, the date, its reviews and the method."),
    Column("method_id", "string", "A hash of the settings that can change a figure."),
)

THEMES = (
    Column("name", "string", "The name that goes into questions' ids."),
    Column("kind", "string", "theme or feature."),
    Column("source", "string", "builtin, configured or discovered."),
    Column("training_mentions", "int", "How many training reviews mention it."),
    Column("pattern", "string", "The regular expression that finds a mention."),
)

_QUESTION_ID = Column("question", "string", "The question's id, which starts with its family.")
_OPTIONS = Column("options", "list[string]", "The answers to choose from, in order.")
_REAL_COUNT = Column("n", "int", "How many held-out reviews answer the question.")

QUESTIONS = (_QUESTION_ID, Column("text", "string", "The question's wording."), _OPTIONS)

REAL_ANSWERS = (
    _QUESTION_ID,
    _OPTIONS,
    Column("counts", "list[int]", "How many chose each option. They are stored week by week."),
    _REAL_COUNT,
)

ANSWERS = (
    _QUESTION_ID,
    Column("answerer", "string", "The audience, or one of the baselines."),
    Column("shares", "list[float]", "The share given to each option. Null for an abstention."),
    Column("abstention", "string", "Why there is no answer, if there is none."),
)

PREVIEWED_ANSWERERS = ("audience", "trend_prior", "recent_prior")

SCORES = (
    _QUESTION_ID,
    _REAL_COUNT,
    *(
        Column(name, "float", f"{ANSWERERS[name]}: its NDAM, or null if it abstained.")
        for name in PREVIEWED_ANSWERERS
    ),
    *(
        Column(name, "float", f"{title}: likewise. Not in the preview.")
        for name, title in ANSWERERS.items()
        if name not in PREVIEWED_ANSWERERS
    ),
)

UNSEEN_SCORES = (
    _QUESTION_ID,
    _REAL_COUNT,
    Column("audience", "float", "The audience's NDAM without the theme's reviews."),
    *(
        Column(name, "float", f"{title}: its NDAM, or null if it abstained.")
        for name, title in BASELINES.items()
    ),
)

SURVEY_SCORES = (
    Column("survey", "string", "The survey's name."),
    Column("questions", "int", "How many of its questions were scored."),
    Column("coverage", "float", "The mean share of the audience's weight that answered."),
    Column("ndam", "float", "The audience's NDAM. An unanswered question scores 0."),
)

REPORT = (
    Column("audience", "string", "The audience's name."),
    Column("status", "string", "scored, insufficient or pending."),
    Column("as_of", "date", "The newest scored date, if there is one."),
    Column("ndam", "float", "The audience's NDAM on that date."),
    Column("trend_prior", "float", "The NDAM of recency-weighted history on that date."),
    Column("stale", "bool", "Whether that run was old when it was published."),
)
