"""What `hindcast.toml` may say, and the method that follows from it."""

import datetime as dt
import hashlib
import json
from typing import Annotated, Literal, Self, get_args

import polars as pl
from pydantic import AfterValidator, Field, model_validator

from pipelines.config.automation import AlertSettings, InboxSettings, NightlySettings
from pipelines.config.input import InputSettings
from pipelines.config.labels import LabelSettings
from pipelines.config.limits import MAX_TEST_DAYS
from pipelines.config.llm import LlmMethod, LlmSettings, Mode
from pipelines.config.names import AudienceName, Label
from pipelines.config.report import ReportSettings
from pipelines.config.retrieval import DEFAULT_RETRIEVER, RetrievalSettings, Retriever
from pipelines.config.scope import Scope
from pipelines.config.section import Section
from pipelines.config.sources import PullSettings, Source
from pipelines.config.surveys import SurveySettings
from pipelines.errors import InputError

METHOD_VERSION = 3
"""Raise this whenever the same reviews and settings would give other figures."""

MIN_ANSWERS = 30

FamilyName = Literal[
    "rating", "theme_rating", "theme_prevalence", "pairwise", "platform", "feature_sentiment"
]
PersonaKind = Literal["leakage-safe", "production"]
Engine = Literal["local", "llm"]
SplitKind = Literal["time", "random"]


def _topic_name(name: str) -> str:
    if not name.strip() or ":" in name or not name.isprintable():
        raise ValueError(
            "a name is part of question ids, so it must be printable and have no colon"
        )
    return name


