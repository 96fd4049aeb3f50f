"""What is being scored, and where its results are kept."""

import contextlib
import dataclasses
import datetime as dt
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.config.settings import Method, Overrides, Settings
from pipelines.config.surveys import SurveySettings
from pipelines.evaluation.step_records import StepRecords
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.topics import Topic
from pipelines.method.llm.caller import Caller
from pipelines.method.questions.family import Questionnaire
from pipelines.reviews.corpus import Corpus, current_corpus, source_of
from pipelines.reviews.random_split import shuffle_dates
from pipelines.reviews.windows import Windows
from pipelines.scoring.archive import load_run
from pipelines.scoring.frame import Frame, find_frame
from pipelines.scoring.run import Occasion, Run, run_id
from pipelines.store.locks import holding
from pipelines.store.store import AudienceStore, Store


@dataclass(frozen=True)
class FixedQuestions:
    """The questions that a trial chose at its opening, with the codebook that counts answers."""

    codebook: Codebook
    questionnaire: Questionnaire
    withheld: Sequence[Topic] = ()
    """The themes whose reviews are on neither side."""


@dataclass(frozen=True)
class Evaluation:
    """One audience at one as-of date under one method."""

    store: Store
    audience: str
    as_of: dt.date
    method: Method
    experiment: bool
    """False for a partition. An experiment never changes a date's current run."""
    occasion: Occasion = "backtest"
    surveys: tuple[SurveySettings, ...] = ()
    frame: Frame | None = None
    """The frozen frame that is scored, if any. `store` is then the frame's own store."""
    fixed: FixedQuestions | None = None
    asks_unseen: bool = False
    """Whether the steps for new questions are computed. Otherwise they are passed over."""
    connect: Callable[["Evaluation"], Caller] | None = None
    """Connects to the language model. Only a step that has something to ask calls this."""

    @classmethod
    def of(
        cls,
        store: Store,
        audience: str,
        as_of: dt.date,
        settings: Settings,
        overrides: Overrides | None = None,
    ) -> "Evaluation":
        """The evaluation under the configured method or, with overrides, an experiment."""
        method = settings.method(overrides, audience)
        if overrides and overrides.frame:
            frame = find_frame(store, overrides.frame)
            frame.check()
            as_of = frame.as_of(frame.audience(audience), as_of)
            method = frame.method(method, audience)
            return cls(frame.store, audience, as_of, method, experiment=True, frame=frame)
        surveys = () if method.outside or method.split else tuple(settings.surveys_of(audience))
        return cls(
            store, audience, as_of, method, experiment=overrides is not None, surveys=surveys
        )

    def at(self, as_of: dt.date) -> "Evaluation":
        """The same audience and method at another date."""
        return dataclasses.replace(self, as_of=as_of)

    @property
    def by_time(self) -> "Evaluation | None":
        """For a random split, the same evaluation split by time. Otherwise None."""
        if not self.method.split:
            return None
        return dataclasses.replace(self, method=self.method.model_copy(update={"split": None}))

    @property
    def windows(self) -> Windows:
        return Windows.ending(self.as_of, self.method)

    @property
    def audience_store(self) -> AudienceStore:
        return self.store.for_audience(self.audience)

    @property
    def step_records(self) -> StepRecords:
        return StepRecords(self.audience_store.steps / self._folder_name, self.method.digest)

    @property
    def validations(self) -> Path:
        """The folder for the results of this evaluation's checks."""
        return self.audience_store.validations / self._folder_name

    @property
    def _folder_name(self) -> str:
        return f"{self.as_of}-{self.method.digest}" if self.experiment else str(self.as_of)

    @functools.cached_property
    def corpus(self) -> Corpus:
        """The stored reviews. They are read once, so an ingest cannot change them between steps."""
        return current_corpus(self.audience_store, self.method.scope)

    @property
    def reviews(self) -> Corpus:
        """The corpus to split by time. For a random split, its dates are shuffled first."""
        return shuffle_dates(self.corpus, self.windows) if self.method.split else self.corpus

    @functools.cached_property
    def reviews_digest(self) -> str:
        return self.corpus.digest_until(self.as_of)

    @property
    def run_id(self) -> str:
        return run_id(
            self.audience,
            self.as_of,
            self.reviews_digest,
            self.method.digest,
            experiment=self.experiment,
        )

    def caller(self) -> Caller:
        if self.connect is None:
            raise TypeError("This evaluation was not given a language model.")
        return self.connect(self)

    @property
    def is_stored(self) -> bool:
        return self.audience_store.run_file(self.run_id).exists()

    def stored_run(self) -> Run | None:
        """The run that these reviews and this method give, if it has been computed."""
        return load_run(self.audience_store, self.run_id) if self.is_stored else None

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold off other runs of this date, and whatever deletes reviews. Other dates can run."""
        with self.keeping_reviews(), holding(self.step_records.folder / ".lock"):
            yield

    @contextlib.contextmanager
    def keeping_reviews(self) -> Iterator[None]:
        """Hold off whatever deletes the audience's reviews."""
        source = source_of(self.audience_store, self.method.scope)
        if source.audience not in self.store.audiences():
            current_corpus(source)  # Raises the error for no reviews, before a folder is made.
        if source != self.audience_store:
            self.audience_store.borrow_from(source)
        with self.store.lock(f"evaluate-{source.audience}", shared=True):
            yield
