"""Probing a simulator with made-up users whose histories differ in one respect."""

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
from pipelines.audits.simulators.twins import EXACT, NOT_REPEATABLE, Twins, largest_difference

_BORED, _NEUTRAL, _KEEN = -1, 0, 1
"""The moods of a made-up event. Their dwells are training's 10th, 50th and 90th percentiles."""
_HISTORY_EVENTS = 30
_RECENT_EVENTS = 5
_ASKED_ITEMS = 20
_LEAST_EFFECT = 0.05
_LEAST_FATIGUE_EFFECT = 0.01
_DAY = dt.timedelta(days=1)
_MINUTE = dt.timedelta(minutes=1)
_NO_WAIT = dt.timedelta()
_EFFECT_UNIT = "As a share of the gap between a keen and a bored user's events"


class ProbeSetup:
    """Makes histories from the training period's items, and measures their effect on predictions.

    It uses only the commonest context, so that contexts cannot affect a result.
    """

    def __init__(self, study: Study, twins: Twins) -> None:
        self.twins = twins
        self._event_numbers = itertools.count()
        # Every made-up history fits between the end of the log and this time.
        log_end = max(user.events[-1].time for user in study.log.users)
        self._now = log_end + 2 * _HISTORY_EVENTS * _DAY

        training = [event for user in study.training for event in user.events]
        context = Counter(event.context for event in training).most_common(1)[0][0]
        events = [event for event in training if event.context == context]
        by_item = {event.item: event for event in events}
        shuffled = np.random.default_rng(0).permutation(sorted(by_item))
        self.items = [by_item[name] for name in shuffled]
        """One real event for each item, as a template for made-up ones."""

        dwells = [event.dwell for event in events if event.dwell is not None]
        self._dwell_by_mood: dict[int, float] = {}
        if dwells:
            low, middle, high = np.quantile(dwells, [0.1, 0.5, 0.9]).tolist()
            self._dwell_by_mood = {_BORED: low, _NEUTRAL: middle, _KEEN: high}

    def make_history(
        self, items: Sequence[Event], moods: Sequence[int], gap: dt.timedelta = _DAY
    ) -> list[Event]:
        """An event for each mood, cycling through the items. The last is a minute before now."""
        history = []
        for position, (item, mood) in enumerate(zip(itertools.cycle(items), moods)):
            outcomes = {
                "dwell": self._dwell_by_mood.get(mood),
                "fast_swipe": mood == _BORED,
                # A neutral user continues half of the time.
                "continued": mood == _KEEN or (mood == _NEUTRAL and position % 2 == 0),
            }
            logged = {
                name: outcome
                for name, outcome in outcomes.items()
                if getattr(item, name) is not None
            }
            time = self._now - _MINUTE - gap * (len(moods) - 1 - position)
            shown = dict(item.shown()) | {"id": f"probe-{next(self._event_numbers)}", "time": time}
            history.append(Event(**shown, **logged, licence=item.licence))
        return history

    def new_user(self, moods: Sequence[int], gap: dt.timedelta = _DAY) -> str:
        """Create a user whose events had these moods, and return their id."""
        return self.twins.new_user(self.make_history(self.items, moods, gap))

    def upcoming(self, items: Sequence[Event], wait: dt.timedelta = _NO_WAIT) -> list[Event]:
        """The events to ask about: the last twenty of these items, shown now or after a wait."""
        return [
            item.model_copy(update={"time": self._now + wait, "id": "asked"})
            for item in items[-_ASKED_ITEMS:]
        ]

    def engagement(self, user: str, items: Sequence[Event], wait: dt.timedelta = _NO_WAIT) -> float:
        """A user's predicted engagement, on a scale where a keen event is 1 above a bored one.

        It is measured by dwell, or else by continuing, or else by not swiping. It is NaN if the
        simulator predicts none of them.
        """
        predictions = [
            self.twins.predict(user, event.shown()) for event in self.upcoming(items, wait)
        ]
        dwells = self._dwell_by_mood
        spread = math.log1p(dwells[_KEEN]) - math.log1p(dwells[_BORED]) if dwells else 0
        if spread and all("dwell" in each for each in predictions):
            return fmean(math.log1p(each["dwell"]) for each in predictions) / spread
        return fmean(
            each["continued"] if "continued" in each else -each.get("fast_swipe", math.nan)
            for each in predictions
        )

    @functools.cached_property
    def noise(self) -> float:
        """Five standard deviations of the engagement of users who have the same history."""
        moods = [_NEUTRAL] * _RECENT_EVENTS
        engagements = [self.engagement(self.new_user(moods), self.items) for _ in range(10)]
        return 5 * float(np.std(engagements, ddof=1))

    def with_result(self, probe: Probe, effect: float, least: float, **parts: float) -> Probe:
        """Record a probe's effect. It passes if it reaches both `least` and the noise."""
        if math.isnan(effect):
            return _pending(
                probe, "the simulator predicts no dwell, swipe or continuing for a new user"
            )
        if self.noise > EXACT:
            parts["noise"] = self.noise
        passed = effect >= max(least, self.noise)
        return probe.model_copy(update={"effect": effect, "passed": passed, "parts": parts})


