"""A home's status as a person reads it in a terminal."""

import datetime as dt
from collections.abc import Iterator, Sequence

from pipelines.cli.display.terminal import Fact, say, show_facts
from pipelines.operations.status import AudienceStatus, Status
from pipelines.publishing.wording import counted, run_verdict

_CHANGES = {
    "reviews": "after late or removed reviews",
    "settings": "after changed settings, surveys or method",
    "coverage": "scored on a test window with too many empty days",
}
_LISTED = 4


def show_status(status: Status, model: str | None) -> None:
    for each in status.audiences:
        show_facts(
            f"{each.audience} (simulated)" if status.simulated else each.audience,
            list(_facts(each)),
        )
    for title, problems in (("Inbox", status.inbox), ("Settings", status.settings)):
        if problems:
            show_facts(title, [Fact("", problem, "yellow") for problem in problems])
    stale = sum(len(each.stale or []) for each in status.audiences)
    missed = sum(len(each.missed or []) for each in status.audiences)
    if not status.audiences:
        say(
            f"{status.home} has no reviews yet; try `hindcast run FILE` or `hindcast run --sample`.",
            wrap=False,
        )
    elif stale or missed:
        tasks = []
        if stale:
            tasks.append(f"redoes the {counted(stale, 'stale date')}")
        if missed:
            tasks.append(f"scores the {counted(missed, 'missed date')}")
        say(f"`hindcast refresh` {', '.join(tasks)} and publishes.", "bold")
        if model:
            say(
                f"That calls {model}; `hindcast refresh --dry-run` shows what it would cost.",
                "yellow",
            )
    elif status.site_is_current is False:
        say(
            "Nothing is stale, but the site is behind the store; `hindcast refresh` publishes it.",
            "bold",
        )
    elif status.site_is_current:
        say("Nothing is stale, and the site is up to date.", "bold")


def _facts(status: AudienceStatus) -> Iterator[Fact]:
    if (held := status.reviews) is None:
        yield Fact("Error", status.error or "", "red")
        return
    span = f", from {held.first:%Y-%m-%d} to {held.last:%Y-%m-%d}" if held.total else ""
    yield Fact("Reviews", f"{held.total:,}{span}")
    if run := status.run:
        figures = f"NDAM {run.summary.ndam['audience']:.3f} on {counted(run.summary.questions, 'question')}"
        dates = f"newest of {counted(status.scored_dates or 0, 'date')}"
        age = f"old; {dates}" if status.old else dates
        yield Fact("Run", f"as of {run.as_of} ({age}), {figures}")
        yield Fact("", run_verdict(run))
    if status.reason:
        yield Fact("Not scored", status.reason, "yellow")
    for changed, cause in _CHANGES.items():
        if days := [each.as_of for each in status.stale or [] if each.changed == changed]:
            yield Fact("Stale", f"{_listed(days)}, {cause}", "yellow")
    if days := [each.as_of for each in status.missed or [] if each.next_night]:
        yield Fact("Missed", f"{_listed(days)}, which the next night makes up", "yellow")
    if days := [each.as_of for each in status.missed or [] if not each.next_night]:
        yield Fact(
            "Missed",
            f"{_listed(days)}, past nightly.catch_up_days and left for `hindcast refresh`",
            "yellow",
        )
    yield from (
        Fact("Refused", f"{each.as_of}: {each.reason}", "red")
        for each in (status.refused or [])[:_LISTED]
    )
    yield from (Fact("Warning", warning, "yellow") for warning in status.warnings or [])


def _listed(days: Sequence[dt.date]) -> str:
    first = ", ".join(map(str, days[:_LISTED]))
    return f"{first} and {len(days) - _LISTED:,} more" if len(days) > _LISTED else first