def _pattern(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError(
            r"in double quotes TOML reads \b as a backspace, so patterns need single quotes"
        )
    try:
        matches_nothing = pl.Series([" "]).str.contains(f"(?i){pattern}").item()
    except pl.exceptions.PolarsError as error:
        cause = next(
            (line for line in str(error).splitlines() if line.startswith("error: ")),
            "error: too large",
        )
        raise ValueError(
            f"not a regular expression in Polars' dialect ({cause.removeprefix('error: ')})"
        ) from error
    if matches_nothing:
        raise ValueError("the pattern matches reviews that have no text (look for a stray | or *)")
    return pattern


class HoldoutSettings(Section):
    test_days: int = Field(90, ge=1, le=MAX_TEST_DAYS)


class TopicSettings(Section):
    """Where themes, or features, come from."""

    builtin: bool = True
    discover: int = Field(8, ge=0, le=50)
    exclude: list[str] = []
    patterns: dict[
        Annotated[str, AfterValidator(_topic_name)], Annotated[str, AfterValidator(_pattern)]
    ] = {}


class QuestionSettings(Section):
    min_answers: int = Field(MIN_ANSWERS, ge=MIN_ANSWERS)
    max_per_family: int = Field(20, ge=1)
    families: Annotated[list[FamilyName], AfterValidator(lambda names: sorted(set(names)))] = Field(
        sorted(get_args(FamilyName)), min_length=1
    )


class PersonaSettings(Section):
    count: int = Field(10, ge=1, le=50)
    engine: Engine = "local"


class AudienceSettings(Scope):
    """What one audience does otherwise than the rest."""

    private: bool | None = None
    test_days: int | None = Field(None, ge=1, le=MAX_TEST_DAYS)
    themes: TopicSettings = TopicSettings()
    features: TopicSettings = TopicSettings()


class Outside(Section):
    """Somebody else's audience, by its name and the stored file of its answers."""

    name: Label
    answers: str = Field(pattern=r"^[0-9a-f]{20}\.json$")


class Overrides(Section):
    """What a flag may change. Any real change makes the run an experiment."""

    test_days: int | None = Field(None, ge=1, le=MAX_TEST_DAYS)
    train_start: dt.date | None = None
    train_end: dt.date | None = None
    personas: PersonaKind = "leakage-safe"
    split: SplitKind = "time"
    engine: Engine | None = None
    model: Label | None = None
    mode: Mode | None = None
    retriever: Retriever | None = None
    frame: str | None = None
    outside: Outside | None = None


class Method(Section):
    """Every choice that can move a figure."""

    version: int = METHOD_VERSION
    engine: str = "local"
    test_days: int
    train_start: dt.date | None
    train_end: dt.date | None
    personas: PersonaKind
    persona_count: int
    themes: TopicSettings
    features: TopicSettings
    questions: QuestionSettings
    retriever: Retriever = DEFAULT_RETRIEVER
    frame: str | None = None
    """A frozen frame's id."""
    scope: Scope | None = None
    split: Literal["random"] | None = None
    llm: LlmMethod | None = None
    outside: Outside | None = None

    @property
    def digest(self) -> str:
        """A choice that is not made is left out, so that offering a new one changes no run's id."""
        unmade = {
            name
            for name in ("frame", "scope", "split", "llm", "outside")
            if getattr(self, name) is None
        }
        unmade |= {"retriever"} if self.retriever == DEFAULT_RETRIEVER else set()
        choices = self.model_dump(mode="json", exclude=unmade)
        return hashlib.sha256(json.dumps(choices, sort_keys=True).encode()).hexdigest()[:16]


class Settings(Section):
    holdout: HoldoutSettings = HoldoutSettings()
    themes: TopicSettings = TopicSettings()
    features: TopicSettings = TopicSettings()
    questions: QuestionSettings = QuestionSettings()
    personas: PersonaSettings = PersonaSettings()
    retrieval: RetrievalSettings = RetrievalSettings()
    labels: LabelSettings = LabelSettings()
    llm: LlmSettings = LlmSettings()
    surveys: list[SurveySettings] = []
    report: ReportSettings = ReportSettings()
    input: InputSettings = InputSettings()
    pull: PullSettings = PullSettings()
    sources: list[Source] = []
    audiences: dict[AudienceName, AudienceSettings] = {}
    nightly: NightlySettings = NightlySettings()
    inbox: InboxSettings = InboxSettings()
    alerts: AlertSettings = AlertSettings()

    @model_validator(mode="after")
    def _apps_have_their_own_reviews(self) -> Self:
        borrowers = {name: each.app for name, each in self.audiences.items() if each.app}
        for name, app in borrowers.items():
            if app in borrowers:
                raise ValueError(
                    f"audiences.{name}.app must name an audience with reviews of its own; change {app!r}"
                )
            if any(source.audience == name for source in self.sources):
                raise ValueError(
                    f"sources.audience cannot be {name!r}, which takes the reviews of {app}; use that"
                )
        return self

    @model_validator(mode="after")
    def _the_engine_has_a_model(self) -> Self:
        if self.personas.engine == "llm" and not self.llm.model:
            raise ValueError('personas.engine = "llm" needs a model; set llm.model')
        return self

    def surveys_of(self, audience: str) -> list[SurveySettings]:
        return [survey for survey in self.surveys if survey.audience == audience]

    def scope(self, audience: str | None) -> Scope | None:
        own = self.audiences.get(audience or "", AudienceSettings())
        scope = Scope(
            app=own.app,
            **{facet: tuple(sorted(set(names))) for facet, names in own.narrowing.items()},
        )
        return scope if scope.app or scope.narrowing else None

    def method(self, overrides: Overrides | None = None, audience: str | None = None) -> Method:
        overrides, own = (
            overrides or Overrides(),
            self.audiences.get(audience or "", AudienceSettings()),
        )
        engine = "outside" if overrides.outside else overrides.engine or self.personas.engine
        if engine != "llm" and (overrides.model or overrides.mode):
            raise InputError("--model and --mode are for a language model; add --engine llm.")
        if engine != "local" and overrides.retriever:
            raise InputError(
                "--retriever is for the local engine, which alone uses near matches; leave it out."
            )
        holdout = (
            overrides.test_days,
            overrides.train_start,
            overrides.train_end,
            overrides.split == "random",
        )
        if overrides.frame and any(holdout):
            raise InputError(
                "A frame fixes the hold-out; leave out --test-days, --train-* and --split, or --frame."
            )
        return Method(
            retriever=(overrides.retriever or self.retrieval.retriever)
            if engine == "local"
            else DEFAULT_RETRIEVER,
            engine=engine,
            llm=self.llm.method(overrides.model, overrides.mode) if engine == "llm" else None,
            outside=overrides.outside,
            split="random" if overrides.split == "random" else None,
            test_days=overrides.test_days or own.test_days or self.holdout.test_days,
            train_start=overrides.train_start,
            train_end=overrides.train_end,
            personas=overrides.personas,
            persona_count=self.personas.count,
            themes=self.themes.model_copy(update=own.themes.model_dump(exclude_unset=True)),
            features=self.features.model_copy(update=own.features.model_dump(exclude_unset=True)),
            questions=self.questions,
            scope=self.scope(audience),
        )
