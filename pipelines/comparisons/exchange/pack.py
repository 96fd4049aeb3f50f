"""The blind pack: training reviews and questions. Nothing in it depends on the hidden reviews but which are asked."""

import csv
import datetime as dt
import io
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from pipelines.bundled import REPORTS
from pipelines.comparisons.exchange.patterns import PatternError, matches, plain_text, portable
from pipelines.errors import InputError
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.topics import Topic, mentions
from pipelines.method.questions.family import Question, Questionnaire
from pipelines.method.text.escaping import column_without_controls, csv_cell, json_without_controls
from pipelines.method.text.masking import mask_contacts
from pipelines.reviews.readers.sheets import key
from pipelines.reviews.selection import WORDS
from pipelines.reviews.training import TrainingReviews
from pipelines.scoring.archive import dates_in
from pipelines.scoring.frame import frames_of
from pipelines.scoring.point import Point
from pipelines.store.files import Document, digest, read_document, write_atomically, write_document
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
_FILES = ("README.md", "pack.json", "reviews.jsonl", "answers.csv")


class PackedQuestion(Question):
    name: str
    """An identifier, for tools that cannot use the id as a column's name."""


class PackedTopic(Topic):
    """A topic whose `pattern` and `unless` are written for Python and JavaScript."""

    pattern: str | None  # type: ignore[assignment]
    no_pattern_reason: str | None
    exceptions: list[int]
    """The reviews, counted from 0, that are labelled the other way from what the pattern finds in their packed text."""


class Pack(Document):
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
    train_end: dt.date


def named(questionnaire: Questionnaire) -> list[PackedQuestion]:
    uses = Counter(key(question.id) for question in questionnaire.questions)
    return [
        PackedQuestion(
            **dict(each), name=key(each.id) + f"_{digest(each.id)[:6]}" * (uses[key(each.id)] > 1)
        )
        for each in questionnaire.questions
    ]


def build_pack(
    questionnaire: Questionnaire,
    codebook: Codebook,
    training: TrainingReviews,
    reviews: pl.DataFrame,
) -> Pack:
    """`reviews` are the training reviews as `pack_reviews` gives them."""
    windows = training.windows
    texts = [plain_text(text) for text in reviews.select(WORDS).to_series()]
    return Pack(
        audience=training.audience,
        as_of=windows.test_end,
        simulated=training.simulated,
        train_end=windows.train_end,
        test_start=windows.test_start,
        train_reviews=len(training),
        questions=named(questionnaire),
        themes=[_packed(topic, training, texts) for topic in codebook.themes],
        features=[_packed(topic, training, texts) for topic in codebook.features],
    )


def _packed(topic: Topic, training: TrainingReviews, texts: list[str]) -> PackedTopic:
    differs = mentions(training, topic)
    try:
        pattern, unless = portable(topic.pattern), topic.unless and portable(topic.unless)
        differs = differs != pl.Series(matches(pattern, unless, texts), dtype=pl.Boolean)
        translation = {"pattern": pattern, "unless": unless, "no_pattern_reason": None}
    except PatternError as error:
        translation = {"pattern": None, "unless": None, "no_pattern_reason": str(error)}
    return PackedTopic(**dict(topic) | translation, exceptions=differs.arg_true().to_list())


def pack_reviews(training: TrainingReviews) -> pl.DataFrame:
    """With no ids and no control characters, and contact details masked."""
    reviews = training.fetch(*_COLUMNS).with_columns(column_without_controls(pl.col(pl.String)))
    for name in ("title", "text"):
        suspects = (
            reviews[name].filter(reviews[name].str.contains(r"[@＠]|(\d\D{0,3}){7}")).unique()
        )
        masked = pl.Series([mask_contacts(text) for text in suspects], dtype=pl.String)
        reviews = reviews.with_columns(pl.col(name).replace(suspects, masked))
    return reviews


def write_pack(folder: Path, pack: Pack, reviews: pl.DataFrame) -> None:
    sheet = io.StringIO()
    rows = (
        (csv_cell(each.id), csv_cell(option), "", pack.as_of)
        for each in pack.questions
        for option in each.options
    )
    csv.writer(sheet).writerows([("question_id", "option", "share", "as_of"), *rows])
    contents = (
        (REPORTS / "pack.md").read_bytes(),
        json_without_controls(pack.model_dump_json(indent=2)).encode(),
        reviews.with_columns(pl.col("created_at").dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
        .write_ndjson()
        .encode(),
        sheet.getvalue().encode("utf-8-sig"),
    )
    for name, content in zip(_FILES, contents, strict=True):
        write_atomically(folder / name, content)


def check_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} is not an empty folder, and may hold answers; choose another with --out."
        )


def note_export(audience_store: AudienceStore, pack: Pack) -> None:
    path = audience_store.packs / f"{pack.as_of}.json"
    if not path.exists() or read_document(path, Exported).train_end < pack.train_end:
        write_document(path, Exported(train_end=pack.train_end))


def exported_dates(audience_store: AudienceStore) -> list[dt.date]:
    return dates_in(audience_store.packs)


def reviews_given_through(source: AudienceStore) -> dt.date | None:
    """Over every pack that was made from these reviews, for whichever audience and on whichever frame."""
    paths = [
        each.packs / f"{day}.json"
        for each in _sharing_reviews(source)
        for day in exported_dates(each)
    ]
    paths += [
        path for each in source.with_borrowers() for path in each.framed_packs.glob("[!.]*.json")
    ]
    return max((read_document(path, Exported).train_end for path in paths), default=None)


def windows_given_away(source: AudienceStore, pack: Pack, scored: Iterable[Point]) -> list[dt.date]:
    """The as-of dates of the known test windows whose hidden reviews this pack holds, oldest first.

    A window is known if it has been exported, frozen or `scored`, for any audience that shares these reviews.
    """
    days = {point.as_of for point in scored if point.test_start <= pack.train_end}
    for audience_store in _sharing_reviews(source):
        for day in exported_dates(audience_store):
            if (
                read_document(audience_store.packs / f"{day}.json", Exported).train_end
                < pack.train_end
            ):
                days.add(day)
    audiences = {each.audience for each in source.with_borrowers()}
    for frame in frames_of(source.store):
        for audience, fixed in frame.manifest.audiences.items():
            if (
                audience in audiences
                and fixed.as_of - dt.timedelta(fixed.test_days) < pack.train_end
            ):
                days.add(fixed.as_of)
    return sorted(days)


def _sharing_reviews(source: AudienceStore) -> list[AudienceStore]:
    """The audiences that are made from these reviews, both live and on each frame."""
    live = source.with_borrowers()
    return [
        *live,
        *(
            frame.store.for_audience(each.audience)
            for frame in frames_of(source.store)
            for each in live
        ),
    ]
