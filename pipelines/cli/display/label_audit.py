"""A round and a label audit, in a terminal."""

from collections.abc import Iterable

from pipelines.audits.labels.audit import LabelAudit, Score
from pipelines.audits.labels.figures import SMALL_MINORITY, SMALL_REVIEWS
from pipelines.audits.labels.handout import RoundFiles
from pipelines.cli.display.ratings import show_disputes, show_raters
from pipelines.cli.display.terminal import Fact, say, show_facts, show_figures
from pipelines.publishing import label_wording as words
from pipelines.publishing.trust import AudienceTrust
from pipelines.publishing.wording import counted, percent

_KINDS, _MISSES, _DISPUTES = 4, 10, 5


def show_handout(handout: RoundFiles) -> None:
    facts = [
        Fact(
            "Themes",
            f"{counted(handout.items, 'review')} × {counted(len(handout.themes), 'theme')}",
        ),
        Fact("Tone", counted(handout.tones, "review")),
        Fact(
            "Sheets",
            ", ".join(f"{name} ({counted(rows, 'row')})" for name, rows in handout.sheets.items()),
        ),
    ]
    for trait, kinds in handout.mix.items():
        shares = (
            f"{kind} {percent(each.sample)} ({percent(each.reviews)})"
            for kind, each in kinds.items()
        )
        facts.append(Fact(trait.capitalize(), ", ".join(list(shares)[:_KINDS])))
    kind = (
        "hold-out, from the test window"
        if handout.fixture == "holdout"
        else "regression fixture, from training"
    )
    show_facts(f"{handout.audience}, round {handout.round}: a {kind}", facts)
    say("The shares are the sample's, with the window's in brackets.", "dim")
    say(f"The sheets and guidelines.html are in {handout.folder}", wrap=False)


def show_labels(audit: LabelAudit, trust: AudienceTrust | None) -> None:
    say()
    kinds = [
        words.labeller(audit),
        f"version {audit.version}",
        *["simulated reviews"] * audit.simulated,
    ]
    say(f"{audit.subject} ({', '.join(kinds)})", "bold")
    for kind, fixture in audit.fixtures.items():
        say(words.fixture(audit, kind))
        for task, score in fixture.tasks.items():
            groups = [
                (f"{name} ({grouping})" if grouping != "topic" else name, each)
                for grouping in words.GROUPINGS
                if len(found := getattr(score, f"by_{grouping}")) > 1
                for name, each in found.items()
            ]
            _show_scores(
                f"{words.TASKS[task]}, {words.FIXTURES[kind].lower()}", [("All", score), *groups]
            )
            say(
                f"Of {counted(score.submitted, 'case')}, it answered {score.answered:,} and got {score.correct:,} "
                f"right. Always giving the commonest label would get {percent(score.commonest)}."
                + f" People tied or were unsure on {counted(score.undecided, 'more case')}."
                * bool(score.undecided),
                "dim",
            )
    say(
        "Answered is of the submitted, right is of the answered, and of all is right ÷ submitted.",
        "dim",
    )
    say(
        f"* Small: under {SMALL_REVIEWS} answered reviews, or under {SMALL_MINORITY} cases with a rarer label.",
        "dim",
    )
    for panel in audit.panels:
        say()
        say(f"The raters of {panel.task}", "bold")
        show_raters(panel.raters, panel.model)
        show_disputes(panel.disputed[:_DISPUTES])
    if audit.misses:
        say()
        say("Some of the regression fixture's misses", "bold")
    for miss in audit.misses[:_MISSES]:
        say(
            f"  {miss.item} {miss.topic}: people say {miss.people}, and the labeller {miss.labeller or 'does not know'}"
        )
    say()
    for each in audit.reliability:
        say(words.reliability(each))
    for task, standing in trust.standings.items() if trust else ():
        sentence = f"{words.TASKS[task]}: {standing.status}, since {standing.reason} ({', '.join(standing.families)})."
        say(sentence, "yellow" if standing.status == "weak" else "")


def _show_scores(title: str, scores: Iterable[tuple[str, Score]]) -> None:
    rows = [
        [
            name + " *" * score.small,
            f"{score.reviews:,}",
            *words.shares(score),
            "none" if score.kappa.value is None else words.two_places(score.kappa.value),
            words.bounds(score.kappa.interval).replace(" to ", "…") if score.kappa.interval else "",
        ]
        for name, score in scores
    ]
    show_figures([title, "Reviews", "Answered", "Right", "Of all", "κ", "95% interval"], rows)
