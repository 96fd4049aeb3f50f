"""Every group of figures that a simulator and a log allow."""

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
from pipelines.audits.simulators.protocol import Simulator, blamed, load_simulator
from pipelines.audits.simulators.replay import Said, Study, replay
from pipelines.audits.simulators.states import measure_states
from pipelines.audits.simulators.twins import Twins
from pipelines.store.store import Store

_NO_LOG = "no trajectories were given"
_IN_THE_TIMES = "continued is a proxy, which the times in a file of predictions give away"


@dataclass(frozen=True)
class Fidelity:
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
    if request.predictions:
        said, notes = read_predictions(Path(request.predictions), study, pseudonyms(store))
        found = measure_fidelity(study, said, None)
        found.notes.extend(notes)
        return found
    progress("Replaying the events")
    if not request.simulator:
        return measure_fidelity(study, replay(study, ours := PersonaSimulator()), ours)
    theirs = load_simulator(request.simulator)
    with blamed(request.simulator):
        return measure_fidelity(study, replay(study, theirs), theirs)


def measure_fidelity(study: Study, said: Said, simulator: Simulator | None) -> Fidelity:
    """With no simulator, what it said came from a file."""
    test, twins = study.events.filter("test"), None if simulator is None else Twins(simulator)
    withheld = {"continued": _IN_THE_TIMES} if simulator is None and study.log.proxy else {}
    credit, traces = measure_credit(study, said.credits, twins)
    return Fidelity(
        split=LogSplit(
            cut=study.cut,
            users=len(study.log.users),
            test_users=test["user"].n_unique(),
            train_events=len(study.events) - len(test),
            test_events=len(test),
        ),
        continued_is_proxy=bool(study.log.proxy),
        behaviour=measure_behaviour(study, said.predictions, withheld),
        state=measure_states(study, said.states),
        credit=credit,
        probes=run_probes(study, twins) if twins else [],
        probes_pending=None if twins else "a file of predictions cannot be asked again",
        traces=traces,
        notes=list(study.log.notes),
    )
