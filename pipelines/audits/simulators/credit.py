"""Which events a simulator blames for delayed feedback, what the feedback changes, and whether it can be taken back."""

from collections.abc import Mapping, Sequence

import numpy as np

from pipelines.audits.cases import Case, against_baseline, never, share
from pipelines.audits.figures import Figure, FigureGroup
from pipelines.audits.simulators.audit import Change, Trace
from pipelines.audits.simulators.protocol import Retracting
from pipelines.audits.simulators.replay import Place, Study
from pipelines.audits.simulators.twins import EXACT, UNSTEADY, Twins, apart, silenced

_FOLLOWED, _LATER, _LONGEST_HISTORY = 40, 10, 200

Credit = Mapping[str, float]


def measure_credit(
    study: Study, credits: Mapping[Place, Credit], twins: Twins | None
) -> tuple[FigureGroup, list[Trace]]:
    places = study.events.filter("test").drop_nulls("feedback").select("user", "place").rows()
    if not places:
        return FigureGroup(pending="the test period has no feedback"), []
    scores: dict[str, list[Case]] = {"culprit_f1": [], "credit_ndcg": [], "repair_correlation": []}
    for place in places if credits else ():
        event, ours = study.event(place), credits.get(place, {})
        assert event.feedback
        both, culprits, gains = (
            (ours, {event.id or "": 1.0}),
            set(event.feedback.culprits or ()),
            event.feedback.gains,
        )
        if culprits:
            scores["culprit_f1"].append((place[0], f1(both[0], culprits), f1(both[1], culprits)))
            ids = [each.id or "" for each in study.log.users[place[0]].events[: place[1] + 1]]
            scores["credit_ndcg"].append(
                (place[0], ndcg(both[0], culprits, ids), ndcg(both[1], culprits, ids))
            )
        if gains and len(set(gains.values())) > 1:
            scores["repair_correlation"].append(
                (place[0], correlation(both[0], gains), correlation(both[1], gains))
            )
    figures = {
        name: against_baseline(
            cases, f"the log has no true {truth}" if credits else "the simulator gives no credit"
        )
        for (name, cases), truth in zip(
            scores.items(), ("culprits", "culprits", "gains"), strict=True
        )
    }
    first = study.log.users[places[0][0]].events[: places[0][1] + 1]
    if twins is None or not twins.are_alike(first, first[-1:]):
        lack = Figure(reason=UNSTEADY if twins else "a file of predictions cannot be asked again")
        return FigureGroup(figures=figures | {"traced": lack, "rollback_scars": lack}), []

    followed = [place for place in places if place[1] + 1 < len(study.log.users[place[0]].events)]
    followed = followed[:: max(1, len(followed) // _FOLLOWED)][:_FOLLOWED]
    results = [_follow(study, place, credits.get(place, {}), twins) for place in followed]
    traced = [
        (place[0], float(bool(trace.changes)))
        for place, (trace, _) in zip(followed, results, strict=True)
    ]
    scars = [
        (place[0], scar)
        for place, (_, scar) in zip(followed, results, strict=True)
        if scar is not None
    ]
    retracts = isinstance(twins.simulator, Retracting)
    figures |= {
        "traced": share(traced, "no event follows a feedback", lambda value: value > 0),
        "rollback_scars": never(
            scars, "no feedback changed anything" if retracts else "the simulator cannot retract"
        ),
    }
    return FigureGroup(figures=figures), [trace for trace, _ in results]


def f1(credit: Credit, culprits: set[str]) -> float:
    """An event is blamed when it has at least half as much credit as any."""
    blamed = {name for name, given in credit.items() if 0 < given >= max(credit.values()) / 2}
    return 2 * len(blamed & culprits) / (len(blamed) + len(culprits))


def ndcg(credit: Credit, culprits: set[str], events: Sequence[str]) -> float:
    """Of the user's events so far, ranked by credit. The later one wins a tie, as it would for the baseline."""
    ranked = sorted(events, key=lambda name: credit.get(name, 0))[::-1]
    discounts = 1 / np.log2(np.arange(len(ranked)) + 2)
    return float(
        discounts @ [name in culprits for name in ranked] / discounts[: len(culprits)].sum()
    )


def correlation(credit: Credit, gains: Credit) -> float:
    """Pearson's. Credit that is the same for all of them says nothing, and scores 0."""
    given = [credit.get(name, 0) for name in gains]
    return float(np.corrcoef(given, list(gains.values()))[0, 1]) if np.ptp(given) > EXACT else 0


def _follow(study: Study, place: Place, credit: Credit, twins: Twins) -> tuple[Trace, float | None]:
    """Two twins differ in this feedback alone. Its rollback is judged only if it made a difference to undo."""
    user, at = study.log.users[place[0]], place[1]
    history, event = user.events[max(0, at - _LONGEST_HISTORY) : at], user.events[at]
    later = user.events[at + 1 : at + 1 + _LATER]
    told, untold, changes = (
        twins.after([*history, event]),
        twins.after([*history, silenced(event)]),
        [],
    )
    for each in later:
        ours, theirs = (twins.predict(twin, each.shown()) for twin in (told, untold))
        changes += [
            Change(
                event=each.id or "", outcome=name, without=theirs[name], with_feedback=ours[name]
            )
            for name in ours
            if name in theirs and abs(ours[name] - theirs[name]) > EXACT
        ]
        for twin in (told, untold):
            twins.extend(twin, [each])
    upcoming = [
        later[-1].model_copy(update={"item": each.item, "tags": each.tags})
        for each in (event, *later)
    ]
    clean, scar = twins.outlook(untold, upcoming), None
    if (
        isinstance(twins.simulator, Retracting)
        and apart(twins.outlook(told, upcoming), clean) > EXACT
    ):
        twins.simulator.retract(told, event.id or "")
        scar = float(apart(twins.outlook(told, upcoming), clean) > EXACT)
    assert event.feedback
    return Trace(
        user=user.user_id,
        event=event.id,
        value=event.feedback.value,
        credit=credit,
        changes=changes,
    ), scar
