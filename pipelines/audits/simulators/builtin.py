"""The built-in simulator: each user has a persona and a bounded state, from which a linear model predicts."""

import datetime as dt
import itertools
import math
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

from pipelines.audits.simulators.protocol import Prediction
from pipelines.audits.simulators.trajectory import Event, Shown, UserTrajectory

Vector = NDArray[np.float64]

_TRAITS = ("skipping", "staying", "commenting", "patience")
"""Each is the mean of one outcome. The last is that of the dwell's rank among training's."""
_OUTCOMES = ("fast_swipe", "continued", "comment", "dwell")
_PERSONAS, _FOLDS = 6, 5
_PRIOR_EVENTS, _MEMORY = 6, 100
_MOOD_RATE, _TASTE_RATE, _FEEDBACK_RATE = 0.3, 0.2, 0.03
_TASTE_SCALE = 1.5
"""These four were chosen on the invented readers."""
_TIRING, _REST_HOURS = 0.08, 2
_RECENT, _RETRACTABLE, _MOST_TAGS = 8, 100, 200


@dataclass
class _Person:
    """Nothing in it grows with the number of events."""

    sums: Vector = field(default_factory=lambda: np.zeros(4))
    counts: Vector = field(default_factory=lambda: np.zeros(4))
    mood: float = 0
    """How much longer than expected they have stayed lately, as a rank."""
    fatigue: float = 0
    last: dt.datetime | None = None
    tastes: dict[str, float] = field(default_factory=dict)
    recent: deque[tuple[Event, float]] = field(default_factory=lambda: deque(maxlen=_RECENT))
    lessons: dict[str, dict[str, float]] = field(default_factory=dict)
    """What each feedback added to each taste. It is kept apart, so that retracting one is exact."""
    credit: dict[str, float] = field(default_factory=dict)

    def taste(self, tag: str) -> float:
        return min(
            1,
            max(
                0,
                self.tastes.get(tag, 0.5) + sum(each.get(tag, 0) for each in self.lessons.values()),
            ),
        )

    def fatigue_at(self, time: dt.datetime) -> float:
        hours = (time - self.last).total_seconds() / 3600 if self.last else 0
        return float(self.fatigue * 0.5 ** (max(hours, 0) / _REST_HOURS))


