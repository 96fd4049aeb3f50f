"""A choice among topics: each review that bears on it votes for the options that it brings up."""

import itertools
from collections.abc import Sequence

import numpy as np
import polars as pl

from pipelines.method.answerers.open_questions import word_lists
from pipelines.method.answerers.open_questions.reading import Choice, UnanswerableError
from pipelines.method.answerers.open_questions.scales import is_no_answer
from pipelines.method.answerers.open_questions.search import Flags, Match, ReviewSearch
from pipelines.method.answerers.open_questions.votes import OpenEvidence, on_platform
from pipelines.method.answerers.open_questions.word_kinds import is_general, words_of
from pipelines.method.answerers.segments import general_themes
from pipelines.method.labels.builtin import FEATURE_REQUESTS
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.topics import mentions
from pipelines.method.text.words import stem

_MOST_THEMES = 8
_MOST_UNUSED = 2
_SAME_REVIEWS = 0.9
_REVIEWERS = {
    "dissatisfied": "reviews under the middle rating",
    "satisfied": "reviews over the middle rating",
    "requesting": "reviews that ask for something",
    "all": "reviews",
}


def count_choice(choice: Choice, options: Sequence[str], search: ReviewSearch) -> OpenEvidence:
    """A review that brings up several options shares its vote among them."""
    pool, subject = _pool(choice, search)
    matches = [
        None if is_no_answer(option) else search.find(option, sorted(set(options) - {option}))
        for option in options
    ]
    _require_distinct([option for option in options if not is_no_answer(option)], search)
    found = np.column_stack([pool & (match.found if match else False) for match in matches])
    for broad, narrow in itertools.permutations(range(len(options)), 2):
        if set() < _topic_words(options[broad]) < _topic_words(options[narrow]):
            found[:, broad] &= ~found[:, narrow]  # "Sleep" is what "sleep stories" leaves.
    positions = np.flatnonzero(found.any(axis=1))
    votes = found[positions] / found[positions].sum(axis=1, keepdims=True)
    reading = (
        f"Of {pool.sum():,} {_describe_pool(choice, subject)}, {len(positions):,} bring up an "
        "option. One that brings up several shares its vote."
    )
    if choice.unused:
        reading += f" No use was made of “{' '.join(choice.unused)}”."
    return OpenEvidence(positions, votes, reading, "pairwise", subject, tuple(matches))


def commonest_themes(choice: Choice, codebook: Codebook, search: ReviewSearch) -> list[str]:
    """The themes that the question's reviews bring up most, to stand in for its options."""
    pool, subject = _pool(choice, search)
    general = general_themes(search.training, codebook.themes)
    counts = {}
    for theme in codebook.themes:
        found = mentions(search.training, theme).to_numpy()
        is_the_subject = subject is not None and (
            _covers(found, subject.found)
            or pl.select(theme.found_in(pl.lit(choice.subject))).item()
        )
        if theme.name not in general and not is_the_subject and (found & pool).any():
            counts[theme.label.strip("“”")] = (found & pool).sum()
    return sorted(counts, key=lambda label: (-counts[label], label))[:_MOST_THEMES]


def _pool(choice: Choice, search: ReviewSearch) -> tuple[Flags, Match | None]:
    """Which reviews bear on the question, and what its subject found."""
    if len(choice.unused) > _MOST_UNUSED:
        raise UnanswerableError(f"No way was found to count “{' '.join(choice.unused)}”.")
    training = search.training
    ratings = training.facts["rating"].to_numpy()
    middle = (training.scale[0] + training.scale[-1]) / 2
    pool = on_platform(training, choice.platform) & (search.texts != "").to_numpy()
    if choice.stars is not None:
        pool &= np.isin(ratings, choice.stars)
    elif choice.reviewers == "requesting":
        pool &= mentions(training, FEATURE_REQUESTS).to_numpy()
    elif choice.reviewers != "all":
        pool &= ratings > middle if choice.reviewers == "satisfied" else ratings < middle
    if choice.excluded:
        pool &= ~search.find(choice.excluded).found
    subject = search.find(choice.subject) if choice.subject else None
    return (pool & subject.found if subject else pool), subject


def _describe_pool(choice: Choice, subject: Match | None) -> str:
    words = _REVIEWERS[choice.reviewers]
    if choice.stars is not None:
        words = f"reviews rated {' or '.join(map(str, choice.stars))}"
    if choice.platform:
        words = f"{choice.platform} {words}"
    if subject:
        words += f" that mention {subject.description}"
    return f"{words}, without those on “{choice.excluded}”" if choice.excluded else words


def _require_distinct(options: Sequence[str], search: ReviewSearch) -> None:
    """Refuse options that a count of mentions cannot tell apart."""
    found = {option: search.find(option).found for option in options}
    for first, second in itertools.combinations(sorted(options), 2):
        ours, theirs = _topic_words(first), _topic_words(second)
        if ours & theirs:
            # "High fees" and "no fees abroad" differ in a direction, which a mention does not have.
            vaguer = min(first, second, key=lambda option: len(_topic_words(option)))
            is_nested = ours <= theirs or theirs <= ours
            is_same = ours == theirs or (is_nested and _has_direction(vaguer))
        else:
            is_same = bool(found[first].any()) and np.array_equal(found[first], found[second])
        if is_same:
            raise UnanswerableError(
                f"“{first}” and “{second}” find the same reviews, so they cannot be told apart."
            )


def _topic_words(option: str) -> set[str]:
    named = {stem(word) for word in words_of(option) if not is_general(word)}
    return named - word_lists.DIRECTIONS - word_lists.APPROVAL - word_lists.DISAPPROVAL


def _has_direction(option: str) -> bool:
    return not word_lists.DIRECTIONS.isdisjoint(map(stem, words_of(option)))


def _covers(outer: Flags, inner: Flags) -> bool:
    return bool(inner.any() and outer[inner].mean() >= _SAME_REVIEWS)
