"""The blind pack that an outside audience is given: the training reviews and the questions.

The hidden reviews decide which questions are asked, and affect nothing else in a pack.
"""

import datetime as dt
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from pipelines.comparisons.exchange.patterns import (
    PatternError,
    matches,
    plain_text,
    translate_pattern,
)
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.topics import Topic, mentions
from pipelines.method.questions.family import Question, Questionnaire
from pipelines.method.text.escaping import column_without_controls
from pipelines.method.text.masking import mask_contacts
from pipelines.reviews.readers.sheets import key
from pipelines.reviews.selection import WORDS
from pipelines.reviews.training import TrainingReviews
from pipelines.scoring.archive import dates_in
from pipelines.scoring.frame import frames_of
from pipelines.scoring.point import Point
from pipelines.store.files import Document, digest, read_document, write_document
from pipelines.store.store import AudienceStore

_COLUMNS = (
    "created_at",
    "rating",
    "title",
    "text",
    "platform",
    "app_version",
    "country",
    "language",
)
_MAY_HOLD_CONTACTS = r"[@＠]|(\d\D{0,3}){7}"
"""An at sign, or seven digits close together. Only such texts go through the slow masking."""


class PackedQuestion(Question):
    name: str
    """An identifier, for tools that cannot use the id as a column's name."""


class PackedTopic(Topic):
    """A topic whose `pattern` and `unless` are written for Python and JavaScript."""

    pattern: str | None  # type: ignore[assignment]
    no_pattern_reason: str | None
    exceptions: list[int]
    """The lines of `reviews.jsonl`, from 0, on which the pattern disagrees with Hindcast."""


class Pack(Document):
    """The contents of `pack.json`."""

    audience: str
    as_of: dt.date
    simulated: bool
    train_end: dt.date
    test_start: dt.date
    train_reviews: int
    questions: list[PackedQuestion]
    themes: list[PackedTopic]
    features: list[PackedTopic]


class Exported(Document):
    """The store's record that a pack was exported, with the last day of its reviews."""

    train_end: dt.date


def pack_questions(questionnaire: Questionnaire) -> list[PackedQuestion]:
    """Give each question a name that is an identifier. Names that would clash end in a hash."""
    uses = Counter(key(question.id) for question in questionnaire.questions)
    packed = []
    for question in questionnaire.questions:
        name = key(question.id)
        if uses[name] > 1:
            name += f"_{digest(question.id)[:6]}"
        packed.append(PackedQuestion(**dict(question), name=name))
    return packed


def build_pack(
    questionnaire: Questionnaire,
    codebook: Codebook,
    training: TrainingReviews,
    reviews: pl.DataFrame,
) -> Pack:
    """Describe the questions and topics. `reviews` is the result of `pack_reviews`."""
    windows = training.windows
    texts = [plain_text(text) for text in reviews.select(WORDS).to_series()]
    return Pack(
        audience=training.audience,
        as_of=windows.test_end,
        simulated=training.simulated,
        train_end=windows.train_end,
        test_start=windows.test_start,
        train_reviews=len(training),
        questions=pack_questions(questionnaire),
        themes=[_pack_topic(topic, training, texts) for topic in codebook.themes],
        features=[_pack_topic(topic, training, texts) for topic in codebook.features],
    )


def _pack_topic(topic: Topic, training: TrainingReviews, texts: list[str]) -> PackedTopic:
    labelled = mentions(training, topic)
    try:
        pattern = translate_pattern(topic.pattern)
        unless = topic.unless and translate_pattern(topic.unless)
        matched = pl.Series(matches(pattern, unless, texts), dtype=pl.Boolean)
        is_exception = labelled != matched
        translation = {"pattern": pattern, "unless": unless, "no_pattern_reason": None}
    except PatternError as error:
        is_exception = labelled
        translation = {"pattern": None, "unless": None, "no_pattern_reason": str(error)}
    # A trial's pack can be written again, with more reviews than its topics were chosen from.
    fields = dict(topic) | translation | {"training_mentions": int(labelled.sum())}
    return PackedTopic(**fields, exceptions=is_exception.arg_true().to_list())


def pack_reviews(training: TrainingReviews) -> pl.DataFrame:
    """The training reviews without ids or control characters, and with contact details masked."""
    reviews = training.fetch(*_COLUMNS).with_columns(column_without_controls(pl.col(pl.String)))
    for name in ("title", "text"):
        candidates = reviews[name].filter(reviews[name].str.contains(_MAY_HOLD_CONTACTS)).unique()
        masked = pl.Series([mask_contacts(text) for text in candidates], dtype=pl.String)
        reviews = reviews.with_columns(pl.col(name).replace(candidates, masked))
    return reviews


def record_export(audience_store: AudienceStore, pack: Pack, trial: str | None = None) -> None:
    """Remember the last day whose reviews have been given out in a pack for this date."""
    path = _export_path(audience_store, pack.as_of)
    if trial:
        path = audience_store.trial_packs / f"{trial}-{pack.as_of}.json"
    if not path.exists() or _train_end(path) < pack.train_end:
        write_document(path, Exported(train_end=pack.train_end))


def exported_dates(audience_store: AudienceStore) -> list[dt.date]:
    return dates_in(audience_store.packs)


def reviews_given_through(source: AudienceStore) -> dt.date | None:
    """The last day of these reviews that any pack has given out, for any audience or frame."""
    paths = []
    for audience_store in _stores_sharing_reviews(source):
        paths += [_export_path(audience_store, day) for day in exported_dates(audience_store)]
    for audience_store in source.with_borrowers():
        paths += audience_store.framed_packs.glob("[!.]*.json")
        paths += audience_store.trial_packs.glob("[!.]*.json")
    return max(map(_train_end, paths), default=None)


def windows_given_away(source: AudienceStore, pack: Pack, scored: Iterable[Point]) -> list[dt.date]:
    """The as-of dates of the known test windows whose hidden reviews this pack holds, oldest first.

    A window is known if it has been exported, frozen or `scored`, for any audience that shares
    these reviews.
    """
    days = {point.as_of for point in scored if point.test_start <= pack.train_end}
    for audience_store in _stores_sharing_reviews(source):
        for day in exported_dates(audience_store):
            if _train_end(_export_path(audience_store, day)) < pack.train_end:
                days.add(day)
    audiences = {each.audience for each in source.with_borrowers()}
    for frame in frames_of(source.store):
        for audience, fixed in frame.manifest.audiences.items():
            day_before_window = fixed.as_of - dt.timedelta(fixed.test_days)
            if audience in audiences and day_before_window < pack.train_end:
                days.add(fixed.as_of)
    return sorted(days)


def _export_path(audience_store: AudienceStore, as_of: dt.date) -> Path:
    return audience_store.packs / f"{as_of}.json"


def _train_end(export_path: Path) -> dt.date:
    return read_document(export_path, Exported).train_end


def _stores_sharing_reviews(source: AudienceStore) -> list[AudienceStore]:
    """The stores of the audiences that are made from these reviews, live and on each frame."""
    live = source.with_borrowers()
    stores = list(live)
    for frame in frames_of(source.store):
        stores += [frame.store.for_audience(each.audience) for each in live]
    return stores
