"""Scoring somebody else's audience: give it the questions blind, and score what it answers."""

import contextlib
import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import polars as pl

from pipelines.comparisons.exchange import pack as packs
from pipelines.comparisons.exchange.answer_file import AnswerFile, ParsedAnswers
from pipelines.comparisons.exchange.pack import Pack
from pipelines.comparisons.exchange.pack_files import require_empty_folder, write_pack
from pipelines.comparisons.exchange.tally import distribution
from pipelines.config.loading import read_flags
from pipelines.config.settings import Outside, Overrides
from pipelines.errors import InputError, RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import Preparation, prepare
from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.outside import Submission
from pipelines.method.questions.family import Question, Questionnaire
from pipelines.publishing.history import history_of
from pipelines.publishing.wording import counted
from pipelines.reviews.corpus import source_of
from pipelines.reviews.training import TrainingReviews
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.frame import Frame
from pipelines.scoring.run import Run
from pipelines.store.files import write_immutable
from pipelines.store.handouts import record_handout
from pipelines.store.store import AudienceStore
from pipelines.workflows.choices import chosen_frame, newest_day, stored_audience
from pipelines.workflows.ingest import start_launcher
from pipelines.workflows.workspace import Workspace

# How many a warning lists before it only counts the rest.
_DATES_LISTED = 4
_UNKNOWN_QUESTIONS_LISTED = 3


class Answerer(Protocol):
    """An audience that is written in Python."""

    def answer(self, question: Question, reviews: pl.DataFrame, /) -> Sequence[float] | None:
        """A share for each of the question's options, from the training reviews. None abstains."""


@dataclass(frozen=True)
class Exchange:
    """The reviews that an outside audience is tested on: one audience's, live or in a frame."""

    workspace: Workspace
    audience: str
    frame: Frame | None = None

    @classmethod
    def open(cls, workspace: Workspace, audience: str | None, frame: str | None) -> "Exchange":
        frozen = chosen_frame(workspace.store, frame)
        if frozen:
            return cls(workspace, frozen.audience(audience), frozen)
        return cls(workspace, stored_audience(audience, workspace.store, workspace.settings))

    @property
    def audience_store(self) -> AudienceStore:
        store = self.frame.store if self.frame else self.workspace.store
        return store.for_audience(self.audience)

    @property
    def source(self) -> AudienceStore:
        """The live audience that holds the reviews, which this audience may take from another."""
        live = self.workspace.store.for_audience(self.audience)
        return source_of(live, self.workspace.settings.scope(self.audience))

    @property
    def frame_label(self) -> str | None:
        return self.frame.label if self.frame else None

    @property
    def newest_day(self) -> dt.date:
        if self.frame:
            return self.frame.as_of(self.audience)
        return newest_day(self.workspace.store, self.audience, self.workspace.settings)

    def prepare(self, as_of: dt.date) -> Preparation:
        """Split the reviews and write the questions, as a run does before anyone answers."""
        workspace = self.workspace
        overrides = Overrides(engine="local", frame=self.frame_label)
        evaluation = Evaluation.of(
            workspace.store, self.audience, as_of, workspace.settings, overrides
        )
        task = f"Writing the questions for {self.audience} as of {as_of}"
        with workspace.reporter.working(task) as progress:
            return prepare(evaluation, progress)


def export_pack(
    exchange: Exchange, as_of: dt.date | None, folder: Path | None
) -> tuple[Pack, Path]:
    """Write the training reviews and the questions to a folder. Returns the pack and the folder."""
    day = as_of or exchange.newest_day
    folder = (folder or Path(f"{exchange.audience}-{day}-pack")).absolute()
    require_empty_folder(folder)
    prepared = exchange.prepare(day)
    reviews = packs.pack_reviews(prepared.training)
    pack = packs.build_pack(prepared.questionnaire, prepared.codebook, prepared.training, reviews)
    exchange.workspace.reporter.warn(_leakage_warnings(exchange.source, pack))

    # Record the export before writing it, so that no pack can exist unrecorded.
    packs.record_export(exchange.audience_store, pack)
    live = exchange.workspace.store.for_audience(pack.audience)
    record_handout(live, "pack", folder, through=pack.train_end)
    write_pack(folder, [(pack, reviews)])
    return pack, folder


