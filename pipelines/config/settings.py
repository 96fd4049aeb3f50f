"""`Settings`, the whole of `hindcast.toml`, and the `Method` that follows from it and the flags.

A run's id depends on `Method.digest`. Renaming a field of `Method` or of a section inside it, or
changing a default, therefore changes the id of every run.
"""

import datetime as dt
import hashlib
import json
from typing import Annotated, Literal, Self, get_args

import polars as pl
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from pipelines.config.automation import AlertSettings, InboxSettings, NightlySettings
from pipelines.config.input import InputSettings
from pipelines.config.labels import LabelSettings
from pipelines.config.limits import MAX_EARLIER_WINDOWS, MAX_TEST_DAYS
from pipelines.config.llm import LlmMethod, LlmSettings, Mode
from pipelines.config.names import AudienceName, Label
from pipelines.config.report import ReportSettings
from pipelines.config.retrieval import DEFAULT_RETRIEVER, RetrievalSettings, Retriever
from pipelines.config.scope import Scope
from pipelines.config.section import Section
from pipelines.config.sources import PullSettings, Source
from pipelines.config.surveys import SurveySettings
from pipelines.errors import InputError

METHOD_VERSION = 4
"""Raise this whenever the same reviews and settings would give other figures."""

MIN_ANSWERS = 30
"""The fewest real answers with which a question is asked. The settings can only raise it."""

FamilyName = Literal[
    "rating", "theme_rating", "theme_prevalence", "pairwise", "platform", "feature_sentiment"
]
PersonaKind = Literal["leakage-safe", "production"]
Engine = Literal["local", "llm"]
SplitKind = Literal["time", "random"]


def _checked_topic_name(name: str) -> str:
    if not name.strip() or ":" in name or not name.isprintable():
        raise ValueError(
            "a name is part of question ids, so it must be printable and have no colon"
        )
    return name


def _checked_pattern(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError(
            r"in double quotes TOML reads \b as a backspace, so patterns need single quotes"
        )
    try:
        matches_blank = pl.Series([" "]).str.contains(f"(?i){pattern}").item()
    except pl.exceptions.PolarsError as error:
        causes = [line for line in str(error).splitlines() if line.startswith("error: ")]
        cause = causes[0].removeprefix("error: ") if causes else "too large"
        raise ValueError(f"not a regular expression in Polars' dialect ({cause})") from error
    if matches_blank:
        raise ValueError("the pattern matches reviews that have no text (look for a stray | or *)")
    return pattern


def _checked_renames(new_names: dict[str, str]) -> dict[str, str]:
    for name in ("problem-reports", "feature-requests"):
        if name in (*new_names, *new_names.values()):
            raise ValueError(
                f"{name} cannot be renamed or merged, since personas and audits rely on it; "
                "drop it, or give a pattern of that name"
            )
    return new_names


def _sorted_distinct(names: list[FamilyName]) -> list[FamilyName]:
    return sorted(set(names))


_TopicName = Annotated[str, AfterValidator(_checked_topic_name)]
_Pattern = Annotated[str, AfterValidator(_checked_pattern)]
_Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"\w")]
_Words = Annotated[list[_Word], Field(min_length=1, max_length=500)]
_Families = Annotated[list[FamilyName], AfterValidator(_sorted_distinct)]


class HoldoutSettings(Section):
    test_days: int = Field(90, ge=1, le=MAX_TEST_DAYS)
    earlier_windows: int | None = Field(None, ge=0, le=MAX_EARLIER_WINDOWS)
    """How many a first run or night also scores. If unset, the number depends on the engine."""


class TopicSettings(Section):
    """Where themes, or features, come from."""

    builtin: bool = True
    discover: int = Field(12, ge=0, le=50)
    exclude: list[str] = []
    patterns: dict[_TopicName, _Pattern] = {}
    words: dict[_TopicName, _Words] = {}
    """Topics of the user's own, each as a list of whole words or phrases."""
    rename: Annotated[dict[str, _TopicName], AfterValidator(_checked_renames)] = {}
    """New names by old. Topics that get the same name are merged."""


class FeatureSettings(TopicSettings):
    discover: int = Field(8, ge=0, le=50)


class QuestionSettings(Section):
    min_answers: int = Field(MIN_ANSWERS, ge=MIN_ANSWERS)
    max_per_family: int = Field(20, ge=1)
    families: _Families = Field(sorted(get_args(FamilyName)), min_length=1)


