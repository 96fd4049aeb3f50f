"""The run: the stored result of one evaluation, from which every figure that is shown is drawn."""

import datetime as dt
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from pipelines.config.settings import Method, TrialRound
from pipelines.method.answerers.answers import (
    ANSWERERS,
    BaselineAnswers,
    PersonaReply,
    SyntheticAnswers,
)
from pipelines.method.answerers.personas import Persona
from pipelines.method.labels.topics import Topic
from pipelines.method.llm.meter import Usage
from pipelines.reviews.windows import Holdout
from pipelines.scoring.cautions import cautions
from pipelines.scoring.changes import Changes
from pipelines.scoring.coverage import coverage, with_abstained_weights
from pipelines.scoring.frame import Frame
from pipelines.scoring.leak_alarm import LeakAlarm, leak_alarm
from pipelines.scoring.leakage import Leakage, Model, combined_leakage, judge_leakage
from pipelines.scoring.levels import mean_over_families, shared_questions
from pipelines.scoring.question_scores import ScoredQuestion, score_question
from pipelines.scoring.real_answers import RealAnswers, Skipped
from pipelines.scoring.slices import Slice
from pipelines.scoring.summary import Summary, answers_the_same, summarise
from pipelines.store.files import Document, digest

SEED = 0

Occasion = Literal["night", "backtest"]
"""Whether the nightly run scored the date as it came, or someone asked for it afterwards."""


class BothSplits(Document):
    """The audience's NDAM under each split, on the questions that both splits asked."""

    questions: int
    random: float
    by_time: float


class ByTime(Document):
    """The same method's run on a split by time."""

    run_id: str
    ndam: float
    noise_limit: float
    shared: BothSplits | None = None
    """Null where the splits share no question, or an earlier release stored the run."""


class RunBrief(Document):
    """A run without its questions, topics and personas."""

    schema_version: Literal[1] = 1
    status: Literal["scored"] = "scored"
    run_id: str
    audience: str
    as_of: dt.date
    measured_at: dt.datetime
    engine: str
    model: Model | None = None
    outside: str | None = None
    """The name of somebody else's audience, where that is who answered."""
    leakage_safe: bool | None
    """Whether the answerer cannot have seen the hidden reviews. Null if that is unverified."""
    leakage_reason: str | None = None
    """Why `leakage_safe` is false or null."""
    simulated: bool
    experiment: bool
    frame: str = "live"
    """`live`, `frozen` or `snapshot`. Runs are ranked only on one frame, reviews and questions."""
    slice: Slice
    occasion: Occasion
    labels: str = "model-labelled"
    method_id: str
    holdout: Holdout
    summary: Summary
    leak_alarm: LeakAlarm
    warnings: list[str]


class Run(RunBrief):
    """The scores of one audience as of one date, with all that is needed to work them out again."""

    method: dict[str, Any]
    """The settings, as a plain record that stays readable when the settings gain or lose a key."""
    questions: list[ScoredQuestion]
    skipped: list[Skipped]
    over_limit: list[str]
    themes: list[Topic]
    features: list[Topic]
    personas: list[Persona]
    replies: list[PersonaReply] = Field(default_factory=list)
    usage: Usage | None = None
    by_time: ByTime | None = None
    """The scores of the split by time, if this run used a random split."""
    changes: Changes | None = None
    """Null on a frame, in a trial, or if the window before the hidden one cannot be compared."""

    @property
    def trial(self) -> TrialRound | None:
        """The round that this run scores, if it belongs to a trial."""
        stored = self.method.get("trial")
        return TrialRound.model_validate(stored) if stored else None

    @model_validator(mode="after")
    def _upgrade(self) -> Self:
        """Work out the fields that an earlier release left out. The stored file never changes."""
        leakage = judge_leakage(
            self.holdout,
            self.model,
            self.outside,
            given_hidden=self.leakage_safe is False,
            sealed=bool(self.trial and self.trial.sealed),
        )
        changes = {name: value for name, value in leakage if getattr(self, name) != value}
        if not self.summary.answered_share:
            try:
                questions = with_abstained_weights(self.questions, self.replies, self.personas)
                summary = _upgrade_summary(self.summary, questions)
                changes |= {"questions": questions, "summary": summary}
            except LookupError as error:
                raise ValueError(
                    "its questions, replies and personas do not fit together"
                ) from error
        return self.model_copy(update=changes) if changes else self


def _upgrade_summary(summary: Summary, questions: list[ScoredQuestion]) -> Summary:
    """Complete a summary that an earlier release stored without `answered_share`.

    In that release, `coverage` counted whole questions, and no verdict was "the same".
    """
    versus = dict(summary.versus)
    for baseline, comparison in summary.versus.items():
        if comparison and answers_the_same(questions, baseline):
            versus[baseline] = comparison.model_copy(update={"verdict": "the same"})
    figures = {
        "answered_share": summary.coverage,
        "coverage": coverage(questions),
        "versus": versus,
    }
    return summary.model_copy(update=figures)


