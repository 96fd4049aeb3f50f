"""What is being scored, and where its results are kept."""

import contextlib
import dataclasses
import datetime as dt
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pipelines.config.settings import Method, Overrides, Settings
from pipelines.config.surveys import SurveySettings
from pipelines.evaluation.step_records import StepRecords
from pipelines.method.llm.caller import Caller
from pipelines.reviews.corpus import Corpus, current_corpus, source_of
from pipelines.reviews.random_split import shuffled
from pipelines.reviews.windows import Windows
from pipelines.scoring.archive import load_run
from pipelines.scoring.frame import Frame, find_frame
from pipelines.scoring.run import Occasion, Run, run_id
from pipelines.store.locks import holding
from pipelines.store.store import AudienceStore, Store


@dataclass(frozen=True)
class Evaluation:
    """One audience at one as-of date under one method: a partition, or an experiment beside it."""

    store: Store
    audience: str
    as_of: dt.date
    method: Method
    experiment: bool
    occasion: Occasion = "backtest"
    surveys: tuple[SurveySettings, ...] = ()
    frame: Frame | None = None
    """With one, `store` is the frame's own."""
    connect: Callable[["Evaluation"], Caller] | None = None
    """How to reach the language model. It is called only by a step that has something to ask."""

    @classmethod
    def of(
        cls,
        store: Store,
        audience: str,
        as_of: dt.date,
        settings: Settings,
        overrides: Overrides | None = None,
    ) -> "Evaluation":
        method = settings.method(overrides, audience)
        if overrides and overrides.frame:
            frame = find_frame(store, overrides.frame)
            frame.check()
            as_of = frame.as_of(frame.audience(audience), as_of)
            return cls(
                frame.store,
                audience,
                as_of,
                frame.method(method, audience),
                experiment=True,
                frame=frame,
            )
        surveys = () if method.outside or method.split else tuple(settings.surveys_of(audience))
        return cls(
            store, audience, as_of, method, experiment=overrides is not None, surveys=surveys
        )

    @property
    def by_time(self) -> "Evaluation | None":
        """What a random split is compared with."""
        twin = dataclasses.replace(self, method=self.method.model_copy(update={"split": None}))
        return twin if self.method.split else None

    @property
    def windows(self) -> Windows:
        return Windows.ending(self.as_of, self.method)

    @property
    def audience_store(self) -> AudienceStore:
        return self.store.for_audience(self.audience)

    @property
    def step_records(self) -> StepRecords:
        folder = f"{self.as_of}-{self.method.digest}" if self.experiment else str(self.as_of)
        return StepRecords(self.audience_store.steps / folder, self.method.digest)

    @functools.cached_property
    def corpus(self) -> Corpus:
        """The reviews as they were when first asked for, so that an ingest meanwhile cannot split the steps."""
        return current_corpus(self.audience_store, self.method.scope)

    @property
    def reviews(self) -> Corpus:
        """The corpus as it is to be split."""
        return shuffled(self.corpus, self.windows) if self.method.split else self.corpus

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
        return (self.audience_store.runs / f"{self.run_id}.json").exists()

    def stored_run(self) -> Run | None:
        """The run that these reviews and this method give, if it has been computed."""
        return load_run(self.audience_store, self.run_id) if self.is_stored else None

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Other dates go on meanwhile. Another run of this one waits, as does whatever deletes the reviews' files."""
        source = source_of(self.audience_store, self.method.scope)
        if source.audience not in self.store.audiences():
            current_corpus(source)  # It says what is wrong, before any folder is made.
        if source != self.audience_store:
            self.audience_store.borrow_from(source)
        with (
            self.store.lock(f"evaluate-{source.audience}", shared=True),
            holding(self.step_records.folder / ".lock"),
        ):
            yield
