import copy
import datetime as dt
import functools
import re

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

from pipelines.api import PersonaSimulator, Prediction
from pipelines.audits import metrics
from pipelines.audits.simulators import credit
from pipelines.audits.simulators.baselines import BASELINES, with_baselines
from pipelines.audits.simulators.behaviour import METRICS, _compare, measure_behaviour
from pipelines.audits.simulators.fidelity import measure_fidelity
from pipelines.audits.simulators.flat_log import LogOptions
from pipelines.audits.simulators.log_file import pseudonymise, read_log
from pipelines.audits.simulators.probes import run_probes
from pipelines.audits.simulators.replay import Study, replay
from pipelines.audits.simulators.sample_readers import sample_readers
from pipelines.audits.simulators.states import measure_states
from pipelines.audits.simulators.trajectory import Log
from pipelines.audits.simulators.twins import Twins


@functools.cache
def study():
    return Study.of(Log([pseudonymise(user, str) for user in sample_readers(60)], []))


@functools.cache
def fitted():
    simulator = PersonaSimulator()
    simulator.fit(study().training)
    return simulator


class Sound(PersonaSimulator):
    def fit(self, training):
        vars(self).update(copy.deepcopy(vars(fitted())))


class IgnoresTheUser(Sound):
    def observe(self, user, event):
        pass


class LeaksBetweenUsers(Sound):
    def observe(self, user, event):
        super().observe(user, event)
        self.latest = event.dwell

    def predict(self, user, shown):
        predicted = super().predict(user, shown)
        return predicted.model_copy(update={"dwell": predicted.dwell + self.latest / 1000})


class CannotForget(Sound):
    def retract(self, user, event_id):
        pass


class BlamesTheLatest(Sound):
    def observe(self, user, event):
        super().observe(user, event)
        self.latest = event.id

    def credit(self, user):
        return {self.latest: 1}


class IgnoresTags(Sound):
    def predict(self, user, shown):
        return super().predict(user, shown.model_copy(update={"tags": ("mystery", "romance", "war")}))


class NeverTires(Sound):
    ALWAYS = dt.datetime(2026, 1, 1, tzinfo=dt.UTC)

    def observe(self, user, event):
        super().observe(user, event.model_copy(update={"time": self.ALWAYS}))

    def predict(self, user, shown):
        return super().predict(user, shown.model_copy(update={"time": self.ALWAYS}))


class Noise(Sound):
    random = np.random.default_rng(0)

    def predict(self, user, shown):
        chances = dict(zip(("continued", "fast_swipe", "comment"), self.random.random(3), strict=True))
        return Prediction(dwell=60 * self.random.random(), **chances)

    def state(self, user):
        return {name: self.random.random() for name in super().state(user)}


class RemembersItems(IgnoresTheUser):
    def fit(self, training):
        self.dwells = {}

    def observe(self, user, event):
        self.dwells[user, event.item] = event.dwell

    def predict(self, user, shown):
        return Prediction(dwell=self.dwells.get((user, shown.item), 10))

    def state(self, user):
        return {}


@functools.cache
def audited(kind):
    simulator = kind()
    output = replay(study(), simulator)
    return output, measure_fidelity(study(), output, simulator)


def failing(kind):
    found = audited(kind)[1]
    figures = found.behaviour.figures | found.state.figures | found.credit.figures
    return {name for name, each in (figures | {each.name: each for each in found.probes}).items() if not each.passed}


TASTES = {f"direction:taste:{genre}" for genre in ("mystery", "romance", "war")}


@pytest.mark.slow
def test_the_built_in_simulator_passes_everything_but_the_direction_of_tastes():
    assert failing(Sound) <= TASTES


def test_a_simulator_that_ignores_the_user_fails_every_figure_about_users():
    behaviour = {"continue_auc", "comment_auprc", "log_dwell_mae", "fast_swipe_auc"}
    behaviour |= {"continue_brier", "fast_swipe_brier", "comment_brier"}
    state = {"change_mse", "change_cosine", "direction:fatigue", "half_life", "traced", *TASTES}
    probes = {"same_evidence_another_persona", "same_persona_other_evidence", "hidden_preference"}
    assert failing(IgnoresTheUser) >= behaviour | state | probes


@pytest.mark.parametrize(
    ("kind", "faults"),
    [
        (CannotForget, {"added_then_retracted", "rollback_scars"}),
        (BlamesTheLatest, {"culprit_f1", "credit_ndcg", "repair_correlation"}),
    ],
)
@pytest.mark.slow
def test_wrong_credit_fails_just_its_own_figures(kind, faults):
    assert failing(kind) - TASTES == faults


@pytest.mark.parametrize(
    ("kind", "faults"),
    [
        (LeaksBetweenUsers, {"another_user_changed"}),
        (IgnoresTags, {"hidden_preference"}),
        (NeverTires, {"fatigue_up", "fatigue_down"}),
    ],
)
def test_a_broken_simulator_fails_just_its_own_probes(kind, faults):
    simulator = kind()
    simulator.fit(())
    assert {probe.name for probe in run_probes(study(), Twins(simulator)) if not probe.passed} == faults


def test_noise_passes_nothing_that_needs_skill():
    found = audited(Noise)[1]
    figures = found.behaviour.figures | found.state.figures | {each.name: each for each in found.probes}
    assert [name for name, each in figures.items() if each.passed] == ["bound_violations"]
    assert (found.credit.figures["traced"].value, found.traces) == (None, [])


def test_remembering_items_does_not_count_as_a_hidden_preference():
    simulator = RemembersItems()
    simulator.fit(())
    assert {each.name: each.effect for each in run_probes(study(), Twins(simulator))}["hidden_preference"] == 0


