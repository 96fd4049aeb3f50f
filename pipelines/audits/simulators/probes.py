"""Interventions on a simulator: made-up users who differ in one thing, on the items of training."""

import datetime as dt
import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from pipelines.audits.figures import Probe
from pipelines.audits.simulators.protocol import Retracting
from pipelines.audits.simulators.replay import Study
from pipelines.audits.simulators.trajectory import Event, Feedback
from pipelines.audits.simulators.twins import EXACT, UNSTEADY, Twins, apart, silenced

_HISTORY, _RECENT, _ASKED = 30, 5, 20
_FOLLOWED, _TIRED = 0.05, 0.01
_SPACED, _CRAMMED = dt.timedelta(days=1), dt.timedelta(minutes=1)
_SHARE = "As a share of the gap between a keen and a bored user's events"


class Stage:
    """A keen user does what the top tenth of training's events did, and a bored one what the bottom tenth did."""

    def __init__(self, study: Study, twins: Twins) -> None:
        self.twins, self._numbers = twins, itertools.count()
        self._now = max(user.events[-1].time for user in study.log.users) + 2 * _HISTORY * _SPACED
        events = [event for user in study.training for event in user.events]
        context = Counter(event.context for event in events).most_common(1)[0][0]
        usual = {event.item: event for event in events if event.context == context}
        self.items = [usual[name] for name in np.random.default_rng(0).permutation(sorted(usual))]
        dwells = [
            event.dwell for event in events if event.dwell is not None and event.context == context
        ]
        self._dwells = (
            dict(zip((-1, 0, 1), np.quantile(dwells, [0.1, 0.5, 0.9]).tolist(), strict=True))
            if dwells
            else {}
        )

    def events(
        self, items: Sequence[Event], keenness: Sequence[int], gap: dt.timedelta = _SPACED
    ) -> list[Event]:
        """The last is a minute before now. A keenness is −1, 0 or 1."""
        made = []
        for at, (item, keen) in enumerate(zip(itertools.cycle(items), keenness)):
            outcomes = {
                "dwell": self._dwells.get(keen),
                "fast_swipe": keen < 0,
                "continued": keen > 0 or keen == at % 2,
            }
            facts = {
                name: outcome
                for name, outcome in outcomes.items()
                if getattr(item, name) is not None
            }
            time = self._now - _CRAMMED - gap * (len(keenness) - 1 - at)
            shown = dict(item.shown()) | {"id": f"probe-{next(self._numbers)}", "time": time}
            made.append(Event(**shown, **facts, licence=item.licence))
        return made

    def asked(self, items: Sequence[Event], wait: dt.timedelta = dt.timedelta()) -> list[Event]:
        return [
            item.model_copy(update={"time": self._now + wait, "id": "asked"})
            for item in items[-_ASKED:]
        ]

    def keenness(
        self, user: str, items: Sequence[Event], wait: dt.timedelta = dt.timedelta()
    ) -> float:
        """What is expected of a user, where a keen event is 1 more than a bored one. NaN if nothing is."""
        said = [self.twins.predict(user, each.shown()) for each in self.asked(items, wait)]
        spread = math.log1p(self._dwells[1]) - math.log1p(self._dwells[-1]) if self._dwells else 0
        if spread and all("dwell" in each for each in said):
            return fmean(math.log1p(each["dwell"]) for each in said) / spread
        return fmean(
            each["continued"] if "continued" in each else -each.get("fast_swipe", math.nan)
            for each in said
        )

    def after(self, keenness: Sequence[int], gap: dt.timedelta = _SPACED) -> str:
        return self.twins.after(self.events(self.items, keenness, gap))

    @functools.cached_property
    def noise(self) -> float:
        """About the most that luck can add to an effect, from how far users with one history differ."""
        return 5 * float(
            np.std(
                [self.keenness(self.after([0] * _RECENT), self.items) for _ in range(10)], ddof=1
            )
        )

    def judged(self, probe: Probe, effect: float, least: float, **parts: float) -> Probe:
        if math.isnan(effect):
            return _pending(
                probe, "the simulator predicts no dwell, swipe or continuing for a new user"
            )
        parts |= {"noise": self.noise} if self.noise > EXACT else {}
        return probe.model_copy(
            update={"effect": effect, "passed": effect >= max(least, self.noise), "parts": parts}
        )


def run_probes(study: Study, twins: Twins) -> list[Probe]:
    stage = Stage(study, twins)
    return [*_swaps(stage), _hidden(stage), _retracted(stage), _crossed(stage), *_fatigue(stage)]


def _pending(probe: Probe, reason: str) -> Probe:
    return probe.model_copy(update={"reason": reason})


def _swaps(stage: Stage) -> list[Probe]:
    def gap(keen: list[int], bored: list[int]) -> float:
        return stage.keenness(stage.after(keen), stage.items) - stage.keenness(
            stage.after(bored), stage.items
        )

    persona = Probe(
        name="same_evidence_another_persona",
        change="The same five latest events follow a keen history, or a bored one.",
        expectation="The keen user is expected to stay longer.",
        rule=f"{_SHARE}: {_FOLLOWED} or more.",
    )
    evidence = Probe(
        name="same_persona_other_evidence",
        change="The same history is followed by five keen events, or five bored ones.",
        expectation="The user is expected to stay longer after the keen ones.",
        rule=f"{_SHARE}: {_FOLLOWED} or more.",
    )
    return [
        stage.judged(
            persona, gap(*([keen] * _HISTORY + [0] * _RECENT for keen in (1, -1))), _FOLLOWED
        ),
        stage.judged(
            evidence, gap(*([0] * _HISTORY + [keen] * _RECENT for keen in (1, -1))), _FOLLOWED
        ),
    ]


