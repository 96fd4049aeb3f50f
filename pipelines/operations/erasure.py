"""Finding every copy of a review in the home, and deleting each kind of copy.

`workflows/erase.py` holds the locks, and decides the order in which these deletions are made.
"""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from pipelines.comparisons.frames.erasing import erase_from_frame
from pipelines.comparisons.frames.record import record_store
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import DamageError, InputError
from pipelines.method.llm.forgetting import forget_replies, words_of
from pipelines.operations.outside_copies import (
    OutsideCopy,
    exported_copies,
    inbox_copies,
    sealed_copies,
)
from pipelines.reviews.corpus import count_reviews
from pipelines.reviews.ingestion import erasing
from pipelines.reviews.ingestion.known_reviews import among
from pipelines.reviews.ingestion.register import Register, read_aliases, read_register
from pipelines.scoring.archive import load_run, run_content, stored_run_ids, write_run
from pipelines.scoring.frame import SNAPSHOT, Frame, frames_of
from pipelines.scoring.run import Run
from pipelines.store.files import Document
from pipelines.store.store import AudienceStore, Store

_MIN_RARE_WORD_BYTES = 4


class ErasureResult(Document):
    audience: str
    review_id: str
    versions: int
    """How many versions of the review were deleted."""
    total: int
    """How many reviews the audience has left."""
    also_in: list[str]
    """The other audiences that the review was erased from."""
    in_frames: list[str]
    """The frames that the review was erased from."""
    rejected_rows: int
    replies: int
    """How many of a language model's stored replies repeated the review, and were deleted."""
    unreached: list[OutsideCopy]


class _AudienceCopy(NamedTuple):
    """The review as one audience holds it."""

    versions: pl.DataFrame
    register: Register
    """The audience's register with a tombstone added, which keeps the review out of any ingest."""


def find_reviews(audience_store: AudienceStore, words: str) -> pl.DataFrame:
    """The reviews and rejected rows that contain these words, with the ids that erase them."""
    return erasing.find(audience_store, _all_versions(audience_store), words)


