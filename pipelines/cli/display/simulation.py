"""Interventions and a simulator's audit, in a terminal."""

from collections.abc import Sequence

from pipelines.audits.figures import Probe
from pipelines.audits.interventions.audit import Interventions
from pipelines.audits.simulators.audit import SimulatorAudit
from pipelines.audits.simulators.behaviour import HEADLINES
from pipelines.cli.display.terminal import say, show_figures
from pipelines.publishing import simulation_wording as words
from pipelines.publishing.wording import counted

_FAULTS_SHOWN = 10


def show_interventions(audit: Interventions) -> None:
    say()
    say(
        f"{audit.audience}, with {words.engine(audit)}" + " (simulated reviews)" * audit.simulated,
        "bold",
    )
    say(words.intervened(audit))
    _show_probes(audit.probes)


def show_simulator(audit: SimulatorAudit) -> None:
    say()
    say(audit.name + " (simulated)" * (audit.simulated or audit.consistency.simulated), "bold")
    say(words.setting(audit))
    groups = words.groups(audit)
    for name, group in groups.items():
        if not group.pending:
            rows = words.rows(group.figures)
            show_figures(
                [name, "Figure", "Baseline", ""],
                [
                    [_lines(*row[:2]), _lines(*row[2:4]), _lines(*row[4:6]), row.verdict]
                    for row in rows
                ],
            )
        if name == "Behaviour" and audit.behaviour.segments:
            _show_segments(audit)
    if audit.probes:
        _show_probes(audit.probes)
    faults = [each for each in audit.verdicts if each.verdict == "contradicted"]
    for each in faults[:_FAULTS_SHOWN]:
        reading = f", read as “{each.read_as}”," if each.read_as else ""
        say(f"Passage {each.passage}: “{each.claim}”{reading} contradicts “{each.entry}”")
    if faults[_FAULTS_SHOWN:]:
        say(f"--json gives the other {len(faults) - _FAULTS_SHOWN:,}.", "dim")
    for name, reason in (
        {name: each.pending for name, each in groups.items()} | {"Probes": audit.probes_pending}
    ).items():
        if reason:
            say(f"{name}: pending, since {reason}.", "dim")
    say(
        "A figure with a baseline passes if its whole 95% lead is for the better; an ECE, if it is small.",
        "dim",
    )


def _show_segments(audit: SimulatorAudit) -> None:
    rows: list[list[str | tuple[str, ...]]] = []
    for name, segment in audit.behaviour.segments.items():
        size = f"{counted(segment.events, 'event')}, {counted(segment.users, 'user')}"
        rows.append(
            [
                (words.title(name), size),
                *(_lines(row.value, row.baseline) for row in words.rows(segment.figures)),
            ]
        )
    show_figures(
        [
            "Segment, over its baseline",
            *(words.title(name).replace(" ", "\n") for name in HEADLINES),
        ],
        rows,
    )


def _show_probes(probes: Sequence[Probe]) -> None:
    rows: list[list[str | tuple[str, ...]]] = [
        [
            _lines(words.title(each.name), words.parts(each)),
            "none" if each.effect is None else words.number(each.effect),
            words.verdict(each),
        ]
        for each in probes
    ]
    show_figures(["Probe", "Effect", ""], rows)
    for each in probes:
        if each.reason:
            say(f"{words.title(each.name)}: pending, since {each.reason}.")
        elif not each.passed:
            say(
                f"{words.title(each.name)} fails. {each.change} Expected: {each.expectation} {each.rule}"
            )


def _lines(*lines: str) -> tuple[str, ...]:
    return tuple(filter(None, lines))
