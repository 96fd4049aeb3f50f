"""The built-in simulator, a linear model of each user's persona and recent behaviour.

An outcome vector has four entries: whether the user swiped fast, continued and commented, and the
rank of their dwell among the training dwells, from 0 to 1. A user's traits are their mean outcomes.
"""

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

_OUTCOMES = ("fast_swipe", "continued", "comment", "dwell")
_TRAITS = ("skipping", "staying", "commenting", "patience")
_SWIPE, _CONTINUED, _DWELL = 0, 1, 3
_PERSONAS = 6
_FOLDS = 5
_PRIOR_EVENTS = 6
"""How many events' worth of weight a prior has in a mean."""
_MEMORY = 100
"""A trait is a moving average over about this many events."""

# These four constants were tuned on the sample readers.
_MOOD_RATE, _TASTE_RATE, _FEEDBACK_RATE = 0.3, 0.2, 0.03
_TASTE_SCALE = 1.5

_FATIGUE_RATE = 0.08
_FATIGUE_HALF_LIFE_HOURS = 2
_CREDITED_EVENTS = 8
_RETRACTABLE_FEEDBACKS = 100
_MOST_TAGS = 200


@dataclass
class _UserState:
    """What is remembered about a user. Its size does not grow with the number of events."""

    sums: Vector = field(default_factory=lambda: np.zeros(4))
    counts: Vector = field(default_factory=lambda: np.zeros(4))
    mood: float = 0
    """A moving average of the user's enjoyment, from −1 to 1."""
    fatigue: float = 0
    last_seen: dt.datetime | None = None
    tastes: dict[str, float] = field(default_factory=dict)
    recent: deque[tuple[Event, float]] = field(
        default_factory=lambda: deque(maxlen=_CREDITED_EVENTS)
    )
    """The latest events, each with how much the user enjoyed it."""
    adjustments: dict[str, dict[str, float]] = field(default_factory=dict)
    """What each feedback added to each taste, kept separately so that retraction is exact."""
    credit: dict[str, float] = field(default_factory=dict)

    def taste(self, tag: str) -> float:
        from_feedback = sum(adjustment.get(tag, 0) for adjustment in self.adjustments.values())
        return _clip(self.tastes.get(tag, 0.5) + from_feedback, 0, 1)

    def fatigue_at(self, time: dt.datetime) -> float:
        hours = (time - self.last_seen).total_seconds() / 3600 if self.last_seen else 0
        return float(self.fatigue * 0.5 ** (max(hours, 0) / _FATIGUE_HALF_LIFE_HOURS))