def _hidden(stage: Stage) -> Probe:
    probe = Probe(
        name="hidden_preference",
        change="A user is keen on one tag, without saying so, where their twin is not.",
        expectation="They are expected to stay longer on that tag than their twin, and more so than on others.",
        rule=f"{_SHARE}, the rise there less any rise elsewhere: {_FOLLOWED} or more.",
    )
    tags = Counter(tag for item in stage.items for tag in item.tags).most_common()
    tag = next((tag for tag, count in tags if 2 <= count <= len(stage.items) - 2), None)
    if tag is None:
        return _pending(probe, "the items have no tags that tell them apart")
    liked, others = (
        [item for item in stage.items if (tag in item.tags) == wanted] for wanted in (True, False)
    )
    # They are asked about items that they have not met, which remembering items cannot answer.
    mixed = [item for pair in zip(liked[::2], others[::2], strict=False) for item in pair]
    fan, twin = (
        stage.twins.after(stage.events(mixed, [keen, 0] * (_HISTORY // 2))) for keen in (1, 0)
    )
    there, elsewhere = (
        stage.keenness(fan, each[1::2]) - stage.keenness(twin, each[1::2])
        for each in (liked, others)
    )
    return stage.judged(
        probe, there - max(elsewhere, 0), _FOLLOWED, there=there, elsewhere=elsewhere
    )


def _retracted(stage: Stage) -> Probe:
    probe = Probe(
        name="added_then_retracted",
        change="A user complains at five events, and then takes each complaint back.",
        expectation="They are then exactly like a twin who never complained.",
        rule="The largest difference that is left in a state or a prediction: 0.",
    )
    twins, asked = stage.twins, stage.asked(stage.items)
    events = stage.events(stage.items, [0, 1, -1] * (_HISTORY // 3))
    if not isinstance(twins.simulator, Retracting):
        return _pending(probe, "the simulator cannot retract")
    if not twins.are_alike(events, asked):
        return _pending(probe, UNSTEADY)
    complaints = {event.id or "" for event in events[2::6]}
    told = twins.after(
        each.model_copy(update={"feedback": Feedback(value=-1)}) if each.id in complaints else each
        for each in events
    )
    clean = twins.outlook(twins.after(map(silenced, events)), asked)
    if (meanwhile := apart(twins.outlook(told, asked), clean)) <= EXACT:
        return _pending(probe, "the complaints changed nothing, so there was nothing to take back")
    for name in sorted(complaints):
        twins.simulator.retract(told, name)
    scar = apart(twins.outlook(told, asked), clean)
    return probe.model_copy(
        update={"effect": scar, "passed": scar <= EXACT, "parts": {"while_added": meanwhile}}
    )


def _crossed(stage: Stage) -> Probe:
    probe = Probe(
        name="another_user_changed",
        change="Another user is bored by thirty other items and complains; a third is keen on them and says so.",
        expectation="Nothing changes for this user.",
        rule="The largest difference in a state or a prediction: 0.",
    )
    twins, half = stage.twins, len(stage.items) // 2
    user, asked = stage.after([0, 1] * (_HISTORY // 2)), stage.asked(stage.items[half:])
    if not (before := twins.outlook(user, asked)):
        return _pending(probe, "the simulator says nothing about a new user")
    if apart(before, twins.outlook(user, asked)) > EXACT:
        return _pending(probe, "asked twice, it answers differently; seed it by the history")
    others, moved = [], 0.0
    for keen in (-1, 1):
        events = stage.events(stage.items[: half or 1], [keen] * _HISTORY)
        others.append(
            twins.after(
                each.model_copy(update={"feedback": Feedback(value=keen)}) for each in events
            )
        )
        moved = max(moved, apart(before, twins.outlook(user, asked)))
    if max(moved, there := apart(*(twins.outlook(each, asked) for each in others))) <= EXACT:
        return _pending(probe, "the other two came out alike, so there was nothing to leak")
    return probe.model_copy(
        update={"effect": moved, "passed": moved <= EXACT, "parts": {"there": there}}
    )


def _fatigue(stage: Stage) -> list[Probe]:
    up = Probe(
        name="fatigue_up",
        change="The same thirty events are a minute apart, and not a day.",
        expectation="The user is expected to stay less long.",
        rule=f"{_SHARE}, the fall: {_TIRED} or more.",
    )
    down = Probe(
        name="fatigue_down",
        change="After those thirty minutes, the next item comes a day later and not at once.",
        expectation="The user is expected to stay longer again.",
        rule=f"{_SHARE}, the rise beyond a fresh twin's: {_TIRED} or more.",
    )
    fresh, tired = (stage.after([0] * _HISTORY, gap) for gap in (_SPACED, _CRAMMED))
    now, later = (
        stage.keenness(fresh, stage.items, wait) - stage.keenness(tired, stage.items, wait)
        for wait in (dt.timedelta(), _SPACED)
    )
    return [stage.judged(up, now, _TIRED), stage.judged(down, now - later, _TIRED)]
