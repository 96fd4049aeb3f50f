"""Seeded, invented reviews of two sample apps. Each app has one bad release that moves opinion."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import polars as pl

LAST_DAY = dt.date(2026, 6, 30)
_DAYS = 720
_SEED = 7

# The phrase tables below come in pairs: first for a pleased reviewer, then for a displeased one.
# {part} is replaced by the name of a part of the app.
_SUBJECTS = (
    (
        ("Really easy to use from the first day.", "Simple to set up and intuitive after that."),
        (
            "The menus are confusing and it is hard to find anything.",
            "Far too complicated for what it does.",
        ),
    ),
    (
        ("The subscription is fair and worth it.", "A good price for all that you get."),
        (
            "The subscription is far too expensive.",
            "I was charged twice and am still waiting for a refund.",
        ),
    ),
    (
        (
            "Customer support sorted me out within the hour, lovely people.",
            "Friendly and helpful customer service.",
        ),
        (
            "I wrote to customer support three times and got no reply.",
            "Customer service was rude and useless.",
        ),
    ),
    (
        ("The interface is clean and beautiful.", "I love the design, it is calm and clear."),
        ("The interface is cluttered and ugly.", "The new layout is a mess."),
    ),
    (
        ("It is fast, even on my old phone.", "Opens quickly and never gets in the way."),
        ("Painfully slow to open.", "It is so laggy that I gave up."),
    ),
    (
        ("The notifications are helpful without nagging.", "The reminders are a great help."),
        (
            "The notifications are constant and annoying.",
            "Reminders arrive hours late, which is useless.",
        ),
    ),
    (
        ("It would be great to have a tablet version.", "Please add a way to export the {part}."),
        ("There is no option to undo anything.", "Please bring back the old view of the {part}."),
    ),
)
_PARTS = (
    (
        "I love the {part}, it is brilliant.",
        "The {part} is a real help every week.",
        "I use the {part} most days.",
    ),
    (
        "The {part} is wrong half the time.",
        "The {part} is a disappointing mess.",
        "I tried the {part} for a month.",
    ),
)
_OPENINGS = (
    (
        "Great app.",
        "Love it!",
        "Excellent.",
        "Best one I have tried.",
        "Very good.",
        "Five years and counting.",
        "",
    ),
    (
        "Disappointing.",
        "Not good.",
        "Terrible.",
        "Used to be better.",
        "Uninstalled.",
        "Would not recommend.",
        "",
    ),
)
_FAULTS = (
    "Since the update it crashes as soon as I open the {part}.",
    "The latest update logged me out and now I can't sign in.",
    "The update is full of bugs, please fix it.",
    "Sync has stopped working and I lost a week of entries.",
    "It keeps freezing on the login screen.",
)
_SUBJECT_SHARES = (0.24, 0.18, 0.12, 0.12, 0.12, 0.1, 0.12)
_RATING_SHARES = ((0.0, 0.01, 0.05, 0.24, 0.7), (0.55, 0.25, 0.17, 0.03, 0.0))
"""The chance of 1 to 5 stars, for a pleased reviewer and for a displeased one."""


@dataclass(frozen=True)
class SampleApp:
    name: str
    parts: tuple[str, ...]
    reviews: int
    displeased_share: float
    """The share of reviewers who are displeased although they met no fault."""
    bad_release_age: int
    """The number of days from the bad release to `LAST_DAY`."""


APPS = (
    # The trouble begins in training and lingers, so following recent reviews predicts it.
    SampleApp(
        name="fernwallet",
        parts=("budget planner", "savings jar", "receipt scanner", "spending chart"),
        reviews=6000,
        displeased_share=0.2,
        bad_release_age=112,
    ),
    # The trouble begins in the test window, so nothing could predict it.
    SampleApp(
        name="mossmile",
        parts=("route planner", "trail map", "elevation chart", "training log"),
        reviews=4500,
        displeased_share=0.14,
        bad_release_age=40,
    ),
)


def sample_reviews(app: SampleApp) -> pl.DataFrame:
    """Generate an app's reviews in the canonical columns.

    The order of the random draws decides the result, so reordering them changes the sample.
    """
    random = np.random.default_rng([_SEED, app.reviews])
    size = app.reviews

    def pick(phrases: object, *indices: np.ndarray, chance: float = 1.0) -> pl.Series:
        """For each review, a random phrase from `phrases[indices]` with this chance, else ""."""
        table = np.array(phrases)
        chosen = table[(*indices, random.integers(table.shape[-1], size=size))]
        return pl.Series(np.where(random.random(size) < chance, chosen, ""))

    # Trouble peaks at the bad release and fades. It brings more reviews, and more faults in them.
    since_release = app.bad_release_age - np.arange(_DAYS)
    trouble = np.where(since_release >= 0, 0.15 + 0.35 * 0.5 ** (np.abs(since_release) / 25), 0)
    volume = 1 + 2 * trouble
    age = np.sort(random.choice(_DAYS, size, p=volume / volume.sum()))[::-1]
    on_ios = random.random(size) < 0.35
    met_fault = random.random(size) < 0.03 + trouble[age] * np.where(on_ios, 0.6, 1.2)
    is_displeased = met_fault | (random.random(size) < app.displeased_share)
    mood = is_displeased.astype(int)  # An index into the pairs of phrases.
    # Some people feel differently about one part of the app than about the whole.
    mood_about_part = np.where(random.random(size) < 0.15, 1 - mood, mood)
    subject = random.choice(len(_SUBJECTS), size, p=_SUBJECT_SHARES)
    sentences = pl.DataFrame(
        {
            "opening": pick(_OPENINGS, mood),
            "fault": pl.Series(np.where(met_fault, pick(_FAULTS), "")),
            "subject": pick(_SUBJECTS, subject, mood, chance=0.7),
            "part": pick(_PARTS, mood_about_part, chance=0.5),
        }
    )
    text = sentences.select(
        pl.concat_str(pl.all(), separator=" ").str.replace_all(" +", " ").str.strip_chars()
    )
    seconds = random.integers(86_400, size=size) - 86_400 * age
    created_at = np.datetime64(LAST_DAY, "s") + seconds
    rating_thresholds = np.cumsum(_RATING_SHARES, axis=1)[mood, :-1]
    rating = 1 + (random.random((size, 1)) > rating_thresholds).sum(axis=1)
    reviews = pl.DataFrame(
        {
            "review_id": np.char.add(f"{app.name}-", np.arange(size).astype(str)),
            "created_at": np.datetime_as_string(created_at, timezone="UTC"),
            "rating": rating,
            "text": text.to_series(),
            "part": pick(app.parts),
            "platform": np.where(on_ios, "ios", "android"),
            "app_version": np.where(age <= app.bad_release_age, "4.0", "3.8"),
            "language": "en",
        }
    )
    text_with_part = pl.col("text").str.split("{part}").list.join(pl.col("part"))
    return reviews.with_columns(text=text_with_part).drop("part")