def test_luck_with_a_rare_outcome_seldom_passes():
    passes = 0
    for random in np.random.default_rng(2).spawn(60):
        columns = {"user": np.arange(400) // 10, "comment": 1.0 * (random.random(400) < 0.05)}
        columns |= {"predicted:comment": random.random(400)} | {f"{name}:comment": [0.05] * 400 for name in BASELINES}
        passes += bool(_compare(pl.DataFrame(columns), METRICS["comment_auprc"]).passed)
    assert passes <= 3


def test_the_true_state_passes_and_one_out_of_bounds_does_not():
    truth = {key: study().event(key).state for key in study().events.select("user", "position").rows()}
    figures = measure_states(study(), truth).figures
    assert all(each.passed for each in figures.values())
    assert [figures[name].value for name in ("change_mse", "change_cosine", "half_life")] == pytest.approx([0, 1, 1])
    shifted = {key: state | {"fatigue": state["fatigue"] + 1} for key, state in truth.items()}
    assert [name for name, each in measure_states(study(), shifted).figures.items() if not each.passed] == [
        "bound_violations"
    ]


def test_the_right_ranking_with_the_wrong_probabilities_fails_calibration_alone():
    sure = {
        key: each.model_copy(
            update={name: getattr(each, name) ** 0.2 for name in ("continued", "fast_swipe", "comment")}
        )
        for key, each in audited(Sound)[0].predictions.items()
    }
    figures = measure_behaviour(study(), sure).figures
    assert {name.rpartition("_")[2] for name, each in figures.items() if not each.passed} == {"brier", "ece"}
    assert sum(not each.passed for each in figures.values()) == 6


def test_predicting_only_some_events_shows_in_the_coverage():
    some = {key: Prediction(dwell=each.dwell) for key, each in list(audited(Sound)[0].predictions.items())[::4]}
    figures = measure_behaviour(study(), some).figures
    assert figures["log_dwell_mae"].coverage == pytest.approx(0.25, abs=0.01)
    assert (figures["log_dwell_mae"].lead_interval[0] > 0, figures["log_dwell_mae"].passed) == (True, None)
    assert (figures["continue_auc"].value, figures["continue_auc"].reason) == (None, "continued is not predicted")


def test_the_metrics_match_scikit_learn_in_every_resampling():
    random = np.random.default_rng(0)
    predicted = random.random(600).round(2) * 0.98 + 0.011
    real, owners = (random.random(600) < predicted**2).astype(float), random.integers(30, size=600)
    users = metrics.resampling(owners)
    for ours, theirs in (
        (metrics.auc, reference.roc_auc_score),
        (metrics.auprc, reference.average_precision_score),
        (metrics.mae, reference.mean_absolute_error),
        (metrics.brier, reference.brier_score_loss),
    ):
        expected = [theirs(real, predicted, sample_weight=picks[owners]) for picks in users.picks[:4]]
        assert ours(real, predicted, users)[:4] == pytest.approx(expected)
    happened, expected = calibration_curve(real, predicted, n_bins=10)
    weights = np.histogram(predicted, np.linspace(0, 1, 11))[0]
    assert metrics.ece(real, predicted, users)[0] == pytest.approx(
        np.average(abs(happened - expected), weights=weights)
    )

    ids, given = list("abcdef"), {"a": 0.1, "b": 0.5, "c": 0.3, "d": 0.04, "e": 0.06}
    scores, culprits = [given.get(name, 0) for name in ids], [name in "ac" for name in ids]
    assert credit.ndcg(given, {"a", "c"}, ids) == pytest.approx(reference.ndcg_score([culprits], [scores]))
    assert credit.f1(given, {"a", "c"}) == reference.f1_score(culprits, [score >= 0.25 for score in scores])


def test_intervals_resample_users_and_so_hold_the_truth_when_a_users_events_are_alike():
    held = []
    for random in np.random.default_rng(1).spawn(100):
        owners = np.repeat(np.arange(40), 10)
        users = metrics.resampling(owners)
        low, high = metrics.interval(metrics.mean(random.normal(size=40)[owners], users), users)
        held.append(low <= 0 <= high)
    assert 88 <= sum(held) < 100


def test_a_simulator_is_shown_no_outcome_early_and_no_truth_at_all():
    class Spy:
        seen = frozenset()

        def fit(self, training):
            assert max(event.time for user in training for event in user.events) < study().cut
            self.latest = study().cut - dt.timedelta(999)

        def predict(self, user, shown):
            assert self.latest < shown.time
            self.seen |= vars(shown).keys()
            return {}

        def observe(self, user, event):
            assert not {"state", "culprits", "gains"} & set(
                re.findall(r"\w+", event.model_dump_json(exclude_none=True))
            )
            self.latest = event.time

    spy = Spy()
    replay(study(), spy)
    assert spy.seen == {"id", "item", "time", "tags", "length", "context"}


def test_no_baseline_sees_the_event_it_predicts_or_a_later_one():
    events = study().events
    moment = events.filter("test")["time"].sort()[200]
    earlier = events["time"] < moment
    changed = events.with_columns(events[name].zip_with(earlier, 1 - events[name]) for name in ("dwell", "continued"))
    one, other = (with_baselines(each).filter(events["time"] <= moment).select("^.*:.*$") for each in (events, changed))
    assert one.equals(other)


@pytest.mark.slow
def test_on_the_real_log_the_built_in_simulator_beats_the_best_baseline(real_data):
    path = real_data / "trajectories/kuairand_pure_1000users.csv"
    real = Study.of(read_log(path, LogOptions(consent=True, licence="licensed"), str))
    figures = measure_behaviour(real, replay(real, PersonaSimulator()).predictions).figures
    assert figures["fast_swipe_auc"].lead_interval[0] > 0
    assert figures["log_dwell_mae"].lead_interval[0] > 0
