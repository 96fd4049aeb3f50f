"""What kind of thing an audience reviews, so that its questions and built-in topics fit."""

import polars as pl

from pipelines.reviews.selection import Selection

APP, GAME, OTHER = "the app", "the game", "your experience"

_APP_STORES = ("ios", "android")
_APP_WORD = (
    r"(?i)\b(?:apps?\b|appli(?:cation)?s?\b|aplica|aplika|apk|uygulama|приложен)"
    "|アプリ|앱|어플|应用|软件"
)
_LEAST_TEXTS = 100
_LEAST_APP_SHARE = 0.08


def subject_of(sample: Selection) -> str:
    """An app, unless the reviews are from no app store and hardly speak of one."""
    platforms = sample.facts["platform"]
    if 2 * (platforms == "steam").sum() > len(sample):
        return GAME
    if len(sample) < _LEAST_TEXTS or 2 * platforms.is_in(_APP_STORES).sum() > len(sample):
        return APP
    speaks_of_an_app = sample.texts().to_frame().select(pl.first().str.contains(_APP_WORD).mean())
    return APP if speaks_of_an_app.item() >= _LEAST_APP_SHARE else OTHER