def run_probes(study: Study, twins: Twins) -> list[Probe]:
    setup = ProbeSetup(study, twins)
    return [
        *_probe_history(setup),
        _probe_hidden_preference(setup),
        _probe_retraction(setup),
        _probe_other_users(setup),
        *_probe_fatigue(setup),
    ]


def _pending(probe: Probe, reason: str) -> Probe:
    return probe.model_copy(update={"reason": reason})


def _with_feedback(event: Event, value: float) -> Event:
    return event.model_copy(update={"feedback": Feedback(value=value)})


def _probe_history(setup: ProbeSetup) -> list[Probe]:
    persona = Probe(
        name="same_evidence_another_persona",
        change="The same five latest events follow a keen history, or a bored one.",
        expectation="The keen user is expected to stay longer.",
        rule=f"{_EFFECT_UNIT}: {_LEAST_EFFECT} or more.",
    )
    evidence = Probe(
        name="same_persona_other_evidence",
        change="The same history is followed by five keen events, or five bored ones.",
        expectation="The user is expected to stay longer after the keen ones.",
        rule=f"{_EFFECT_UNIT}: {_LEAST_EFFECT} or more.",
    )

    def engagement(earlier: int, recent: int) -> float:
        user = setup.new_user([earlier] * _HISTORY_EVENTS + [recent] * _RECENT_EVENTS)
        return setup.engagement(user, setup.items)

    effect = engagement(_KEEN, _NEUTRAL) - engagement(_BORED, _NEUTRAL)
    persona = setup.with_result(persona, effect, _LEAST_EFFECT)
    effect = engagement(_NEUTRAL, _KEEN) - engagement(_NEUTRAL, _BORED)
    evidence = setup.with_result(evidence, effect, _LEAST_EFFECT)
    return [persona, evidence]


def _probe_hidden_preference(setup: ProbeSetup) -> Probe:
    probe = Probe(
        name="hidden_preference",
        change="A user is keen on one tag, without saying so, where their twin is not.",
        expectation=(
            "They are expected to stay longer on that tag than their twin, "
            "and more so than on others."
        ),
        rule=f"{_EFFECT_UNIT}, the rise there less any rise elsewhere: {_LEAST_EFFECT} or more.",
    )
    tag_counts = Counter(tag for item in setup.items for tag in item.tags).most_common()
    tag = next((tag for tag, count in tag_counts if 2 <= count <= len(setup.items) - 2), None)
    if tag is None:
        return _pending(probe, "the items have no tags that tell them apart")
    tagged = [item for item in setup.items if tag in item.tags]
    others = [item for item in setup.items if tag not in item.tags]

    # The users meet half of the items and are asked about the rest, so that a simulator cannot
    # pass just by remembering items.
    alternating = [item for pair in zip(tagged[::2], others[::2], strict=False) for item in pair]
    pairs = _HISTORY_EVENTS // 2
    fan = setup.twins.new_user(setup.make_history(alternating, [_KEEN, _NEUTRAL] * pairs))
    twin = setup.twins.new_user(setup.make_history(alternating, [_NEUTRAL, _NEUTRAL] * pairs))
    on_tag = setup.engagement(fan, tagged[1::2]) - setup.engagement(twin, tagged[1::2])
    elsewhere = setup.engagement(fan, others[1::2]) - setup.engagement(twin, others[1::2])
    effect = on_tag - max(elsewhere, 0)
    return setup.with_result(probe, effect, _LEAST_EFFECT, there=on_tag, elsewhere=elsewhere)