def _leakage_warnings(source: AudienceStore, pack: Pack) -> list[str]:
    """Warn if this pack gives away an earlier window, or another pack gave away this one's."""
    warnings = []
    scored = (
        point
        for audience_store in source.with_borrowers()
        for point in history_of(audience_store).points
    )
    days = packs.windows_given_away(source, pack, scored)
    if days:
        listed = ", ".join(map(str, days[-_DATES_LISTED:]))
        if len(days) > _DATES_LISTED:
            listed += f" and {counted(len(days) - _DATES_LISTED, 'earlier date')}"
        warnings.append(
            f"This pack gives away the hidden reviews of an earlier window, as of {listed}, so "
            "outside answers that are scored there from now on are not leakage-safe; export and "
            "score dates from the oldest to the newest."
        )
    given_through = packs.reviews_given_through(source)
    if given_through and given_through >= pack.test_start:
        warnings.append(
            f"A pack with reviews up to {given_through} has been exported, and gives away reviews "
            "that this one hides, so answers to this one are not leakage-safe; export a later date."
        )
    return warnings


def score_file(exchange: Exchange, file: Path, name: str, as_of: dt.date | None) -> Run:
    """Score a file of answers. Without `as_of`, the date is the file's, else the latest pack's."""
    answer_file = AnswerFile.read(file)
    exported = packs.exported_dates(exchange.audience_store)
    date_in_file = answer_file.as_of([as_of] if as_of else exported)
    if as_of and date_in_file not in (None, as_of):
        raise InputError(
            f"{file} answers the pack of {date_in_file}, not of {as_of}; leave out --as-of."
        )
    day = as_of or date_in_file or max(exported, default=None) or exchange.newest_day

    parsed = answer_file.answers(packs.pack_questions(exchange.prepare(day).questionnaire))
    exchange.workspace.reporter.note(parsed.sentence)
    exchange.workspace.reporter.warn(reading_warnings(parsed, day))
    return score_answers(exchange, name, parsed.answers, day)


def reading_warnings(parsed: ParsedAnswers, as_of: dt.date) -> list[str]:
    """What may have been misread in a file of answers, and what was left out of it."""
    if parsed.unknown_questions:
        return [*parsed.warnings, _unknown_questions_warning(parsed.unknown_questions, as_of)]
    return parsed.warnings


def _unknown_questions_warning(names: Sequence[str], as_of: dt.date) -> str:
    listed = ", ".join(names[:_UNKNOWN_QUESTIONS_LISTED])
    if len(names) > _UNKNOWN_QUESTIONS_LISTED:
        listed += f" and {len(names) - _UNKNOWN_QUESTIONS_LISTED:,} more"
    return f"These are not among the questions as of {as_of}, and were left out: {listed}."


def collect_answers(
    answerer: Answerer, questionnaire: Questionnaire, training: TrainingReviews
) -> dict[str, Answer]:
    """Put each question to an answerer, which gets its own copy of the reviews every time."""
    reviews = packs.pack_reviews(training)
    answers = {}
    for question in questionnaire.questions:
        shares = answerer.answer(question, reviews.clone())
        answers[question.id] = _checked_answer(shares, question)
    return answers


def _checked_answer(shares: Sequence[float] | None, question: Question) -> Answer:
    if shares is None:
        return Answer(abstention="it gave no answer")
    with contextlib.suppress(TypeError, ValueError):
        answer = distribution(shares) if len(shares) == len(question.options) else None
        if answer:
            return answer
    raise InputError(
        f"The answer to {question.id} is not {len(question.options)} shares that sum to 1; "
        "return one for each option, in order, or None."
    )


def score_answers(exchange: Exchange, name: str, answers: dict[str, Answer], as_of: dt.date) -> Run:
    """Store an outside audience's answers, and score them as an experiment."""
    submission = Submission(
        answers=dict(sorted(answers.items())),
        given_reviews_through=packs.reviews_given_through(exchange.source),
    )
    stored_as = write_immutable(
        exchange.audience_store.outside, submission.model_dump_json().encode(), ".json"
    )
    outside = read_flags(Outside, {"name": name, "answers": stored_as})
    overrides = Overrides(outside=outside, frame=exchange.frame_label)

    launcher = start_launcher(exchange.workspace)
    from pipelines.workflows.scoring import score_date  # Dagster is slow to import.

    with launcher.working(f"Scoring {name}"):
        outcome = score_date(launcher, exchange.audience, as_of, overrides)
    if isinstance(outcome, Insufficient):
        raise RefusalError(outcome.reason)
    _warn_of_repeated_tries(exchange, name, as_of)
    return outcome


def _warn_of_repeated_tries(exchange: Exchange, name: str, as_of: dt.date) -> None:
    experiments = history_of(exchange.audience_store).experiments
    tries = [point for point in experiments if point.outside == name and point.as_of == as_of]
    if len(tries) > 1:
        warning = (
            f"{name} has had {len(tries)} sets of answers scored for {as_of}, "
            "and the best of several flatters, so a track record counts the first."
        )
        exchange.workspace.reporter.warn([warning])
