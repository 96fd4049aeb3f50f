"""Reading an audience's themes as their reviews show them, and previewing an edit to them."""

import datetime as dt
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from pipelines.config.loading import read_flags
from pipelines.config.settings import TopicSettings
from pipelines.errors import InputError
from pipelines.method.labels.shifts import Shift, shift
from pipelines.method.labels.topics import Topic, mentions
from pipelines.method.text.masking import excerpt
from pipelines.reviews.corpus import QUOTED
from pipelines.reviews.selection import WORDS
from pipelines.store.files import Document
from pipelines.workflows.labelling import Labelling

_SAMPLE = 2_000
_WORDS_SHOWN = 8
_QUOTES_SHOWN = 3
_QUOTE_LENGTHS = (40, 200)


class Quote(Document):
    day: dt.date
    rating: int
    text: str


class ThemeSummary(Document):
    name: str
    source: str
    pattern: str
    reviews: int
    share: float | None
    """Of the reviews with text. Null if there are none."""
    mean_rating: float | None
    trend: Shift | None
    """Its share in the test window, against the window before."""
    words: dict[str, int]
    """The commonest matches in its newest 2,000 reviews, with how many of those have each."""
    quotes: list[Quote]


class ThemeListing(Document):
    audience: str
    as_of: dt.date
    reviews: int
    themes: list[ThemeSummary]
    """The commonest first. In a preview, only those that the edit adds or changes."""
    removed: list[str] = []  # noqa: RUF012
    settings: str | None = None
    """In a preview, the lines of `hindcast.toml` that make the edit."""


@dataclass(frozen=True)
class ThemeEdit:
    rename: Mapping[str, str] = field(default_factory=dict)
    drop: Sequence[str] = ()
    add: Mapping[str, list[str]] = field(default_factory=dict)


def list_themes(labelling: Labelling) -> ThemeListing:
    return _listing(labelling, labelling.codebook().themes)


def preview_edit(labelling: Labelling, edit: ThemeEdit) -> ThemeListing:
    """What an edit would change. Nothing is saved."""
    method = labelling.evaluation.method
    before = labelling.codebook().themes
    names = [theme.name for theme in before]
    for name in (*edit.rename, *edit.drop):
        if name not in (*names, *edit.add):
            raise InputError(f"There is no theme {name!r}; give one of {', '.join(names)}.")
    settings = _edited(method.themes, edit)
    after = labelling.codebook(method.model_copy(update={"themes": settings})).themes
    listing = _listing(labelling, [theme for theme in after if theme not in before])
    removed = sorted(set(names) - {theme.name for theme in after})
    lines = _toml(labelling.evaluation.audience, method.themes, settings)
    return listing.model_copy(update={"removed": removed, "settings": lines})


def _edited(settings: TopicSettings, edit: ThemeEdit) -> TopicSettings:
    """The settings with the edit, whose names are those shown, after any earlier renaming."""

    def sources(name: str) -> list[str]:
        return [name, *(old for old, new in settings.rename.items() if new == name)]

    dropped = {source for name in edit.drop for source in sources(name)}
    renamed = {old: new for name, new in edit.rename.items() for old in sources(name)}
    replaced = {*dropped, *edit.add}
    changes = {
        "exclude": sorted({*settings.exclude, *dropped}),
        "rename": {
            old: new for old, new in (settings.rename | renamed).items() if old not in dropped
        },
        "words": {name: each for name, each in settings.words.items() if name not in dropped}
        | dict(edit.add),
        "patterns": {
            name: each for name, each in settings.patterns.items() if name not in replaced
        },
    }
    try:
        return read_flags(TopicSettings, settings.model_dump() | changes)
    except InputError as error:
        raise InputError(str(error).replace("--words", "--add", 1)) from None


def _toml(audience: str, before: TopicSettings, after: TopicSettings) -> str:
    def value(item: object) -> str:
        if isinstance(item, dict):
            return "{ " + ", ".join(f"{value(k)} = {value(v)}" for k, v in item.items()) + " }"
        return json.dumps(item, ensure_ascii=False)

    changed = [f"{key} = {value(new)}" for key, new in after if new != getattr(before, key)]
    return "\n".join([f"[audiences.{audience}.themes]", *changed])


def _listing(labelling: Labelling, themes: Sequence[Topic]) -> ThemeListing:
    summaries = [_summarise(labelling, theme, len(themes)) for theme in themes]
    return ThemeListing(
        audience=labelling.evaluation.audience,
        as_of=labelling.evaluation.as_of,
        reviews=len(labelling.reviews),
        themes=sorted(summaries, key=lambda each: (-each.reviews, each.name)),
    )


def _summarise(labelling: Labelling, theme: Topic, theme_count: int) -> ThemeSummary:
    reviews, windows = labelling.reviews, labelling.evaluation.windows
    mentioned = mentions(reviews, theme)
    among_texts = mentioned.set(~reviews.facts["has_text"], None)
    newest = reviews.take(mentioned.arg_true().tail(_SAMPLE))
    texts = newest.fetch("title", "text").hstack(newest.facts.select("day", "rating"))
    days = reviews.facts["day"]
    return ThemeSummary(
        **theme.model_dump(include={"name", "source", "pattern"}),
        reviews=int(mentioned.sum()),
        share=among_texts.to_frame().mean().item(),
        mean_rating=reviews.facts.filter(mentioned).select(pl.mean("rating")).item(),
        trend=shift(among_texts, days, windows.test_end, windows.test_days, theme_count),
        words=_matched_words(texts, theme),
        quotes=_quotes(texts.filter(theme.found_in(WORDS))),
    )


def _matched_words(texts: pl.DataFrame, theme: Topic) -> dict[str, int]:
    """A pattern may match the start of a word, so each match is taken on to the word's end."""
    to_word_end = rf"(?i)(?:{theme.pattern})[\p{{Latin}}\p{{Cyrillic}}]*"
    matches = WORDS.str.to_lowercase().str.extract_all(to_word_end).list.unique()
    words = texts.select(word=matches).explode("word").drop_nulls()
    counts = words.group_by("word").len().sort("len", "word", descending=[True, False])
    return {excerpt(word, 40): count for word, count in counts.head(_WORDS_SHOWN).iter_rows()}


def _quotes(texts: pl.DataFrame) -> list[Quote]:
    """The newest that are short enough to show whole, or else just the newest."""
    quoted = (
        texts.select("day", "rating", text=QUOTED).unique("text", maintain_order=True).reverse()
    )
    is_short = pl.col("text").str.len_chars().is_between(*_QUOTE_LENGTHS)
    chosen = quoted.sort(~is_short, maintain_order=True).head(_QUOTES_SHOWN)
    return [
        Quote(day=day, rating=rating, text=excerpt(text, _QUOTE_LENGTHS[1]))
        for day, rating, text in chosen.iter_rows()
    ]
