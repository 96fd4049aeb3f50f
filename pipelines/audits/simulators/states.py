"""A simulator's state against the true one."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pipelines.audits.cases import Case, against_baseline, never, share_against_baseline
from pipelines.audits.figures import Figure, FigureGroup
from pipelines.audits.simulators.replay import Place, Study

_STILL = 1e-6
_JUMP = 0.3
_HELD, _LEAST_FOLLOW_UP = 7, 10

States = Mapping[Place, Mapping[str, float]]


def measure_states(study: Study, states: States) -> FigureGroup:
    tested = {
        place: state
        for place, state in states.items()
        if state and study.event(place).time >= study.cut
    }
    if not tested:
        return FigureGroup(pending="the simulator gives no state")
    strays = [
        (user, float(any(not 0 <= value <= 1 for value in state.values())))
        for (user, _), state in tested.items()
    ]
    errors: list[Case] = []
    cosines: list[Case] = []
    directions: dict[str, list[Case]] = defaultdict(list)
    for (user, at), state in tested.items():
        sides = (
            study.event((user, at - 1)).state,
            study.event((user, at)).state,
            states.get((user, at - 1)),
            state,
        )
        if not (at and (fields := sorted(set.intersection(*(set(side or ()) for side in sides))))):
            continue
        was, now, said_was, said_now = (
            np.array([(side or {})[name] for name in fields]) for side in sides
        )
        real, said = now - was, said_now - said_was
        errors.append((user, float(np.mean((said - real) ** 2)), float(np.mean(real**2))))
        if (size := np.linalg.norm(real)) > _STILL:
            cosines.append(
                (user, float(said @ real / max(size * np.linalg.norm(said), _STILL**2)), 0)
            )
        for name, true, given in zip(fields, real, said, strict=True):
            if abs(true) > _STILL:
                directions[name].append((user, float(true * given > 0), float(true > 0)))
    truthful = any(study.event(place).state for place in tested)
    lack = (
        "the simulator has no field of the true state" if truthful else "the log has no true state"
    )
    return FigureGroup(
        figures={
            "change_mse": against_baseline(errors, lack, -1),
            "change_cosine": against_baseline(cosines, lack),
            **{
                f"direction:{name}": share_against_baseline(_against_usual(each), lack)
                for name, each in sorted(directions.items())
            },
            **({} if directions else {"direction": Figure(reason=lack)}),
            "bound_violations": never(strays, lack),
            "half_life": _half_life(
                list(_adaptations(study, states)), "no true preference jumps" if errors else lack
            ),
        }
    )


def _against_usual(cases: list[Case]) -> list[Case]:
    """The baseline always says the commoner direction."""
    rises = statistics.fmean(rose for *_, rose in cases) >= 0.5
    return [(user, right, float(rose == rises)) for user, right, rose in cases]


def _adaptations(study: Study, states: States) -> Iterator[float]:
    """After each jump in a true taste: the events until the gap to it halves and stays so, or infinity."""
    for user, trajectory in enumerate(study.log.users):
        events = trajectory.events
        for at in range(_HELD, len(events) - _LEAST_FOLLOW_UP):
            was, now, start = (
                events[at - 1].state or {},
                events[at].state or {},
                states.get((user, at - 1), {}),
            )
            for name in (
                was.keys() & now.keys() & start.keys() if events[at].time >= study.cut else ()
            ):
                if name.startswith("taste") and abs(now[name] - was[name]) >= _JUMP:
                    said = (
                        states.get((user, each), {}).get(name, start[name])
                        for each in range(at - _HELD, len(events))
                    )
                    gaps = np.abs(np.fromiter(said, float) - now[name])
                    held = sliding_window_view(gaps[_HELD:] <= gaps[:_HELD].mean() / 2, _HELD).all(
                        axis=1
                    )
                    yield int(held.argmax()) + 1 if held.any() else math.inf


def _half_life(waits: list[float], lack: str) -> Figure:
    if not waits:
        return Figure(reason=lack)
    if math.isinf(median := statistics.median(waits)):
        return Figure(
            n=len(waits), passed=False, reason="it never goes half of the way after most jumps"
        )
    return Figure(value=median, n=len(waits), passed=True)
