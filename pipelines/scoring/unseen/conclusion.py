"""The verdict on new questions: the audience against counting the reviews of other topics.

The models' docstrings are published in `report.schema.json`.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from pipelines.method.answerers.unseen.baselines import BASELINES
from pipelines.scoring.findings import Finding, finding_of_interval
from pipelines.scoring.intervals import Interval, mean_interval, t_interval
from pipelines.scoring.leakage import Leakage, combined_leakage
from pipelines.scoring.metrics import gap_closed
from pipelines.scoring.pooling import LEAST_WINDOWS
from pipelines.scoring.unseen.scores import UnseenQuestion, UnseenWindow
from pipelines.store.files import Document

LEAST_THEMES = 3

Windows = Sequence[UnseenWindow]


class UnseenFigures(Document):
    """Means over the questions of a window, then over windows, and then over audiences."""

    windows: int
    questions: int
    ndam: dict[str, float | None]
    """By answerer. The audience scores 0 where it abstains, and a baseline that does is null."""
    noise_limit: float
    coverage: float
    lead: float
    """The audience's lead over `other_topics`."""
    gap_closed: float | None
    """The lead as a share of the gap from `other_topics` to the noise limit."""


class UnseenLead(UnseenFigures):
    finding: Finding
    interval: Interval | None
    """The 95% interval. Null if an audience has under three windows or three themes."""


class UnseenConclusion(Leakage, UnseenLead):
    """How the audience does on themes whose reviews it was not given."""

    audiences: int
    """The verdict leaves out an audience with no interval, unless none has one."""
    first_day: dt.date
    last_day: dt.date
    by_audience: dict[str, UnseenLead]


def conclude_unseen(scored: Iterable[UnseenWindow]) -> UnseenConclusion | None:
    """Pool the windows that do not overlap. None if no question could be compared."""
    audiences = _by_audience(scored)
    if not audiences:
        return None
    leads = {name: _lead([windows]) for name, windows in audiences.items()}
    judged = {name: own for name, own in audiences.items() if leads[name].interval} or audiences
    everything = [window for windows in judged.values() for window in windows]
    leakage = {
        name: combined_leakage({str(window.as_of): window for window in windows})
        for name, windows in judged.items()
    }
    return UnseenConclusion(
        **dict(_lead(list(judged.values()))),
        **dict(combined_leakage(leakage)),
        audiences=len(judged),
        first_day=min(window.test_start for window in everything),
        last_day=max(window.as_of for window in everything),
        by_audience=leads,
    )


def figures_by_theme(scored: Iterable[UnseenWindow]) -> dict[str, UnseenFigures]:
    """One audience's figures for each theme, with the largest lead first."""
    by_theme = defaultdict(list)
    for window in separate_windows(scored):
        for question in window.compared:
            by_theme[question.theme].append(window.model_copy(update={"questions": [question]}))
    figures = {theme: figures_of([windows]) for theme, windows in by_theme.items()}
    return dict(sorted(figures.items(), key=lambda item: (-item[1].lead, item[0])))


def separate_windows(scored: Iterable[UnseenWindow]) -> list[UnseenWindow]:
    """The newest window with questions and, going back, each that ends before the last taken."""
    chosen: list[UnseenWindow] = []
    for window in sorted(scored, key=lambda each: each.as_of, reverse=True):
        if window.compared and (not chosen or window.as_of < chosen[-1].test_start):
            chosen.append(window)
    return chosen


def figures_of(audiences: Sequence[Windows]) -> UnseenFigures:
    """The means over each audience's windows, all of which have a question to compare."""

    def mean(figure: Callable[[UnseenQuestion], float]) -> float:
        return fmean(
            fmean(fmean(map(figure, window.compared)) for window in own) for own in audiences
        )

    windows = [window for own in audiences for window in own]
    audience = mean(lambda question: question.audience_ndam)
    lead, limit = mean(_lead_on), mean(lambda question: question.noise_limit)
    return UnseenFigures(
        windows=len(windows),
        questions=sum(len(window.compared) for window in windows),
        ndam={name: _mean_ndam(audiences, name) for name in ("audience", *BASELINES)},
        noise_limit=limit,
        coverage=mean(lambda question: question.coverage),
        lead=lead,
        gap_closed=gap_closed(audience, audience - lead, limit),
    )


def _by_audience(scored: Iterable[UnseenWindow]) -> dict[str, Windows]:
    grouped = defaultdict(list)
    for window in scored:
        if window.compared:
            grouped[window.audience].append(window)
    return {name: separate_windows(grouped[name]) for name in sorted(grouped)}


def _lead(audiences: Sequence[Windows]) -> UnseenLead:
    interval = mean_interval([_interval(windows) for windows in audiences])
    figures = figures_of(audiences)
    return UnseenLead(**dict(figures), finding=finding_of_interval(interval), interval=interval)


def _interval(windows: Windows) -> Interval | None:
    """The wider of the t intervals across the windows and across the themes, around the lead.

    Every window asks about much the same themes, so the windows alone would show only that the
    lead on those themes lasts, and not that it holds for others.
    """
    by_window = [fmean(map(_lead_on, window.compared)) for window in windows]
    by_theme = [figures.lead for figures in figures_by_theme(windows).values()]
    if len(by_window) < LEAST_WINDOWS or len(by_theme) < LEAST_THEMES:
        return None
    margin = max((high - low) / 2 for low, high in map(t_interval, (by_window, by_theme)))
    return fmean(by_window) - margin, fmean(by_window) + margin


def _lead_on(question: UnseenQuestion) -> float:
    baseline = question.ndam["other_topics"]
    assert baseline is not None
    return question.audience_ndam - baseline


def _mean_ndam(audiences: Sequence[Windows], answerer: str) -> float | None:
    means = []
    for windows in audiences:
        scores = [window.mean_ndam(answerer) for window in windows]
        known = [score for score in scores if score is not None]
        if len(known) < len(scores):
            return None
        means.append(fmean(known))
    return fmean(means)
