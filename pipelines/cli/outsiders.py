"""What `hindcast exchange` and the Python API both do."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

from pipelines.assets.course import Preparation, prepare
from pipelines.audience.answers import Answer
from pipelines.audience.outside import Submission
from pipelines.cli.choices import newest_day, stored_audience
from pipelines.cli.framing import chosen_frame
from pipelines.cli.launcher import Launcher
from pipelines.cli.terminal import warn, working
from pipelines.config.home import Home
from pipelines.config.loading import load_settings, read_flags
from pipelines.config.settings import Outside, Overrides, Settings
from pipelines.errors import RefusalError
from pipelines.exchange.pack import reviews_given_through
from pipelines.publishing.history import history_of
from pipelines.reviews.corpus import source_of
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.evaluation import Evaluation
from pipelines.scoring.frame import Frame
from pipelines.scoring.run import Run
from pipelines.store.files import write_immutable
from pipelines.store.store import Shelf, Store


@dataclass(frozen=True)
class Desk:
    home: Home
    config: Path | None
    settings: Settings
    shelf: Shelf
    frame: Frame | None = None

    @classmethod
    def open(cls, home: Path | None, config: Path | None, audience: str | None, frame: str | None = None) -> "Desk":
        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        if frozen := chosen_frame(store, frame):
            return cls(folder, config, settings, frozen.store.shelf(frozen.audience(audience)), frozen)
        return cls(folder, config, settings, store.shelf(stored_audience(audience, store, settings)))

    @property
    def newest_day(self) -> dt.date:
        if self.frame:
            return self.frame.as_of(self.shelf.audience)
        return newest_day(self.shelf.store, self.shelf.audience, self.settings)

    def prepare(self, as_of: dt.date) -> Preparation:
        overrides = Overrides(engine="local", frame=self.frame.label if self.frame else None)
        evaluation = Evaluation.of(Store(self.home.store), self.shelf.audience, as_of, self.settings, overrides)
        with working(f"Writing the questions for {self.shelf.audience} as of {as_of}") as progress:
            return prepare(evaluation, progress)

    def score(self, name: str, answers: dict[str, Answer], as_of: dt.date, *, verbose: bool = False) -> Run:
        live = Store(self.home.store).shelf(self.shelf.audience)
        given_through = reviews_given_through(source_of(live, self.settings.scope(live.audience)))
        submission = Submission(answers=dict(sorted(answers.items())), given_reviews_through=given_through)
        stored = write_immutable(self.shelf.outside, submission.model_dump_json().encode(), ".json")
        overrides = Overrides(
            outside=read_flags(Outside, {"name": name, "answers": stored}),
            frame=self.frame.label if self.frame else None,
        )
        launcher = Launcher(self.home, self.settings, self.config, verbose=verbose)
        with launcher.working(f"Scoring {name}"):
            outcome = launcher.evaluate(self.shelf.audience, as_of, overrides)
        if isinstance(outcome, Insufficient):
            raise RefusalError(outcome.reason)
        tried = [each for each in history_of(self.shelf).experiments if (each.outside, each.as_of) == (name, as_of)]
        if len(tried) > 1:
            warn([f"{name} has had {len(tried)} sets of answers scored for {as_of}, and the best of several flatters."])
        return outcome