class PersonaSimulator:
    """Users share only what was learnt from training, so nothing that one does later can reach another."""

    def fit(self, training: Sequence[UserTrajectory], /) -> None:
        from sklearn.cluster import KMeans

        events = [event for user in training for event in user.events]
        self._dwells = np.sort([event.dwell for event in events if event.dwell is not None])
        self._tags = {
            tag
            for tag, _ in Counter(tag for each in events for tag in each.tags).most_common(
                _MOST_TAGS
            )
        }
        outcomes = [np.array([self._outcomes(event) for event in user.events]) for user in training]
        self._usual = _mean(np.vstack(outcomes), np.full(4, 0.5), 1)
        habits = np.array([_mean(each, self._usual, _PRIOR_EVENTS) for each in outcomes])
        count = min(_PERSONAS, len(np.unique(habits.round(9), axis=0)))
        clusters = KMeans(count, n_init=3, random_state=0).fit(habits)
        self._personas, self._sizes = (
            clusters.cluster_centers_.clip(1e-4, 1 - 1e-4),
            np.bincount(clusters.labels_),
        )

        # An item's record must not include the event that it is used to predict, so each fold gets the others'.
        rows: list[Vector] = []
        for fold in range(_FOLDS):
            self._learn_items(
                [
                    (u, o)
                    for at, (u, o) in enumerate(zip(training, outcomes, strict=True))
                    if at % _FOLDS != fold
                ]
            )
            for user in training[fold::_FOLDS]:
                person = _Person()
                for _, together in itertools.groupby(user.events, lambda event: event.time):
                    batch = list(together)
                    rows += [self._features(person, event) for event in batch]
                    for event in batch:
                        self._update(person, event)
        self._learn_items(list(zip(training, outcomes, strict=True)))
        ordered = [
            event
            for fold in range(_FOLDS)
            for user in training[fold::_FOLDS]
            for event in user.events
        ]
        self._weights = {name: _regress(name, np.array(rows), ordered) for name in _OUTCOMES}
        self._people: dict[str, _Person] = defaultdict(_Person)

    def predict(self, user: str, shown: Shown, /) -> Prediction:
        features = self._features(self._people[user], shown)
        scores = {
            name: float(features @ each) for name, each in self._weights.items() if each is not None
        }
        said = {name: float(expit(score)) for name, score in scores.items()}
        if "dwell" in scores:
            said["dwell"] = math.expm1(min(max(scores["dwell"], 0), math.log1p(self._dwells[-1])))
        return Prediction(**said)

    def observe(self, user: str, event: Event, /) -> None:
        self._update(self._people[user], event)

    def state(self, user: str, /) -> Mapping[str, float]:
        person = self._people[user]
        traits = dict(zip(_TRAITS, self._traits(person).tolist(), strict=True))
        tastes = {f"taste:{tag}": person.taste(tag) for tag in self._tags}
        return traits | {"mood": (1 + person.mood) / 2, "fatigue": person.fatigue} | tastes

    def credit(self, user: str, /) -> Mapping[str, float]:
        return self._people[user].credit

    def retract(self, user: str, event_id: str, /) -> None:
        self._people[user].lessons.pop(event_id, None)

    def _outcomes(self, event: Event) -> Vector:
        """NaN for what was not measured."""
        rank = None
        if event.dwell is not None and len(self._dwells):
            ends = (
                self._dwells.searchsorted(event.dwell, "left"),
                self._dwells.searchsorted(event.dwell, "right"),
            )
            rank = sum(ends) / (2 * len(self._dwells))
        return np.array([event.fast_swipe, event.continued, event.comment, rank], np.float64)

    def _learn_items(self, users: Sequence[tuple[UserTrajectory, Vector]]) -> None:
        """A context's mean outcomes, and how far an item's differ from those of the contexts that it was shown in."""
        by_context, by_item = defaultdict(list), defaultdict(list)
        pairs = [
            pair for user, outcomes in users for pair in zip(user.events, outcomes, strict=True)
        ]
        for event, outcome in pairs:
            by_context[event.context].append(outcome)
        self._contexts = {
            name: _mean(np.array(each), self._usual, _PRIOR_EVENTS)
            for name, each in by_context.items()
        }
        for event, outcome in pairs:
            by_item[event.item].append(outcome - self._contexts[event.context])
        self._items = {
            name: _mean(np.array(each), np.zeros(4), 2 * _PRIOR_EVENTS)
            for name, each in by_item.items()
        }

    def _expected(self, shown: Shown) -> Vector:
        return self._contexts.get(shown.context, self._usual) + self._items.get(shown.item, 0)

    def _traits(self, person: _Person) -> Vector:
        """Their own record, filled out by the personas that it looks like."""
        hits = person.sums.clip(0, person.counts)
        fits = (
            np.log(self._sizes)
            + np.log(self._personas) @ hits
            + np.log1p(-self._personas) @ (person.counts - hits)
        )
        likeness = np.exp(fits - fits.max())
        persona = likeness @ self._personas / likeness.sum()
        return np.asarray((hits + _PRIOR_EVENTS * persona) / (person.counts + _PRIOR_EVENTS))

    def _features(self, person: _Person, shown: Shown) -> Vector:
        context, item = (
            self._contexts.get(shown.context, self._usual),
            self._items.get(shown.item, np.zeros(4)),
        )
        traits, tags = self._traits(person), [tag for tag in shown.tags if tag in self._tags]
        taste = sum(person.taste(tag) - 0.5 for tag in tags) / max(len(tags), 1)
        gap = (
            math.log1p(max((shown.time - person.last).total_seconds(), 0)) / 10
            if person.last
            else 1
        )
        own = [
            *logit(traits.clip(1e-3, 1 - 1e-3)),
            *item,
            taste,
            person.mood,
            person.fatigue_at(shown.time),
            gap,
        ]
        varying = np.array([1, *own, shown.length is None, math.log1p(shown.length or 0) / 4])
        # Where nearly everyone skips, who it is matters less.
        return np.concatenate(
            [logit(context.clip(1e-3, 1 - 1e-3)), varying, varying * (context[0] - self._usual[0])]
        )

    def _update(self, person: _Person, event: Event) -> None:
        outcomes, traits = self._outcomes(event), self._traits(person)
        known, net = np.isfinite(outcomes), outcomes - self._expected(event) + self._usual
        signs = (
            net[3] - traits[3],
            traits[0] - net[0],
            net[1] - traits[1],
        )  # By dwell, else swipe, else continuing.
        enjoyed = min(1, max(-1, next((float(each) for each in signs if not math.isnan(each)), 0)))
        person.sums = person.sums * (1 - known / _MEMORY) + np.where(known, net, 0)
        person.counts = person.counts * (1 - known / _MEMORY) + known
        person.mood += _MOOD_RATE * (enjoyed - person.mood)
        rested = person.fatigue_at(event.time)
        person.fatigue, person.last = rested + _TIRING * (1 - rested), event.time
        for tag in self._tags.intersection(event.tags):
            taste = person.tastes.get(tag, 0.5)
            person.tastes[tag] = taste + _TASTE_RATE * (
                min(1, max(0, 0.5 + _TASTE_SCALE * enjoyed)) - taste
            )
        person.recent.append((event, enjoyed))
        if event.feedback:
            self._learn_from(person, event.id or "", event.feedback.value)

    def _learn_from(self, person: _Person, name: str, value: float) -> None:
        """Feedback is about whichever recent events went most as it says, and a little more about the later ones."""
        scores = [
            8 * math.copysign(1, value) * enjoyed + 0.2 * at
            for at, (_, enjoyed) in enumerate(person.recent)
        ]
        shares = list(
            zip((event for event, _ in person.recent), softmax(scores).tolist(), strict=True)
        )
        person.credit, lesson = (
            {event.id or "": share for event, share in shares},
            defaultdict[str, float](float),
        )
        for event, share in shares:
            for tag in self._tags.intersection(event.tags):
                lesson[tag] += _FEEDBACK_RATE * value * share
        person.lessons[name] = lesson
        if len(person.lessons) > _RETRACTABLE:
            del person.lessons[next(iter(person.lessons))]


def _mean(outcomes: Vector, prior: Vector, weight: float) -> Vector:
    return np.asarray(
        (np.nansum(outcomes, axis=0) + weight * prior)
        / (np.isfinite(outcomes).sum(axis=0) + weight)
    )


def _regress(name: str, features: Vector, events: Sequence[Event]) -> Vector | None:
    """A logistic regression, or for the dwell a median one. None where training does not vary."""
    from sklearn.linear_model import LogisticRegression, Ridge

    target = np.array([getattr(event, name) for event in events], np.float64)
    features, target = features[np.isfinite(target)], target[np.isfinite(target)]
    if len(np.unique(target)) < 2:
        return None
    if name != "dwell":
        model = LogisticRegression(fit_intercept=False, solver="newton-cholesky").fit(
            features, target
        )
        return np.asarray(model.coef_[0])
    target, weights = np.log1p(target), np.ones(len(target))
    for _ in range(20):  # Least squares, reweighted toward the least absolute error.
        model = Ridge(fit_intercept=False).fit(features, target, weights)
        weights = 1 / np.maximum(np.abs(target - model.predict(features)), 0.05)
    return np.asarray(model.coef_)