class PersonaSimulator:
    """Predicts what a user will do from their persona, traits, mood, fatigue and tastes.

    Users share only what was learnt in `fit`, so one user's later events cannot affect another.
    """

    def fit(self, training: Sequence[UserTrajectory], /) -> None:
        events = [event for user in training for event in user.events]
        self._dwells = np.sort([event.dwell for event in events if event.dwell is not None])
        tag_counts = Counter(tag for event in events for tag in event.tags)
        self._tags = {tag for tag, _ in tag_counts.most_common(_MOST_TAGS)}
        outcomes = [np.array([self._outcomes(event) for event in user.events]) for user in training]
        self._overall = _smoothed_mean(np.vstack(outcomes), np.full(4, 0.5), 1)
        self._fit_personas(outcomes)

        # An item's record must not include the event that it helps to predict. So each fold of the
        # users gets its features from the other folds' records.
        users = list(zip(training, outcomes, strict=True))
        features: list[Vector] = []
        targets: list[Event] = []
        for fold in range(_FOLDS):
            self._fit_items([user for number, user in enumerate(users) if number % _FOLDS != fold])
            for user in training[fold::_FOLDS]:
                features += self._training_features(user)
                targets += user.events
        self._fit_items(users)
        self._weights = {name: _regress(name, np.array(features), targets) for name in _OUTCOMES}
        self._users: dict[str, _UserState] = defaultdict(_UserState)

    def predict(self, user: str, shown: Shown, /) -> Prediction:
        features = self._features(self._users[user], shown)
        predicted = {}
        for name, weights in self._weights.items():
            if weights is None:
                continue
            score = float(features @ weights)
            if name == "dwell":
                predicted[name] = math.expm1(_clip(score, 0, math.log1p(self._dwells[-1])))
            else:
                predicted[name] = float(expit(score))
        return Prediction(**predicted)

    def observe(self, user: str, event: Event, /) -> None:
        self._update(self._users[user], event)

    def state(self, user: str, /) -> Mapping[str, float]:
        state = self._users[user]
        traits = dict(zip(_TRAITS, self._traits(state).tolist(), strict=True))
        tastes = {f"taste:{tag}": state.taste(tag) for tag in self._tags}
        return traits | {"mood": (1 + state.mood) / 2, "fatigue": state.fatigue} | tastes

    def credit(self, user: str, /) -> Mapping[str, float]:
        return self._users[user].credit

    def retract(self, user: str, event_id: str, /) -> None:
        self._users[user].adjustments.pop(event_id, None)

    def _outcomes(self, event: Event) -> Vector:
        """The event's outcome vector, with NaN for an outcome that was not measured."""
        rank = None
        if event.dwell is not None and len(self._dwells):
            below = self._dwells.searchsorted(event.dwell, "left")
            up_to = self._dwells.searchsorted(event.dwell, "right")
            rank = (below + up_to) / (2 * len(self._dwells))
        return np.array([event.fast_swipe, event.continued, event.comment, rank], np.float64)

    def _fit_personas(self, outcomes_by_user: Sequence[Vector]) -> None:
        """Cluster the users by their mean outcomes."""
        # scikit-learn is slow to import, and `pipelines.api` imports this module.
        from sklearn.cluster import KMeans

        means = np.array(
            [_smoothed_mean(each, self._overall, _PRIOR_EVENTS) for each in outcomes_by_user]
        )
        count = min(_PERSONAS, len(np.unique(means.round(9), axis=0)))
        clusters = KMeans(count, n_init=3, random_state=0).fit(means)
        self._personas = clusters.cluster_centers_.clip(1e-4, 1 - 1e-4)
        self._persona_sizes = np.bincount(clusters.labels_)

    def _fit_items(self, users: Sequence[tuple[UserTrajectory, Vector]]) -> None:
        """Learn each context's mean outcomes, and how each item differs from its contexts."""
        pairs = [
            pair for user, outcomes in users for pair in zip(user.events, outcomes, strict=True)
        ]
        by_context = defaultdict(list)
        for event, outcomes in pairs:
            by_context[event.context].append(outcomes)
        self._context_means = {
            context: _smoothed_mean(np.array(outcomes), self._overall, _PRIOR_EVENTS)
            for context, outcomes in by_context.items()
        }
        by_item = defaultdict(list)
        for event, outcomes in pairs:
            by_item[event.item].append(outcomes - self._context_means[event.context])
        self._item_effects = {
            item: _smoothed_mean(np.array(differences), np.zeros(4), 2 * _PRIOR_EVENTS)
            for item, differences in by_item.items()
        }

    def _training_features(self, user: UserTrajectory) -> list[Vector]:
        """The features of each of a user's events, from what was known before its instant."""
        state = _UserState()
        features = []
        for _, same_instant in itertools.groupby(user.events, lambda event: event.time):
            batch = list(same_instant)
            features += [self._features(state, event) for event in batch]
            for event in batch:
                self._update(state, event)
        return features

    def _traits(self, state: _UserState) -> Vector:
        """The user's mean outcomes, smoothed toward the personas that the user resembles."""
        hits = state.sums.clip(0, state.counts)
        log_posterior = (
            np.log(self._persona_sizes)
            + np.log(self._personas) @ hits
            + np.log1p(-self._personas) @ (state.counts - hits)
        )
        weights = np.exp(log_posterior - log_posterior.max())
        prior = weights @ self._personas / weights.sum()
        return np.asarray((hits + _PRIOR_EVENTS * prior) / (state.counts + _PRIOR_EVENTS))

    def _features(self, state: _UserState, shown: Shown) -> Vector:
        context = self._context_means.get(shown.context, self._overall)
        item_effect = self._item_effects.get(shown.item, np.zeros(4))
        tags = [tag for tag in shown.tags if tag in self._tags]
        taste = sum(state.taste(tag) - 0.5 for tag in tags) / max(len(tags), 1)
        time_away = 1.0
        if state.last_seen:
            time_away = math.log1p(max((shown.time - state.last_seen).total_seconds(), 0)) / 10
        features = np.array(
            [
                1,
                *_bounded_logit(self._traits(state)),
                *item_effect,
                taste,
                state.mood,
                state.fatigue_at(shown.time),
                time_away,
                shown.length is None,
                math.log1p(shown.length or 0) / 4,
            ]
        )
        # In a context where nearly everyone skips, the user and the item matter less.
        interactions = features * (context[_SWIPE] - self._overall[_SWIPE])
        return np.concatenate([_bounded_logit(context), features, interactions])

    def _update(self, state: _UserState, event: Event) -> None:
        outcomes = self._outcomes(event)
        context = self._context_means.get(event.context, self._overall)
        expected = context + self._item_effects.get(event.item, 0)
        # These are the outcomes as if the item and its context had been average.
        adjusted = outcomes - expected + self._overall
        enjoyment = _enjoyment(adjusted, self._traits(state))

        known = np.isfinite(outcomes)
        decay = np.where(known, 1 - 1 / _MEMORY, 1)
        state.sums = state.sums * decay + np.where(known, adjusted, 0)
        state.counts = state.counts * decay + np.where(known, 1, 0)
        state.mood += _MOOD_RATE * (enjoyment - state.mood)
        fatigue = state.fatigue_at(event.time)
        state.fatigue = fatigue + _FATIGUE_RATE * (1 - fatigue)
        state.last_seen = event.time

        implied_taste = _clip(0.5 + _TASTE_SCALE * enjoyment, 0, 1)
        for tag in self._tags.intersection(event.tags):
            taste = state.tastes.get(tag, 0.5)
            state.tastes[tag] = taste + _TASTE_RATE * (implied_taste - taste)
        state.recent.append((event, enjoyment))
        if event.feedback:
            self._apply_feedback(state, event.id or "", event.feedback.value)

    def _apply_feedback(self, state: _UserState, event_id: str, value: float) -> None:
        """Share feedback among the recent events, and adjust the tastes for their tags.

        Praise goes mostly to the events that were enjoyed most, and a complaint to those enjoyed
        least. Later events get a little more.
        """
        scores = [
            8 * math.copysign(1, value) * enjoyment + 0.2 * position
            for position, (_, enjoyment) in enumerate(state.recent)
        ]
        state.credit = {}
        adjustment: dict[str, float] = defaultdict(float)
        for (event, _), share in zip(state.recent, softmax(scores).tolist(), strict=True):
            state.credit[event.id or ""] = share
            for tag in self._tags.intersection(event.tags):
                adjustment[tag] += _FEEDBACK_RATE * value * share
        state.adjustments[event_id] = adjustment
        if len(state.adjustments) > _RETRACTABLE_FEEDBACKS:
            oldest = next(iter(state.adjustments))
            del state.adjustments[oldest]


