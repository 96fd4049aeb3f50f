"""Printing the interventions audit and the simulator audit."""

from collections.abc import Mapping, Sequence

from pipelines.audits.figures import Figure, Probe
from pipelines.audits.interventions.audit import Interventions
from pipelines.audits.simulators.audit import SimulatorAudit
from pipelines.audits.simulators.behaviour import HEADLINES
from pipelines.cli.display.terminal import say, show_figures
from pipelines.publishing import simulation_wording as words
from pipelines.publishing.wording import counted

_CONTRADICTIONS_SHOWN = 10

_TableRow = list[str | tuple[str, ...]]


def show_interventions(audit: Interventions) -> None:
    """Print each probe's effect and verdict."""
    title = f"{audit.audience}, with {words.engine(audit)}"
    if audit.simulated:
        title += " (simulated reviews)"
    say()
    say(title, "bold")
    say(words.describe_interventions(audit))
    _show_probes(audit.probes)


def show_simulator(audit: SimulatorAudit) -> None:
    """Print the figures that were measured, and why the others are pending."""
    is_simulated = audit.simulated or audit.consistency.simulated
    say()
    say(f"{audit.name} (simulated)" if is_simulated else audit.name, "bold")
    say(words.describe_audit(audit))
    groups = words.groups(audit)
    for name, group in groups.items():
        if not group.pending:
            _show_group(name, group.figures)
        if name == "Behaviour" and audit.behaviour.segments:
            _show_segments(audit)
    if audit.probes:
        _show_probes(audit.probes)
    _show_contradictions(audit)

    reasons = {name: group.pending for name, group in groups.items()}
    reasons["Probes"] = audit.probes_pending
    for name, reason in reasons.items():
        if reason:
            say(f"{name}: pending, since {reason}.", "dim")
    say(
        "A figure with a baseline passes if its whole 95% lead is for the better; "
        "an ECE, if it is small.",
        "dim",
    )


def _show_group(title: str, figures: Mapping[str, Figure]) -> None:
    rows: list[_TableRow] = [
        [
            _cell(row.name, row.about),
            _cell(row.value, row.interval),
            _cell(row.baseline, row.baseline_name),
            row.verdict,
        ]
        for row in words.rows(figures)
    ]
    show_figures([title, "Figure", "Baseline", ""], rows)


def _show_segments(audit: SimulatorAudit) -> None:
    rows: list[_TableRow] = []
    for name, segment in audit.behaviour.segments.items():
        size = f"{counted(segment.events, 'event')}, {counted(segment.users, 'user')}"
        figures = [_cell(row.value, row.baseline) for row in words.rows(segment.figures)]
        rows.append([(words.title(name), size), *figures])
    titles = [words.title(name).replace(" ", "\n") for name in HEADLINES]
    show_figures(["Segment, over its baseline", *titles], rows)


def _show_probes(probes: Sequence[Probe]) -> None:
    rows: list[_TableRow] = [
        [
            _cell(words.title(probe.name), words.parts(probe)),
            "none" if probe.effect is None else words.number(probe.effect),
            words.verdict(probe),
        ]
        for probe in probes
    ]
    show_figures(["Probe", "Effect", ""], rows)
    for probe in probes:
        title = words.title(probe.name)
        if probe.reason:
            say(f"{title}: pending, since {probe.reason}.")
        elif not probe.passed:
            say(f"{title} fails. {probe.change} Expected: {probe.expectation} {probe.rule}")


def _show_contradictions(audit: SimulatorAudit) -> None:
    contradicted = [verdict for verdict in audit.verdicts if verdict.verdict == "contradicted"]
    for verdict in contradicted[:_CONTRADICTIONS_SHOWN]:
        reading = f", read as “{verdict.read_as}”," if verdict.read_as else ""
        say(f"Passage {verdict.passage}: “{verdict.claim}”{reading} contradicts “{verdict.entry}”")
    others = len(contradicted) - _CONTRADICTIONS_SHOWN
    if others > 0:
        say(f"--json gives the other {others:,}.", "dim")


def _cell(*lines: str) -> tuple[str, ...]:
    """A table cell made of those lines that are not empty."""
    return tuple(filter(None, lines))
