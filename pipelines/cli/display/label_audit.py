"""Printing a drawn round and a label audit."""

from pipelines.audits.labels.audit import LabelAudit, Score, TaskScore
from pipelines.audits.labels.figures import SMALL_MINORITY, SMALL_REVIEWS
from pipelines.audits.labels.handout import RoundFiles
from pipelines.cli.display.ratings import show_disputes, show_raters
from pipelines.cli.display.terminal import Fact, say, show_facts, show_figures
from pipelines.publishing import label_wording as words
from pipelines.publishing.trust import AudienceTrust
from pipelines.publishing.wording import counted, percent

_VALUES_SHOWN = 4
_MISSES_SHOWN = 10
_DISPUTES_SHOWN = 5


def show_handout(handout: RoundFiles) -> None:
    """Print what a round holds, and how its sample compares with the window."""
    themes = f"{counted(handout.items, 'review')} × {counted(len(handout.themes), 'theme')}"
    sheets = [f"{name} ({counted(rows, 'row')})" for name, rows in handout.sheets.items()]
    facts = [
        Fact("Themes", themes),
        Fact("Tone", counted(handout.tones, "review")),
        Fact("Sheets", ", ".join(sheets)),
    ]
    for trait, shares in handout.mix.items():
        values = [
            f"{value} {percent(share.sample)} ({percent(share.reviews)})"
            for value, share in shares.items()
        ]
        facts.append(Fact(trait.capitalize(), ", ".join(values[:_VALUES_SHOWN])))
    if handout.fixture == "holdout":
        kind = "hold-out, from the test window"
    else:
        kind = "regression fixture, from training"
    show_facts(f"{handout.audience}, round {handout.round}: a {kind}", facts)
    say("The shares are the sample's, with the window's in brackets.", "dim")
    say(f"The sheets and guidelines.html are in {handout.folder}", wrap=False)


def show_labels(audit: LabelAudit, trust: AudienceTrust | None) -> None:
    """Print the labeller's scores, the raters, some misses, and whether the labels pass."""
    tags = [words.labeller(audit), f"version {audit.version}"]
    if audit.simulated:
        tags.append("simulated reviews")
    say()
    say(f"{audit.subject} ({', '.join(tags)})", "bold")
    for kind, fixture in audit.fixtures.items():
        say(words.fixture(audit, kind))
        for task, score in fixture.tasks.items():
            _show_task(f"{words.TASKS[task]}, {words.FIXTURES[kind].lower()}", score)
    say(
        "Answered is of the submitted, right is of the answered, and of all is right ÷ submitted.",
        "dim",
    )
    say(
        f"* Small: under {SMALL_REVIEWS} answered reviews, "
        f"or under {SMALL_MINORITY} cases with a rarer label.",
        "dim",
    )

    for panel in audit.panels:
        say()
        say(f"The raters of {panel.task}", "bold")
        show_raters(panel.raters, panel.model)
        show_disputes(panel.disputed[:_DISPUTES_SHOWN])
    if audit.misses:
        say()
        say("Some of the regression fixture's misses", "bold")
    for miss in audit.misses[:_MISSES_SHOWN]:
        label = miss.labeller or "does not know"
        say(f"  {miss.item} {miss.topic}: people say {miss.people}, and the labeller {label}")

    say()
    for reliability in audit.reliability:
        say(words.reliability(reliability))
    if trust:
        for task, standing in trust.standings.items():
            families = ", ".join(standing.families)
            say(
                f"{words.TASKS[task]}: {standing.status}, since {standing.reason} ({families}).",
                "yellow" if standing.status == "weak" else "",
            )


def _show_task(title: str, score: TaskScore) -> None:
    rows = [_score_row("All", score)]
    for grouping in words.GROUPINGS:
        groups = getattr(score, f"by_{grouping}")
        if len(groups) > 1:
            suffix = "" if grouping == "topic" else f" ({grouping})"
            rows += [_score_row(name + suffix, group) for name, group in groups.items()]
    show_figures([title, "Reviews", "Answered", "Right", "Of all", "κ", "95% interval"], rows)

    summary = (
        f"Of {counted(score.submitted, 'case')}, it answered {score.answered:,} "
        f"and got {score.correct:,} right. "
        f"Always giving the commonest label would get {percent(score.commonest)}."
    )
    if score.undecided:
        summary += f" People tied or were unsure on {counted(score.undecided, 'more case')}."
    say(summary, "dim")


def _score_row(name: str, score: Score) -> list[str]:
    kappa = score.kappa
    return [
        f"{name} *" if score.small else name,
        f"{score.reviews:,}",
        *words.shares(score),
        "none" if kappa.value is None else words.two_places(kappa.value),
        words.bounds(kappa.interval).replace(" to ", "…") if kappa.interval else "",
    ]
