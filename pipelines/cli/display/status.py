"""Printing a home's status."""

import datetime as dt
from collections.abc import Iterator, Sequence

from pipelines.cli.display.terminal import NDAM_EXPLAINED, Fact, say, show_facts
from pipelines.operations.status import AudienceStatus, HomeStatus
from pipelines.publishing.wording import counted
from pipelines.scoring.run import RunBrief

_STALE_CAUSES = {
    "reviews": "after late or removed reviews",
    "settings": "after changed settings, surveys or method",
    "coverage": "scored on a test window with too many empty days",
}
_MAX_LISTED = 4


def show_status(status: HomeStatus, model: str | None) -> None:
    """Print the status. `model` is the language model that a refresh would call, if any."""
    for audience in status.audiences:
        title = f"{audience.audience} (simulated)" if status.simulated else audience.audience
        show_facts(title, list(_audience_facts(audience)))
    for title, problems in (("Inbox", status.inbox), ("Settings", status.settings)):
        if problems:
            show_facts(title, [Fact("", problem, "yellow") for problem in problems])
    if any(audience.run for audience in status.audiences):
        say(NDAM_EXPLAINED, "dim")
    _show_next_step(status, model)


def _show_next_step(status: HomeStatus, model: str | None) -> None:
    refresh_tasks = _refresh_tasks(status)
    if not status.audiences:
        advice = "try `hindcast run FILE` or `hindcast run --sample`"
        say(f"{status.home} has no reviews yet; {advice}.", wrap=False)
    elif refresh_tasks:
        say(f"`hindcast refresh` {', '.join(refresh_tasks)} and publishes.", "bold")
        if model:
            advice = "`hindcast refresh --dry-run` shows what it would cost"
            say(f"That calls {model}; {advice}.", "yellow")
    elif status.site_is_current is False:
        advice = "`hindcast refresh` publishes it"
        say(f"Nothing is stale, but the site is behind the store; {advice}.", "bold")
    elif status.site_is_current:
        say("Nothing is stale, and the site is up to date.", "bold")


def _refresh_tasks(status: HomeStatus) -> list[str]:
    stale = sum(len(audience.stale or []) for audience in status.audiences)
    missed = sum(len(audience.missed or []) for audience in status.audiences)
    tasks = []
    if stale:
        tasks.append(f"redoes the {counted(stale, 'stale date')}")
    if missed:
        tasks.append(f"scores the {counted(missed, 'missed date')}")
    return tasks


def _audience_facts(status: AudienceStatus) -> Iterator[Fact]:
    reviews = status.reviews
    if reviews is None:
        yield Fact("Error", status.error or "", "red")
        return
    span = f", from {reviews.first:%Y-%m-%d} to {reviews.last:%Y-%m-%d}" if reviews.total else ""
    yield Fact("Reviews", f"{reviews.total:,}{span}")
    if status.run:
        yield from _run_facts(status.run, status)
    if status.reason:
        yield Fact("Not scored", status.reason, "yellow")
    yield from _stale_facts(status)
    yield from _missed_facts(status)
    for refusal in (status.refused or [])[:_MAX_LISTED]:
        yield Fact("Refused", f"{refusal.as_of}: {refusal.reason}", "red")
    for warning in status.warnings or []:
        yield Fact("Warning", warning, "yellow")


def _run_facts(run: RunBrief, status: AudienceStatus) -> Iterator[Fact]:
    age = f"newest of {counted(status.scored_dates or 0, 'date')}"
    if status.old:
        age = f"old; {age}"
    ndam = run.summary.ndam["audience"]
    questions = counted(run.summary.questions, "question")
    yield Fact("Run", f"as of {run.as_of} ({age}), NDAM {ndam:.3f} on {questions}")
    yield Fact("Verdict", status.verdict or "")


def _stale_facts(status: AudienceStatus) -> Iterator[Fact]:
    for cause, explanation in _STALE_CAUSES.items():
        days = [date.as_of for date in status.stale or [] if date.changed == cause]
        if days:
            yield Fact("Stale", f"{_short_list(days)}, {explanation}", "yellow")


def _missed_facts(status: AudienceStatus) -> Iterator[Fact]:
    missed = status.missed or []
    recent = [date.as_of for date in missed if date.next_night]
    older = [date.as_of for date in missed if not date.next_night]
    if recent:
        yield Fact("Missed", f"{_short_list(recent)}, which the next night makes up", "yellow")
    if older:
        explanation = "past nightly.catch_up_days and left for `hindcast refresh`"
        yield Fact("Missed", f"{_short_list(older)}, {explanation}", "yellow")


def _short_list(days: Sequence[dt.date]) -> str:
    listed = ", ".join(str(day) for day in days[:_MAX_LISTED])
    remaining = len(days) - _MAX_LISTED
    return f"{listed} and {remaining:,} more" if remaining > 0 else listed