@dataclass
class ReviewEraser:
    """The copies of one review in a home, and a tally of those that have been deleted."""

    audience_store: AudienceStore
    review_id: str
    versions: pl.DataFrame
    """The review's versions in the audience that the user named."""
    rejected: pl.DataFrame
    """The audience's rejected rows that have the review's id."""
    copies: dict[str, _AudienceCopy] = field(default_factory=dict)
    """The copy in each audience that has one. The audience that the user named comes last."""
    erased_frames: list[str] = field(default_factory=list)
    erased_rejected_rows: int = 0
    erased_replies: int = 0
    unreached: list[OutsideCopy] = field(default_factory=list)

    @classmethod
    def locate(
        cls, audience_store: AudienceStore, review_id: str, platform: str | None
    ) -> "ReviewEraser":
        """Find the review in its audience and in any other. Nothing is written."""
        stored = _all_versions(audience_store)
        versions = erasing.versions_of(audience_store, stored, review_id, platform)
        rejected = erasing.rejected_rows(audience_store).filter(handle=review_id)
        was_erased_before = bool(read_register(audience_store).erasures_of(review_id))
        if versions.is_empty() and rejected.is_empty() and not was_erased_before:
            raise InputError(
                f"{audience_store.audience} has no review {review_id}; "
                "`hindcast erase --find WORDS` looks for its id."
            )
        eraser = cls(audience_store, review_id, versions, rejected)
        for other in audience_store.store.audience_stores():
            if other == audience_store:
                continue
            with eraser._skipping_damage():
                other_versions = erasing.scan_versions(erasing.batch_paths(other))
                copies = erasing.copies_among(other_versions, versions)
                if copies.height:
                    eraser._add_copy(other, copies)
        eraser._add_copy(audience_store, versions)
        return eraser

    def erase_rejected_rows(self) -> None:
        """Delete the rows that were rejected on ingest and have the review's id or text."""
        all_aliases = read_aliases(self.audience_store, read_register(self.audience_store))
        aliases = all_aliases.filter(among("review", self.versions))
        own_ids = {
            self.review_id,
            *self.versions["review_id"].drop_nulls(),
            *aliases["review_id"].drop_nulls(),
        }
        tables = (self._versions_in_any_audience, self.rejected)
        texts = pl.concat(table.select("title", "text") for table in tables)
        for audience_store in self._store.audience_stores():
            # Another audience may use the same id for another review, so only the text counts.
            ids = own_ids if audience_store == self.audience_store else set()
            self.erased_rejected_rows += erasing.erase_rejects(audience_store, ids, texts)

    def erase_model_replies(self) -> None:
        """Delete the stored replies of a language model that repeat the review."""
        stores = [self._store, *(frame.store for frame in frames_of(self._store))]
        audiences = self._audiences_using_review()
        candidates = [store.for_audience(name).replies for store in stores for name in audiences]
        folders = [folder for folder in candidates if folder.exists()]
        versions = self._versions_in_any_audience
        if not folders or versions.is_empty():
            return
        texts = versions.select(erasing.TITLE_AND_TEXT).to_series().to_list()
        rare_words = _words_in_no_other_review(self.audience_store, versions, texts)
        self.erased_replies = sum(forget_replies(folder, texts, rare_words) for folder in folders)

    def erase_from_frames(self) -> None:
        for frame in frames_of(self._store):
            with self._skipping_damage():
                self._erase_from_frame(frame)
        # A freeze that was killed may have left a draft, with reviews in it.
        shutil.rmtree(self._store.frames / ".draft", ignore_errors=True)

    def erase_from_audiences(self) -> None:
        """Delete the review's versions and the runs' references to them, and leave a tombstone."""
        for name, copy in self.copies.items():
            audience_store = self._store.for_audience(name)
            with self._store.removing_from_site():
                for reader in audience_store.with_borrowers():
                    self._erase_from_runs(reader, copy.versions)
                erasing.erase_versions(audience_store, copy.register, copy.versions)

    def find_outside_copies(self, home: Home, settings: Settings) -> None:
        """Add the inbox files, exports and sealed entries that hold the review to `unreached`."""
        snapshots = [label for label in self.erased_frames if label.startswith(f"{SNAPSHOT}@")]
        for name, copy in self.copies.items():
            with self._skipping_damage():
                tombstones = tuple(copy.register.erasures_of(self.review_id))
                only_this_erasure = copy.register.model_copy(update={"erased": tombstones})
                self.unreached += inbox_copies(home, settings, name, only_this_erasure)
                for reader in self._store.for_audience(name).with_borrowers():
                    self.unreached += exported_copies(reader, copy.versions, snapshots)
        self.unreached += sealed_copies(self._store, self._versions_in_any_audience)

    def result(self) -> ErasureResult:
        audience = self.audience_store.audience
        return ErasureResult(
            audience=audience,
            review_id=self.review_id,
            versions=self.versions.height,
            total=count_reviews(self.audience_store),
            also_in=[name for name in self.copies if name != audience],
            in_frames=self.erased_frames,
            rejected_rows=self.erased_rejected_rows,
            replies=self.erased_replies,
            unreached=list(dict.fromkeys(self.unreached)),
        )

    @property
    def _store(self) -> Store:
        return self.audience_store.store

    @property
    def _versions_in_any_audience(self) -> pl.DataFrame:
        return pl.concat(copy.versions for copy in self.copies.values())

    @contextlib.contextmanager
    def _skipping_damage(self) -> Iterator[None]:
        """Note a damaged file and go on, so that the copies which can be reached are deleted."""
        try:
            yield
        except DamageError as damage:
            self.unreached.append(OutsideCopy(kind="damaged part", where=str(damage)))

    def _audiences_using_review(self) -> set[str]:
        """The audiences that have the review, and the audiences that take their reviews."""
        names: set[str] = set()
        for name in self.copies:
            readers = self._store.for_audience(name).with_borrowers()
            names.update(reader.audience for reader in readers)
        return names

    def _add_copy(self, audience_store: AudienceStore, versions: pl.DataFrame) -> None:
        register = erasing.with_tombstone(audience_store, self.review_id, versions, self.rejected)
        self.copies[audience_store.audience] = _AudienceCopy(versions, register)

    def _erase_from_frame(self, frame: Frame) -> None:
        copies_by_audience = self._copies_in_frame(frame)
        if not copies_by_audience:
            return
        for name, copies in copies_by_audience.items():
            self._erase_from_runs(frame.store.for_audience(name), copies)
            self._erase_from_runs(record_store(frame, name), copies)
        erase_from_frame(frame, copies_by_audience)
        self.erased_frames.append(frame.label)

    def _copies_in_frame(self, frame: Frame) -> dict[str, pl.DataFrame]:
        versions = self._versions_in_any_audience
        audiences = self._audiences_using_review()
        copies_by_audience = {}
        for audience_store in frame.store.audience_stores():
            stored = erasing.scan_versions(erasing.batch_paths(audience_store))
            copies = erasing.copies_among(stored, versions)
            if audience_store.audience in audiences:
                # In any other audience, the same key could belong to a different review.
                with_same_key = stored.filter(among("review", versions)).collect()
                copies = pl.concat([with_same_key, copies])
            if copies.height:
                copies_by_audience[audience_store.audience] = copies
        return copies_by_audience

    def _erase_from_runs(self, audience_store: AudienceStore, versions: pl.DataFrame) -> None:
        """Remove the review from the typical reviews of each stored run's personas.

        This is the only change ever made to a stored run, which holds ids but no review's text.
        """
        version_keys = set(versions["version"].cast(pl.String))
        if not version_keys:
            return
        for run_id in sorted(stored_run_ids(audience_store)):
            content = run_content(audience_store, run_id)
            if any(key.encode() in content for key in version_keys):
                with self._skipping_damage():
                    run = load_run(audience_store, run_id)
                    write_run(audience_store, _without_typical_reviews(run, version_keys))


def _without_typical_reviews(run: Run, version_keys: set[str]) -> Run:
    personas = []
    for persona in run.personas:
        others = [each for each in persona.typical_reviews if each.version not in version_keys]
        personas.append(persona.model_copy(update={"typical_reviews": others}))
    return run.model_copy(update={"personas": personas})


def _all_versions(audience_store: AudienceStore) -> pl.LazyFrame:
    """The audience's versions of reviews: loaded, undone, and in any frame that can be read."""
    paths = erasing.batch_paths(audience_store)
    for frame in frames_of(audience_store.store):
        for reader in audience_store.with_borrowers():
            with contextlib.suppress(DamageError):
                paths += erasing.batch_paths(frame.store.for_audience(reader.audience))
    return erasing.scan_versions(paths)


def _words_in_no_other_review(
    audience_store: AudienceStore, versions: pl.DataFrame, texts: list[str]
) -> set[str]:
    """The words that only this review uses, such as a name, which a reply may repeat alone."""
    all_words = {word for text in texts for word in words_of(text)}
    words = sorted(word for word in all_words if len(word.encode()) >= _MIN_RARE_WORD_BYTES)
    if not words:
        return set()
    other_reviews = _all_versions(audience_store).filter(~among("review", versions))
    normalised_text = erasing.TITLE_AND_TEXT.str.normalize("NFKC").str.to_lowercase()
    matches = normalised_text.str.extract_many(words, overlapping=True)
    used_by_others = other_reviews.select(matches.explode().unique()).collect().to_series()
    return set(words) - set(used_by_others)
