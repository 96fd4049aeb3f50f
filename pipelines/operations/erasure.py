"""Erasing a review from every place in the home where Hindcast has copied it."""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from pipelines.comparisons.frames.erasing import erase_from_frame, finish_erasure, is_half_erased
from pipelines.comparisons.frames.record import record_shelf
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import DamageError, InputError
from pipelines.method.llm.forgetting import forget_replies, words_of
from pipelines.operations.outside_copies import OutsideCopy, handed_out_copies, inbox_copies
from pipelines.publishing.exposure import has_quotes
from pipelines.publishing.site import take_down
from pipelines.reviews.corpus import count_reviews
from pipelines.reviews.ingestion import erasing
from pipelines.reviews.ingestion.known_reviews import among
from pipelines.reviews.ingestion.register import Register, read_aliases, read_register
from pipelines.reviews.ingestion.removal import exclusive_access
from pipelines.scoring.archive import load_run, write_run
from pipelines.scoring.frame import SNAPSHOT, Frame, frames_of
from pipelines.store.files import Document, write_atomically
from pipelines.store.store import AudienceStore, Store


class Erased(Document):
    audience: str
    review_id: str
    versions: int
    total: int
    also_in: list[str]
    """The other audiences that had it, and no longer do."""
    in_frames: list[str]
    """The frames that had it, and no longer do."""
    rejected_rows: int
    replies: int
    """How many of a language model's stored replies repeated it, and were deleted."""
    unreached: list[OutsideCopy]


def find_reviews(audience_store: AudienceStore, words: str) -> pl.DataFrame:
    return erasing.find(audience_store, _versions_anywhere(audience_store), words)


def erase_review(
    home: Home, settings: Settings, audience: str, review_id: str, platform: str | None
) -> Erased:
    """The audience's own copy goes last: the others are found by it, so an interrupted erasure can be run again."""
    store = Store(home.store)
    audience_store = store.for_audience(audience)
    for frame in filter(is_half_erased, frames_of(store)):
        with store.lock("frames"):
            finish_erasure(frame)
    holders = _Erasure.plan(audience_store, review_id, platform).by_audience
    if has_quotes(
        home
    ):  # They go first, since the rest waits for any run that is reading the reviews.
        write_atomically(store.takedown, b"")
        take_down(home, settings)
    with store.lock("frames"), contextlib.ExitStack() as locks:
        for name in sorted(holders):
            locks.enter_context(exclusive_access(store.for_audience(name)))
        for frame in frames_of(store):
            for each in frame.store.audience_stores():
                locks.enter_context(frame.store.lock(f"evaluate-{each.audience}"))
        erasure = _Erasure.plan(audience_store, review_id, platform)
        erasure.run()
    for name, (found, register) in erasure.by_audience.items():
        with erasure.passing_over_damage():
            own = register.model_copy(update={"erased": tuple(register.erasures_of(review_id))})
            erasure.unreached += inbox_copies(home, settings, name, own)
            snapshots = [label for label in erasure.frames if label.startswith(f"{SNAPSHOT}@")]
            for each in store.for_audience(name).with_borrowers():
                erasure.unreached += handed_out_copies(each, found, snapshots)
    return Erased(
        audience=audience,
        review_id=review_id,
        versions=erasure.versions.height,
        total=count_reviews(audience_store),
        also_in=[name for name in erasure.by_audience if name != audience],
        in_frames=erasure.frames,
        rejected_rows=erasure.rejected_rows,
        replies=erasure.replies,
        unreached=list(dict.fromkeys(erasure.unreached)),
    )