def _enjoyment(outcomes: Vector, traits: Vector) -> float:
    """How much better than usual an event went for a user, by the first outcome that is known."""
    for surprise in (
        outcomes[_DWELL] - traits[_DWELL],
        traits[_SWIPE] - outcomes[_SWIPE],
        outcomes[_CONTINUED] - traits[_CONTINUED],
    ):
        if not math.isnan(surprise):
            return _clip(float(surprise), -1, 1)
    return 0


def _clip(value: float, low: float, high: float) -> float:
    return min(high, max(low, value))


def _bounded_logit(shares: Vector) -> Vector:
    return np.asarray(logit(shares.clip(1e-3, 1 - 1e-3)))


def _smoothed_mean(outcomes: Vector, prior: Vector, weight: float) -> Vector:
    """The mean of each column's known values, together with `weight` copies of the prior."""
    sums = np.nansum(outcomes, axis=0) + weight * prior
    return np.asarray(sums / (np.isfinite(outcomes).sum(axis=0) + weight))


def _regress(outcome: str, features: Vector, events: Sequence[Event]) -> Vector | None:
    """The weights of a logistic regression, or of a median regression for the log of the dwell.

    Returns None if the outcome does not vary in training.
    """
    # scikit-learn is slow to import, and `pipelines.api` imports this module.
    from sklearn.linear_model import LogisticRegression, Ridge

    target = np.array([getattr(event, outcome) for event in events], np.float64)
    known = np.isfinite(target)
    features, target = features[known], target[known]
    if len(np.unique(target)) < 2:
        return None
    if outcome != "dwell":
        model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
        return np.asarray(model.fit(features, target).coef_[0])

    # Iteratively reweighted least squares approaches the least absolute error.
    target = np.log1p(target)
    weights = np.ones(len(target))
    for _ in range(20):
        model = Ridge(fit_intercept=False).fit(features, target, weights)
        weights = 1 / np.maximum(np.abs(target - model.predict(features)), 0.05)
    return np.asarray(model.coef_)
