"""Measuring how a simulator uses feedback.

Does it credit the right earlier events? Do its predictions change? Can the feedback be retracted?
"""

from collections.abc import Mapping, Sequence

import numpy as np

from pipelines.audits.cases import Case, against_baseline, never, share
from pipelines.audits.figures import Figure, FigureGroup
from pipelines.audits.simulators.audit import Change, Trace
from pipelines.audits.simulators.protocol import Retracting
from pipelines.audits.simulators.replay import EventKey, Study
from pipelines.audits.simulators.twins import (
    EXACT,
    NO_SIMULATOR,
    NOT_REPEATABLE,
    Twins,
    largest_difference,
    without_feedback,
)

_TRACED_FEEDBACKS = 40
_TRACED_EVENTS = 10
_LONGEST_HISTORY = 200

Credit = Mapping[str, float]
"""How much of one feedback each event is credited with, by event id."""


def measure_credit(
    study: Study, credits: Mapping[EventKey, Credit], twins: Twins | None
) -> tuple[FigureGroup, list[Trace]]:
    """The figures on the test period's feedback, and traces of what some of it changed.

    `twins` is None if the credit came from a file of predictions.
    """
    with_feedback = study.events.filter("test").drop_nulls("feedback")
    keys = with_feedback.select("user", "position").rows()
    if not keys:
        return FigureGroup(pending="the test period has no feedback"), []
    figures = _score_credit(study, keys, credits)

    user, position = keys[0]
    history = study.log.users[user].events[: position + 1]
    if twins is None or not twins.are_alike(history, history[-1:]):
        pending = Figure(reason=NOT_REPEATABLE if twins else NO_SIMULATOR)
        return FigureGroup(figures=figures | {"traced": pending, "rollback_scars": pending}), []

    traceable = [
        (user, position)
        for user, position in keys
        if position + 1 < len(study.log.users[user].events)
    ]
    step = max(1, len(traceable) // _TRACED_FEEDBACKS)
    traces, changed, scars = [], [], []
    for user, position in traceable[::step][:_TRACED_FEEDBACKS]:
        credit = credits.get((user, position), {})
        trace, left_scar = _trace_feedback(study, (user, position), credit, twins)
        traces.append(trace)
        changed.append((user, float(bool(trace.changes))))
        if left_scar is not None:
            scars.append((user, float(left_scar)))
    can_retract = isinstance(twins.simulator, Retracting)
    figures["traced"] = share(changed, "no event follows a feedback", lambda value: value > 0)
    figures["rollback_scars"] = never(
        scars, "no feedback changed anything" if can_retract else "the simulator cannot retract"
    )
    return FigureGroup(figures=figures), traces


def _score_credit(
    study: Study, keys: Sequence[EventKey], credits: Mapping[EventKey, Credit]
) -> dict[str, Figure]:
    """Score credit against the log's true culprits and gains."""
    if not credits:
        pending = Figure(reason="the simulator gives no credit")
        return dict.fromkeys(("culprit_f1", "credit_ndcg", "repair_correlation"), pending)
    f1s: list[Case] = []
    ndcgs: list[Case] = []
    correlations: list[Case] = []
    for user, position in keys:
        event = study.event((user, position))
        assert event.feedback
        if event.revisit:
            continue  # Its feedback is often about the first visit, which the baseline never names.
        credit = credits.get((user, position), {})
        # The baseline gives all the credit to the event at which the feedback came.
        baseline = {event.id or "": 1.0}
        culprits = set(event.feedback.culprits or ())
        if culprits:
            ids = [each.id or "" for each in study.log.users[user].events[: position + 1]]
            f1s.append((user, f1(credit, culprits), f1(baseline, culprits)))
            ndcgs.append((user, ndcg(credit, culprits, ids), ndcg(baseline, culprits, ids)))
        gains = event.feedback.gains
        if gains and len(set(gains.values())) > 1:
            correlations.append((user, correlation(credit, gains), correlation(baseline, gains)))
    return {
        "culprit_f1": against_baseline(f1s, "the log has no true culprits"),
        "credit_ndcg": against_baseline(ndcgs, "the log has no true culprits"),
        "repair_correlation": against_baseline(correlations, "the log has no true gains"),
    }


def f1(credit: Credit, culprits: set[str]) -> float:
    """The F1 score of the events that have at least half of the top credit."""
    threshold = max(credit.values(), default=0) / 2
    blamed = {event for event, amount in credit.items() if amount > 0 and amount >= threshold}
    return 2 * len(blamed & culprits) / (len(blamed) + len(culprits))


def ndcg(credit: Credit, culprits: set[str], events: Sequence[str]) -> float:
    """The nDCG of events ranked by credit. The later event wins a tie, as in the baseline."""
    ranked = sorted(events, key=lambda event: credit.get(event, 0))[::-1]
    discounts = 1 / np.log2(np.arange(len(ranked)) + 2)
    is_culprit = [event in culprits for event in ranked]
    return float(discounts @ is_culprit / discounts[: len(culprits)].sum())


def correlation(credit: Credit, gains: Credit) -> float:
    """Pearson's correlation of credit with gain, or 0 if every event has the same credit."""
    amounts = [credit.get(event, 0) for event in gains]
    if np.ptp(amounts) <= EXACT:
        return 0
    return float(np.corrcoef(amounts, list(gains.values()))[0, 1])


def _trace_feedback(
    study: Study, key: EventKey, credit: Credit, twins: Twins
) -> tuple[Trace, bool | None]:
    """Follow two twins who differ only in this feedback, and then retract it.

    The second result is whether the twins still differ after the retraction. It is None if the
    simulator cannot retract, or if there was no difference to undo.
    """
    user_number, position = key
    user = study.log.users[user_number]
    event = user.events[position]
    assert event.feedback
    history = user.events[max(0, position - _LONGEST_HISTORY) : position]
    later_events = user.events[position + 1 : position + 1 + _TRACED_EVENTS]
    treated = twins.new_user([*history, event])
    control = twins.new_user([*history, without_feedback(event)])

    changes = []
    for later in later_events:
        with_feedback = twins.predict(treated, later.shown())
        without = twins.predict(control, later.shown())
        changes += [
            Change(event=later.id or "", outcome=name, without=without[name], with_feedback=value)
            for name, value in with_feedback.items()
            if name in without and abs(value - without[name]) > EXACT
        ]
        twins.observe(treated, [later])
        twins.observe(control, [later])
    trace = Trace(
        user=user.user_id,
        event=event.id,
        value=event.feedback.value,
        credit=credit,
        changes=changes,
    )

    # The twins are asked about each of these items, as of the last event that they saw.
    upcoming = [
        later_events[-1].model_copy(update={"item": each.item, "tags": each.tags})
        for each in (event, *later_events)
    ]
    expected = twins.snapshot(control, upcoming)
    if not isinstance(twins.simulator, Retracting):
        return trace, None
    if largest_difference(twins.snapshot(treated, upcoming), expected) <= EXACT:
        return trace, None
    twins.simulator.retract(treated, event.id or "")
    return trace, largest_difference(twins.snapshot(treated, upcoming), expected) > EXACT