@dataclass
class _Erasure:
    audience_store: AudienceStore
    review_id: str
    versions: pl.DataFrame
    rejected: pl.DataFrame
    by_audience: dict[str, tuple[pl.DataFrame, Register]] = field(default_factory=dict)
    """Each audience that has the review: its versions there, and the register that turns it away."""
    frames: list[str] = field(default_factory=list)
    rejected_rows: int = 0
    replies: int = 0
    unreached: list[OutsideCopy] = field(default_factory=list)

    @classmethod
    def plan(
        cls, audience_store: AudienceStore, review_id: str, platform: str | None
    ) -> "_Erasure":
        """Find the review in its audience and in any other. Nothing is written."""
        versions = erasing.versions_of(
            audience_store, _versions_anywhere(audience_store), review_id, platform
        )
        rejected = erasing.rejected_rows(audience_store).filter(handle=review_id)
        if (
            versions.is_empty()
            and rejected.is_empty()
            and not read_register(audience_store).erasures_of(review_id)
        ):
            raise InputError(
                f"{audience_store.audience} has no review {review_id}; `hindcast erase --find WORDS` looks for its id."
            )
        erasure = cls(audience_store, review_id, versions, rejected)
        for other in audience_store.store.audience_stores():
            if other != audience_store:
                with erasure.passing_over_damage():
                    copies = erasing.copies_among(
                        erasing.scan_versions(erasing.batch_paths(other)), versions
                    )
                    if copies.height:
                        erasure._add_audience(other, copies)
        erasure._add_audience(audience_store, versions)
        return erasure

    def run(self) -> None:
        store = self.audience_store.store
        every_version = pl.concat(found for found, _ in self.by_audience.values())

        self._erase_rejects(every_version)
        self._erase_replies(every_version)
        for frame in frames_of(store):
            with self.passing_over_damage():
                self._erase_from(frame, every_version)
        shutil.rmtree(
            store.frames / ".draft", ignore_errors=True
        )  # A killed freeze may have left one.
        for name, (found, register) in self.by_audience.items():
            with store.removing_from_site():
                for each in store.for_audience(name).with_borrowers():
                    self._forget_typical(each, found)
                erasing.erase_versions(store.for_audience(name), register, found)

    @contextlib.contextmanager
    def passing_over_damage(self) -> Iterator[None]:
        """Damage elsewhere must not keep the review in the places that can be reached."""
        try:
            yield
        except DamageError as damage:
            self.unreached.append(OutsideCopy(kind="damaged part", where=str(damage)))

    @property
    def _readers(self) -> set[str]:
        """The audiences that have the review, and those that take their reviews."""
        store = self.audience_store.store
        return {
            each.audience
            for name in self.by_audience
            for each in store.for_audience(name).with_borrowers()
        }

    def _add_audience(self, audience_store: AudienceStore, versions: pl.DataFrame) -> None:
        register = erasing.with_tombstone(audience_store, self.review_id, versions, self.rejected)
        self.by_audience[audience_store.audience] = versions, register

    def _erase_rejects(self, versions: pl.DataFrame) -> None:
        """Another audience may use the same id for another review, so there only the text tells."""
        aliases = read_aliases(self.audience_store, read_register(self.audience_store)).filter(
            among("review", self.versions)
        )
        ids = {
            self.review_id,
            *self.versions["review_id"].drop_nulls(),
            *aliases["review_id"].drop_nulls(),
        }
        texts = pl.concat(each.select("title", "text") for each in (versions, self.rejected))
        for audience_store in self.audience_store.store.audience_stores():
            self.rejected_rows += erasing.erase_rejects(
                audience_store, ids if audience_store == self.audience_store else set(), texts
            )

    def _erase_replies(self, versions: pl.DataFrame) -> None:
        store = self.audience_store.store
        stores = [store, *(frame.store for frame in frames_of(store))]
        folders = [
            folder
            for each in stores
            for name in self._readers
            if (folder := each.for_audience(name).replies).exists()
        ]
        if folders and versions.height:
            texts = versions.select(erasing.SAID).to_series().to_list()
            rare_words = _words_of_no_other_review(self.audience_store, versions, texts)
            self.replies = sum(forget_replies(folder, texts, rare_words) for folder in folders)

    def _erase_from(self, frame: Frame, versions: pl.DataFrame) -> None:
        found = {}
        for audience_store in frame.store.audience_stores():
            stored = erasing.scan_versions(erasing.batch_paths(audience_store))
            by_key = stored.filter(
                among("review", versions) & (audience_store.audience in self._readers)
            ).collect()
            if (copies := pl.concat([by_key, erasing.copies_among(stored, versions)])).height:
                found[audience_store.audience] = copies
        if not found:
            return
        for name, copies in found.items():
            self._forget_typical(frame.store.for_audience(name), copies)
            self._forget_typical(record_shelf(frame, name), copies)
        erase_from_frame(frame, found)
        self.frames.append(frame.label)

    def _forget_typical(self, audience_store: AudienceStore, versions: pl.DataFrame) -> None:
        """The one change ever made to a stored run. It holds no review's text, but may refer to one by its id."""
        keys = set(versions["version"].cast(pl.String))
        for path in audience_store.runs.glob("*.json") if keys else ():
            content = path.read_bytes()
            if any(key.encode() in content for key in keys):
                with self.passing_over_damage():
                    run = load_run(audience_store, path.stem)
                    personas = [
                        persona.model_copy(
                            update={
                                "typical_reviews": [
                                    r for r in persona.typical_reviews if r.version not in keys
                                ]
                            }
                        )
                        for persona in run.personas
                    ]
                    write_run(audience_store, run.model_copy(update={"personas": personas}))


def _versions_anywhere(audience_store: AudienceStore) -> pl.LazyFrame:
    """The audience's versions: loaded, undone, and in the frames that can be read."""
    paths = erasing.batch_paths(audience_store)
    for frame in frames_of(audience_store.store):
        for each in audience_store.with_borrowers():
            with contextlib.suppress(DamageError):
                paths += erasing.batch_paths(frame.store.for_audience(each.audience))
    return erasing.scan_versions(paths)


def _words_of_no_other_review(
    audience_store: AudienceStore, versions: pl.DataFrame, texts: list[str]
) -> set[str]:
    """A name is such a word, and a reply may repeat it with nothing else of the review."""
    words = sorted({word for text in texts for word in words_of(text) if len(word.encode()) > 3})
    others = _versions_anywhere(audience_store).filter(~among("review", versions))
    used = (
        erasing.SAID.str.normalize("NFKC")
        .str.to_lowercase()
        .str.extract_many(words, overlapping=True)
    )
    return (
        set(words) - set(others.select(used.explode().unique()).collect().to_series())
        if words
        else set()
    )
