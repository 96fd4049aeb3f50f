"""Scoring a simulator's state against the true state that the log records."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pipelines.audits.agreement.ratings import Floats
from pipelines.audits.cases import Case, against_baseline, never, share_against_baseline
from pipelines.audits.figures import Figure, FigureGroup
from pipelines.audits.simulators.replay import EventKey, Study

_LEAST_CHANGE = 1e-6
_LEAST_JUMP = 0.3
_WINDOW = 7
"""The error before a jump is a mean over this many events, and must stay halved for as many."""
_LEAST_FOLLOW_UP = 10

States = Mapping[EventKey, Mapping[str, float]]


def measure_states(study: Study, states: States) -> FigureGroup:
    """The figures on the simulator's states in the test period."""
    tested = {
        key: state for key, state in states.items() if state and study.event(key).time >= study.cut
    }
    if not tested:
        return FigureGroup(pending="the simulator gives no state")

    violations = []
    errors: list[Case] = []
    cosines: list[Case] = []
    directions: dict[str, list[tuple[int, bool, bool]]] = defaultdict(list)
    for (user, position), state in tested.items():
        in_bounds = all(0 <= value <= 1 for value in state.values())
        violations.append((user, float(not in_bounds)))
        fields, real, simulated = _changes_at(study, states, user, position)
        if not fields:
            continue
        # The baseline for the error and the cosine predicts no change.
        errors.append((user, float(np.mean((simulated - real) ** 2)), float(np.mean(real**2))))
        real_size = np.linalg.norm(real)
        if real_size > _LEAST_CHANGE:
            sizes = max(float(real_size * np.linalg.norm(simulated)), _LEAST_CHANGE**2)
            cosines.append((user, float(simulated @ real / sizes), 0))
        for name, real_change, simulated_change in zip(fields, real, simulated, strict=True):
            if abs(real_change) > _LEAST_CHANGE:
                directions[name].append((user, real_change * simulated_change > 0, real_change > 0))

    if any(study.event(key).state for key in tested):
        reason = "the simulator has no field of the true state"
    else:
        reason = "the log has no true state"
    figures = {
        "change_mse": against_baseline(errors, reason, -1),
        "change_cosine": against_baseline(cosines, reason),
    }
    for name, changes in sorted(directions.items()):
        figures[f"direction:{name}"] = share_against_baseline(_direction_cases(changes), reason)
    if not directions:
        figures["direction"] = Figure(reason=reason)
    figures["bound_violations"] = never(violations, reason)
    figures["half_life"] = _half_life(
        list(_adaptation_times(study, states)), "no true preference jumps" if errors else reason
    )
    return FigureGroup(figures=figures)


def _changes_at(
    study: Study, states: States, user: int, position: int
) -> tuple[list[str], Floats, Floats]:
    """The fields in both kinds of state, with their true and simulated changes at one event."""
    if position == 0:
        return [], np.empty(0), np.empty(0)
    real_before = study.event((user, position - 1)).state or {}
    real_after = study.event((user, position)).state or {}
    before = states.get((user, position - 1), {})
    after = states[user, position]
    fields = sorted(real_before.keys() & real_after.keys() & before.keys() & after.keys())
    real = np.array([real_after[name] - real_before[name] for name in fields])
    simulated = np.array([after[name] - before[name] for name in fields])
    return fields, real, simulated


def _direction_cases(changes: list[tuple[int, bool, bool]]) -> list[Case]:
    """Add the score of a baseline that always predicts the commoner direction.

    A change is its user, whether the simulator had the right sign, and whether the true value rose.
    """
    mostly_rises = statistics.fmean(rose for _, _, rose in changes) >= 0.5
    return [(user, float(right), float(rose == mostly_rises)) for user, right, rose in changes]


def _adaptation_times(study: Study, states: States) -> Iterator[float]:
    """For each jump in a true taste in the test period, how long the simulator took to follow."""
    for user, trajectory in enumerate(study.log.users):
        events = trajectory.events
        for position in range(_WINDOW, len(events) - _LEAST_FOLLOW_UP):
            if events[position].time < study.cut:
                continue
            before = events[position - 1].state or {}
            after = events[position].state or {}
            start = states.get((user, position - 1), {})
            for name in before.keys() & after.keys() & start.keys():
                if name.startswith("taste") and abs(after[name] - before[name]) >= _LEAST_JUMP:
                    simulated = [
                        states.get((user, each), {}).get(name, start[name])
                        for each in range(position - _WINDOW, len(events))
                    ]
                    yield _events_to_halve(np.abs(np.array(simulated) - after[name]))


def _events_to_halve(errors: Floats) -> float:
    """How many events pass until the error halves and stays halved, or infinity if it never does.

    The first `_WINDOW` errors are from before the jump.
    """
    is_halved = errors[_WINDOW:] <= errors[:_WINDOW].mean() / 2
    stays_halved = sliding_window_view(is_halved, _WINDOW).all(axis=1)
    return int(stays_halved.argmax()) + 1 if stays_halved.any() else math.inf


def _half_life(times: list[float], reason_if_empty: str) -> Figure:
    if not times:
        return Figure(reason=reason_if_empty)
    median = statistics.median(times)
    if math.isinf(median):
        return Figure(
            n=len(times), passed=False, reason="it never goes half of the way after most jumps"
        )
    return Figure(value=median, n=len(times), passed=True)
