"""Measuring a simulator's fidelity to a log: its behaviour, state, credit and probes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pipelines.audits.figures import FigureGroup, Probe
from pipelines.audits.simulators.audit import Behaviour, LogSplit, Trace
from pipelines.audits.simulators.behaviour import measure_behaviour
from pipelines.audits.simulators.builtin import PersonaSimulator
from pipelines.audits.simulators.credit import measure_credit
from pipelines.audits.simulators.definition import SimulatorRequest
from pipelines.audits.simulators.log_file import pseudonyms
from pipelines.audits.simulators.predictions import read_predictions
from pipelines.audits.simulators.probes import run_probes
from pipelines.audits.simulators.protocol import Simulator, load_simulator, running_user_code
from pipelines.audits.simulators.replay import SimulatorOutput, Study, replay
from pipelines.audits.simulators.states import measure_states
from pipelines.audits.simulators.twins import NO_SIMULATOR, Twins
from pipelines.store.store import Store

_NO_LOG = "no trajectories were given"
_PROXY_IS_LEAKED = "continued is a proxy, which the times in a file of predictions give away"


@dataclass(frozen=True)
class Fidelity:
    """The parts of a simulator's audit that need a log. The defaults are for having none."""

    split: LogSplit | None = None
    continued_is_proxy: bool = False
    behaviour: Behaviour = field(default_factory=lambda: Behaviour(pending=_NO_LOG))
    state: FigureGroup = field(default_factory=lambda: FigureGroup(pending=_NO_LOG))
    credit: FigureGroup = field(default_factory=lambda: FigureGroup(pending=_NO_LOG))
    probes: list[Probe] = field(default_factory=list)
    probes_pending: str | None = _NO_LOG
    traces: list[Trace] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def fidelity_of(
    request: SimulatorRequest, study: Study, store: Store, progress: Callable[[str], None]
) -> Fidelity:
    """Measure the request's file of predictions, its simulator, or else the built-in simulator."""
    if request.predictions:
        output, notes = read_predictions(Path(request.predictions), study, pseudonyms(store))
        fidelity = measure_fidelity(study, output, None)
        fidelity.notes.extend(notes)
        return fidelity
    progress("Replaying the events")
    if not request.simulator:
        built_in = PersonaSimulator()
        return measure_fidelity(study, replay(study, built_in), built_in)
    simulator = load_simulator(request.simulator)
    with running_user_code(request.simulator):
        return measure_fidelity(study, replay(study, simulator), simulator)


def measure_fidelity(
    study: Study, output: SimulatorOutput, simulator: Simulator | None
) -> Fidelity:
    """Score a simulator's output. `simulator` is None if the output was read from a file."""
    test = study.events.filter("test")
    twins = None if simulator is None else Twins(simulator)
    withheld = {"continued": _PROXY_IS_LEAKED} if simulator is None and study.log.proxy else {}
    credit, traces = measure_credit(study, output.credits, twins)
    return Fidelity(
        split=LogSplit(
            cut=study.cut,
            users=len(study.log.users),
            test_users=test["user"].n_unique(),
            train_events=len(study.events) - len(test),
            test_events=len(test),
        ),
        continued_is_proxy=bool(study.log.proxy),
        behaviour=measure_behaviour(study, output.predictions, withheld),
        state=measure_states(study, output.states),
        credit=credit,
        probes=run_probes(study, twins) if twins else [],
        probes_pending=None if twins else NO_SIMULATOR,
        traces=traces,
        notes=list(study.log.notes),
    )