def run_id(
    audience: str, as_of: dt.date, reviews_digest: str, method_id: str, *, experiment: bool
) -> str:
    """The id of a run: a hash of everything that decides its figures."""
    return digest(audience, str(as_of), reviews_digest, method_id, str(experiment))


def leakage_of_runs(runs: Sequence[RunBrief]) -> Leakage:
    """The leakage of a figure that is drawn from one run of each of several audiences."""
    return combined_leakage({run.audience: run for run in runs})


def score_run(
    synthetic: SyntheticAnswers,
    baselines: BaselineAnswers,
    real: RealAnswers,
    *,
    audience: str,
    reviews_digest: str,
    method: Method,
    experiment: bool,
    simulated: bool,
    now: dt.datetime,
    occasion: Occasion = "backtest",
    by_time: Run | None = None,
    frame: Frame | None = None,
) -> Run:
    """Score the audience's and the baselines' answers against the real ones."""
    holdout = real.holdout
    questions = _score_questions(synthetic, baselines, real)
    alarm = leak_alarm(questions)
    warnings = [*real.warnings, *cautions(method, holdout, synthetic, questions)]
    if alarm.status == "warning":
        warnings.append(
            f"The answers are unusually close to the real ones (R = {alarm.ratio:.2f}); "
            "look for a leak."
        )
    model = Model.of(method.llm) if method.llm else None
    outside = method.outside.name if method.outside else None
    given_hidden = synthetic.personas_built_through >= holdout.test_start
    sealed = bool(method.trial and method.trial.sealed)
    return Run(
        run_id=run_id(
            audience, holdout.test_end, reviews_digest, method.digest, experiment=experiment
        ),
        audience=audience,
        as_of=holdout.test_end,
        measured_at=now.replace(microsecond=0),
        engine=method.engine,
        model=model,
        outside=outside,
        **dict(judge_leakage(holdout, model, outside, given_hidden=given_hidden, sealed=sealed)),
        simulated=simulated,
        experiment=experiment,
        frame=frame.manifest.kind if frame else "live",
        slice=_slice(real, reviews_digest, frame),
        occasion=occasion,
        method_id=method.digest,
        method=method.model_dump(mode="json"),
        holdout=holdout,
        summary=summarise(questions, holdout.test_days, np.random.default_rng(SEED)),
        leak_alarm=alarm,
        warnings=warnings,
        questions=questions,
        skipped=real.skipped,
        over_limit=real.over_limit,
        themes=real.themes,
        features=real.features,
        personas=synthetic.personas,
        replies=synthetic.replies,
        usage=synthetic.usage,
        changes=real.changes,
        by_time=_by_time(by_time, questions) if by_time else None,
    )


def _score_questions(
    synthetic: SyntheticAnswers, baselines: BaselineAnswers, real: RealAnswers
) -> list[ScoredQuestion]:
    by_answerer = synthetic.by_answerer | baselines.by_answerer
    questions = []
    for truth in real.answers:
        question_id = truth.question.id
        answers = {name: by_answerer[name][question_id] for name in ANSWERERS}
        scored = score_question(truth, answers, baselines.training_counts[question_id])
        expected = synthetic.expected.get(question_id)
        questions.append(scored.with_expected(expected, synthetic.no_expected_reason))
    return with_abstained_weights(questions, synthetic.replies, synthetic.personas)


def _by_time(run: Run, random_questions: list[ScoredQuestion]) -> ByTime:
    at_random, by_time = shared_questions(random_questions, run.questions)
    shared = None
    if by_time:
        shared = BothSplits(
            questions=len(by_time),
            random=mean_over_families(at_random, lambda each: each.ndam["audience"]),
            by_time=mean_over_families(by_time, lambda each: each.ndam["audience"]),
        )
    summary = run.summary
    return ByTime(
        run_id=run.run_id,
        ndam=summary.ndam["audience"],
        noise_limit=summary.noise_limit,
        shared=shared,
    )


def _slice(real: RealAnswers, reviews_digest: str, frame: Frame | None) -> Slice:
    if real.census is None:
        raise ValueError("A run needs held-out reviews.")
    live = Slice(**dict(real.census), questions=len(real.answers), reviews_id=reviews_digest)
    if frame is None:
        return live
    named = {"name": frame.label, "frame_id": frame.id, "frozen_at": frame.manifest.frozen_at}
    is_as_bundled = frame.manifest.kind == "snapshot" and not frame.manifest.erased
    bundled = {"bundle_id": frame.id, "restored": frame.restored} if is_as_bundled else {}
    return live.model_copy(update=named | bundled)