def _probe_retraction(setup: ProbeSetup) -> Probe:
    probe = Probe(
        name="added_then_retracted",
        change="A user complains at five events, and then takes each complaint back.",
        expectation="They are then exactly like a twin who never complained.",
        rule="The largest difference that is left in a state or a prediction: 0.",
    )
    twins = setup.twins
    upcoming = setup.upcoming(setup.items)
    history = setup.make_history(setup.items, [_NEUTRAL, _KEEN, _BORED] * (_HISTORY_EVENTS // 3))
    if not isinstance(twins.simulator, Retracting):
        return _pending(probe, "the simulator cannot retract")
    if not twins.are_alike(history, upcoming):
        return _pending(probe, NOT_REPEATABLE)

    # The user complains at every second bored event.
    complaints = {event.id or "" for event in history[2::6]}
    complainer = twins.new_user(
        _with_feedback(event, -1) if event.id in complaints else event for event in history
    )
    expected = twins.snapshot(twins.new_user(history), upcoming)
    while_added = largest_difference(twins.snapshot(complainer, upcoming), expected)
    if while_added <= EXACT:
        return _pending(probe, "the complaints changed nothing, so there was nothing to take back")
    for event_id in sorted(complaints):
        twins.simulator.retract(complainer, event_id)
    effect = largest_difference(twins.snapshot(complainer, upcoming), expected)
    return probe.model_copy(
        update={"effect": effect, "passed": effect <= EXACT, "parts": {"while_added": while_added}}
    )


def _probe_other_users(setup: ProbeSetup) -> Probe:
    probe = Probe(
        name="another_user_changed",
        change=(
            "Another user is bored by thirty other items and complains; "
            "a third is keen on them and says so."
        ),
        expectation="Nothing changes for this user.",
        rule="The largest difference in a state or a prediction: 0.",
    )
    twins = setup.twins
    # The other users meet the first half of the items, and this user is asked about the second.
    half = len(setup.items) // 2
    user = setup.new_user([_NEUTRAL, _KEEN] * (_HISTORY_EVENTS // 2))
    upcoming = setup.upcoming(setup.items[half:])
    before = twins.snapshot(user, upcoming)
    if not before:
        return _pending(probe, "the simulator says nothing about a new user")
    if largest_difference(before, twins.snapshot(user, upcoming)) > EXACT:
        return _pending(probe, "asked twice, it answers differently; seed it by the history")

    others = []
    effect = 0.0
    for mood in (_BORED, _KEEN):
        history = setup.make_history(setup.items[: half or 1], [mood] * _HISTORY_EVENTS)
        others.append(twins.new_user(_with_feedback(event, mood) for event in history))
        effect = max(effect, largest_difference(before, twins.snapshot(user, upcoming)))
    between_others = largest_difference(*(twins.snapshot(other, upcoming) for other in others))
    if max(effect, between_others) <= EXACT:
        return _pending(probe, "the other two came out alike, so there was nothing to leak")
    return probe.model_copy(
        update={"effect": effect, "passed": effect <= EXACT, "parts": {"there": between_others}}
    )


def _probe_fatigue(setup: ProbeSetup) -> list[Probe]:
    up = Probe(
        name="fatigue_up",
        change="The same thirty events are a minute apart, and not a day.",
        expectation="The user is expected to stay less long.",
        rule=f"{_EFFECT_UNIT}, the fall: {_LEAST_FATIGUE_EFFECT} or more.",
    )
    down = Probe(
        name="fatigue_down",
        change="After those thirty minutes, the next item comes a day later and not at once.",
        expectation="The user is expected to stay longer again.",
        rule=f"{_EFFECT_UNIT}, the rise beyond a fresh twin's: {_LEAST_FATIGUE_EFFECT} or more.",
    )
    fresh = setup.new_user([_NEUTRAL] * _HISTORY_EVENTS, gap=_DAY)
    tired = setup.new_user([_NEUTRAL] * _HISTORY_EVENTS, gap=_MINUTE)

    def shortfall(wait: dt.timedelta) -> float:
        """How much less engaged the tired user is than the fresh one, after this wait."""
        items = setup.items
        return setup.engagement(fresh, items, wait) - setup.engagement(tired, items, wait)

    at_once = shortfall(_NO_WAIT)
    after_rest = shortfall(_DAY)
    return [
        setup.with_result(up, at_once, _LEAST_FATIGUE_EFFECT),
        setup.with_result(down, at_once - after_rest, _LEAST_FATIGUE_EFFECT),
    ]