class PersonaSettings(Section):
    count: int = Field(10, ge=1, le=50)
    engine: Engine = "local"


class AudienceSettings(Scope):
    """`[audiences.NAME]`: one audience's scope, and the settings that it overrides."""

    private: bool | None = None
    test_days: int | None = Field(None, ge=1, le=MAX_TEST_DAYS)
    themes: TopicSettings = TopicSettings()
    features: FeatureSettings = FeatureSettings()


class Outside(Section):
    """Somebody else's audience, by its name and the stored file of its answers."""

    name: Label
    answers: str = Field(pattern=r"^[0-9a-f]{20}\.json$")


class TrialRound(Section):
    """The round of a trial that fixes a run's labels and questions."""

    trial: str
    number: int
    terms_sha256: str
    sealed: bool
    """Whether the round took its entries before its window began."""


class Overrides(Section):
    """The flags that override settings. Any real change makes the run an experiment."""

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
    labeller: Literal["nli"] | None = None
    llm: LlmMethod | None = None
    outside: Outside | None = None
    trial: TrialRound | None = None

    @property
    def digest(self) -> str:
        """A hash of the choices.

        An optional choice that is not used is left out, so adding one changes no run's id.
        """
        optional = ("frame", "scope", "split", "labeller", "llm", "outside", "trial")
        unused = {name for name in optional if getattr(self, name) is None}
        if self.retriever == DEFAULT_RETRIEVER:
            unused.add("retriever")
        choices = self.model_dump(mode="json", exclude=unused)
        for topics in (choices["themes"], choices["features"]):
            for edit in ("words", "rename"):
                if not topics[edit]:
                    del topics[edit]
        return hashlib.sha256(json.dumps(choices, sort_keys=True).encode()).hexdigest()[:16]


class Settings(Section):
    holdout: HoldoutSettings = HoldoutSettings()
    themes: TopicSettings = TopicSettings()
    features: FeatureSettings = FeatureSettings()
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
        borrowers = {name: section.app for name, section in self.audiences.items() if section.app}
        for name, app in borrowers.items():
            if app in borrowers:
                raise ValueError(
                    f"audiences.{name}.app must name an audience with reviews of its own; "
                    f"change {app!r}"
                )
            if any(source.audience == name for source in self.sources):
                raise ValueError(
                    f"sources.audience cannot be {name!r}, which takes the reviews of {app}; "
                    "use that"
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
        """Which reviews belong to the audience, or None if it is simply all of its own."""
        own = self._of_audience(audience)
        facets = {facet: tuple(sorted(set(names))) for facet, names in own.narrowing.items()}
        scope = Scope(app=own.app, **facets)
        return scope if scope.app or scope.narrowing else None

    def method(self, overrides: Overrides | None = None, audience: str | None = None) -> Method:
        """The method of a run. Flags override the audience's settings, which override the rest."""
        overrides = overrides or Overrides()
        own = self._of_audience(audience)
        engine: str = overrides.engine or self.personas.engine
        if overrides.outside:
            engine = "outside"
        _check_overrides(overrides, engine)
        retriever = DEFAULT_RETRIEVER
        if engine == "local":
            retriever = overrides.retriever or self.retrieval.retriever
        return Method(
            retriever=retriever,
            engine=engine,
            llm=self.llm.method(overrides.model, overrides.mode) if engine == "llm" else None,
            outside=overrides.outside,
            split="random" if overrides.split == "random" else None,
            labeller="nli" if self.labels.labeller == "nli" else None,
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

    def _of_audience(self, audience: str | None) -> AudienceSettings:
        return self.audiences.get(audience or "", AudienceSettings())


def _check_overrides(overrides: Overrides, engine: str) -> None:
    """Refuse flags that would have no effect."""
    if engine != "llm" and (overrides.model or overrides.mode):
        raise InputError("--model and --mode are for a language model; add --engine llm.")
    if engine != "local" and overrides.retriever:
        raise InputError(
            "--retriever is for the local engine, which alone uses near matches; leave it out."
        )
    changes_holdout = (
        overrides.test_days
        or overrides.train_start
        or overrides.train_end
        or overrides.split == "random"
    )
    if overrides.frame and changes_holdout:
        raise InputError(
            "A frame fixes the hold-out; leave out --test-days, --train-* and --split, or --frame."
        )
