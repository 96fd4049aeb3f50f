"""The run: the stored product, from which every figure that is shown is drawn."""

import datetime as dt
from typing import Any, Literal

import numpy as np
from pydantic import Field

from pipelines.audience.answers import ANSWERERS, BaselineAnswers, PersonaReply, SyntheticAnswers
from pipelines.audience.personas import Persona
from pipelines.config.llm import Mode
from pipelines.config.settings import Method
from pipelines.labels.topics import Topic
from pipelines.llm.meter import Usage
from pipelines.reviews.windows import Holdout
from pipelines.scoring.cautions import cautions, may_have_read
from pipelines.scoring.frame import Frame
from pipelines.scoring.leak_alarm import LeakAlarm, leak_alarm
from pipelines.scoring.question_scores import ScoredQuestion, score_question
from pipelines.scoring.real_answers import RealAnswers, Skipped
from pipelines.scoring.slices import Slice
from pipelines.scoring.summary import Summary, summarise
from pipelines.store.files import Document, digest

SEED = 0

Occasion = Literal["night", "backtest"]
"""Whether the nightly run scored the date as it came, or someone asked for it afterwards."""


class Model(Document):
    name: str
    mode: Mode
    knowledge_cutoff: dt.date | None


class ByTime(Document):
    """The same method's run on a split by time."""

    run_id: str
    ndam: float
    noise_limit: float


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
    leakage_safe: bool
    simulated: bool
    experiment: bool
    frame: str = "live"
    """`live`, `frozen` or `snapshot`. Runs may be ranked only on one frame, and on the same reviews and questions."""
    slice: Slice | None = None
    """Null in a run that was stored without it."""
    occasion: Occasion = "backtest"
    labels: str = "model-labelled"
    method_id: str
    holdout: Holdout
    summary: Summary
    leak_alarm: LeakAlarm
    warnings: list[str]


class Run(RunBrief):
    method: dict[str, Any]
    """A plain record, so that a run stays readable when the settings gain or lose a key."""
    questions: list[ScoredQuestion]
    skipped: list[Skipped]
    over_limit: list[str]
    themes: list[Topic]
    features: list[Topic]
    personas: list[Persona]
    replies: list[PersonaReply] = Field(default_factory=list)
    usage: Usage | None = None
    by_time: ByTime | None = None
    """For a random split."""


def run_id(audience: str, as_of: dt.date, reviews_digest: str, method_id: str, *, experiment: bool) -> str:
    return digest(audience, str(as_of), reviews_digest, method_id, str(experiment))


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
    given, holdout = synthetic.by_answerer | baselines.by_answerer, real.holdout
    questions = [
        score_question(
            truth,
            {name: given[name][truth.question.id] for name in ANSWERERS},
            baselines.training_counts.get(truth.question.id),
        ).expecting(synthetic.expected.get(truth.question.id), synthetic.no_expected_reason)
        for truth in real.answers
    ]
    alarm = leak_alarm(questions)
    warnings, llm = [*real.warnings, *cautions(method, holdout, synthetic, questions)], method.llm
    if alarm.status == "warning":
        warnings.append(f"The answers are unusually close to the real ones (R = {alarm.ratio:.2f}); look for a leak.")
    return Run(
        run_id=run_id(audience, holdout.test_end, reviews_digest, method.digest, experiment=experiment),
        audience=audience,
        as_of=holdout.test_end,
        measured_at=now.replace(microsecond=0),
        engine=method.engine,
        model=llm and Model(name=llm.model, mode=llm.mode, knowledge_cutoff=llm.knowledge_cutoff),
        outside=method.outside.name if method.outside else None,
        leakage_safe=holdout.method == "time"
        and synthetic.personas_built_through < holdout.test_start
        and not may_have_read(method, holdout),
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
        by_time=by_time
        and ByTime(
            run_id=by_time.run_id, ndam=by_time.summary.ndam["audience"], noise_limit=by_time.summary.noise_limit
        ),
    )


def _slice(real: RealAnswers, reviews_digest: str, frame: Frame | None) -> Slice | None:
    if real.census is None:
        return None
    live = Slice(**dict(real.census), questions=len(real.answers), reviews_id=reviews_digest)
    if frame is None:
        return live
    named = {"name": frame.label, "frame_id": frame.id, "frozen_at": frame.manifest.frozen_at}
    bundled = {"bundle_id": frame.id, "restored": frame.restored} if frame.manifest.kind == "snapshot" else {}
    return live.model_copy(update=named | bundled)
