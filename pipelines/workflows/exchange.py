"""What `hindcast exchange` and the Python API both do."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pipelines.cli.display.terminal import warn, working
from pipelines.cli.workspace import terminal_workspace
from pipelines.comparisons.exchange.pack import Pack, reviews_given_through, windows_given_away
from pipelines.config.home import Home
from pipelines.config.loading import load_settings, read_flags
from pipelines.config.settings import Outside, Overrides, Settings
from pipelines.errors import RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import Preparation, prepare
from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.outside import Submission
from pipelines.publishing.history import history_of
from pipelines.publishing.wording import counted
from pipelines.reviews.corpus import source_of
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.frame import Frame
from pipelines.scoring.run import Run
from pipelines.store.files import write_immutable
from pipelines.store.store import AudienceStore, Store
from pipelines.workflows.choices import chosen_frame, newest_day, stored_audience
from pipelines.workflows.launcher import Launcher
from pipelines.workflows.scoring import score_date

_DATES_NAMED = 4


@dataclass(frozen=True)
class Exchange:
    home: Home
    config: Path | None
    settings: Settings
    audience_store: AudienceStore
    frame: Frame | None = None

    @classmethod
    def open(
        cls, home: Path | None, config: Path | None, audience: str | None, frame: str | None = None
    ) -> "Exchange":
        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        if frozen := chosen_frame(store, frame):
            return cls(
                folder,
                config,
                settings,
                frozen.store.for_audience(frozen.audience(audience)),
                frozen,
            )
        return cls(
            folder, config, settings, store.for_audience(stored_audience(audience, store, settings))
        )

    @property
    def newest_day(self) -> dt.date:
        if self.frame:
            return self.frame.as_of(self.audience_store.audience)
        return newest_day(self.audience_store.store, self.audience_store.audience, self.settings)

    def prepare(self, as_of: dt.date) -> Preparation:
        overrides = Overrides(engine="local", frame=self.frame.label if self.frame else None)
        evaluation = Evaluation.of(
            Store(self.home.store), self.audience_store.audience, as_of, self.settings, overrides
        )
        with working(
            f"Writing the questions for {self.audience_store.audience} as of {as_of}"
        ) as progress:
            return prepare(evaluation, progress)

    @property
    def source(self) -> AudienceStore:
        """The live audience whose reviews these are."""
        live = Store(self.home.store).for_audience(self.audience_store.audience)
        return source_of(live, self.settings.scope(live.audience))

    def export_warnings(self, pack: Pack) -> Iterator[str]:
        """Which windows this pack gives away, and whether another pack has given away its own."""
        scored = (
            point
            for audience_store in self.source.with_borrowers()
            for point in history_of(audience_store).points
        )
        if days := windows_given_away(self.source, pack, scored):
            named = ", ".join(map(str, days[-_DATES_NAMED:]))
            if len(days) > _DATES_NAMED:
                named += f" and {counted(len(days) - _DATES_NAMED, 'earlier date')}"
            yield (
                f"This pack gives away the hidden reviews of an earlier window, as of {named}, so outside answers "
                "that are scored there from now on are not leakage-safe; export and score dates from the oldest to "
                "the newest."
            )
        given_through = reviews_given_through(self.source)
        if given_through and given_through >= pack.test_start:
            yield (
                f"A pack with reviews up to {given_through} has been exported, and gives away reviews that this one "
                "hides, so answers to this one are not leakage-safe; export a later date."
            )

    def score(
        self, name: str, answers: dict[str, Answer], as_of: dt.date, *, verbose: bool = False
    ) -> Run:
        given_through = reviews_given_through(self.source)
        submission = Submission(
            answers=dict(sorted(answers.items())), given_reviews_through=given_through
        )
        stored = write_immutable(
            self.audience_store.outside, submission.model_dump_json().encode(), ".json"
        )
        overrides = Overrides(
            outside=read_flags(Outside, {"name": name, "answers": stored}),
            frame=self.frame.label if self.frame else None,
        )
        launcher = Launcher(
            terminal_workspace(self.home, self.settings, self.config, verbose=verbose)
        )
        with launcher.working(f"Scoring {name}"):
            outcome = score_date(launcher, self.audience_store.audience, as_of, overrides)
        if isinstance(outcome, Insufficient):
            raise RefusalError(outcome.reason)
        tried = [
            each
            for each in history_of(self.audience_store).experiments
            if (each.outside, each.as_of) == (name, as_of)
        ]
        if len(tried) > 1:
            warn(
                [
                    f"{name} has had {len(tried)} sets of answers scored for {as_of}, and the best of several flatters."
                ]
            )
        return outcome
