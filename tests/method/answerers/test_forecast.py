import datetime as dt

import numpy as np
import polars as pl
import pytest

from pipelines.config.settings import Overrides, Settings
from pipelines.method.answerers.evidence import retrieve
from pipelines.method.answerers.forecast.history import Timeline
from pipelines.method.answerers.local_engine import answer_as_audience
from pipelines.method.answerers.open_questions.engine import answer_openly
from pipelines.method.answerers.open_questions.evidence import find_evidence
from pipelines.method.answerers.personas import build_personas
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.questions.family import Questionnaire
from pipelines.method.questions.registry import shortlist
from pipelines.scoring.calibration import Calibration, calibration
from tests.builders import AS_OF, app_reviews, by_id, day, evaluate, load, method, only_patterns, reviews, sides

RATINGS_ONLY = only_patterns({}, families=["rating"])
HIDDEN = (30, 0, 5, "x")


def daily(ages, unhappy, happy):
    return [(count, age, stars, "x") for age in ages for count, stars in ((unhappy, 1), (happy, 5))]


def one_star(store, *groups):
    load(store, reviews(*groups, HIDDEN))
    answers = by_id(evaluate(store, RATINGS_ONLY))["rating"].answers
    return {name: shares[0] for name, shares in answers.items()}


def test_a_lasting_shift_is_followed_sooner_than_counting_follows_it(store):
    said = one_star(store, *daily(range(120, 500), 2, 2), *daily(range(90, 120), 2, 18))
    assert 0 < said["audience"] - 0.1 < (said["trend_prior"] - 0.1) / 2


def test_an_outage_that_has_passed_is_forgotten(store):
    said = one_star(store, *daily(range(90, 500), 2, 8), *daily(range(150, 153), 200, 0))
    assert abs(said["audience"] - 0.2) < 0.01 < 0.05 < said["trend_prior"] - 0.2


@pytest.mark.parametrize("age", [90, 97, 120])
def test_one_bad_day_does_not_take_over_the_forecast(store, age):
    said = one_star(store, *daily(range(90, 500), 1, 9), (150, age, 1, "x"))
    assert 0.09 < said["audience"] < 0.14 < said["trend_prior"]


def test_a_lasting_shift_that_keeps_the_mood_is_followed(store):
    load(
        store,
        reviews(
            *daily(range(210, 700), 5, 5), *((5, age, stars, "x") for age in range(90, 210) for stars in (2, 5)), HIDDEN
        ),
    )
    assert by_id(evaluate(store, RATINGS_ONLY))["rating"].answers["audience"][1] > 0.4


def test_a_change_within_sampling_noise_is_ignored(store):
    said = one_star(store, *daily(range(90, 500), 1, 1), (2, 90, 1, "x"))
    assert 0 < said["audience"] - said["corpus_prior"] + 0.01 < 0.012
    assert said["audience"] < said["trend_prior"]


def test_a_thin_theme_borrows_from_the_neighbouring_ratings(store):
    everyone = [(200, 100, stars, "x") for stars in range(1, 6)]
    load(store, reviews(*everyone, (12, 100, 1, "x ads"), (30, 0, 1, "x ads")))
    shares = by_id(evaluate(store, only_patterns({"ads": "ads"})))["theme_rating:ads"].answers["audience"]
    assert shares[0] > 0.6 > shares[1] > shares[2] > shares[4] > 0


@pytest.fixture
def app(store):
    load(store, app_reviews())
    training = sides(store).training
    codebook = build_codebook(training, method())
    questions = shortlist(codebook, [], method().questions).questions
    return questions, build_personas(training, codebook, 10), codebook, training


def test_no_answer_depends_on_which_other_questions_are_asked(app):
    """The hidden reviews decide which questions are asked, so any dependence would be a leak."""
    questions, *given = app
    whole, part = (answer_as_audience(Questionnaire(questions=some), *given) for some in (questions, questions[1::7]))
    for key, answer in part.by_answerer["audience"].items():
        assert answer.shares == pytest.approx(whole.by_answerer["audience"][key].shares, abs=1e-12)
        assert (key in part.expected) == (key in whole.expected)
    assert part.expected
    for key, expected in part.expected.items():
        assert expected.high == pytest.approx(whole.expected[key].high, abs=1e-12)


def test_an_inner_backtest_sees_what_a_run_on_that_day_would(app, store):
    questions, personas, codebook, training = app
    inner = retrieve(questions, personas.timeline(training, 90), codebook, training).history
    earlier = sides(store, as_of=AS_OF - dt.timedelta(120))
    then = retrieve(questions, personas.timeline(earlier.training), codebook, earlier.training).history
    assert inner.chosen[:, 2] == pytest.approx(then.chosen[:, 0])
    assert inner.writers.steady[:, 2] == pytest.approx(then.writers.steady[:, 0])
    assert inner.writers.pace[:, 2] == pytest.approx(then.writers.pace[:, 0])
    assert inner.next_answers[1, :5].tolist() == np.bincount(earlier.heldout.facts["rating"])[1:].tolist()


def test_a_scored_question_put_in_words_gets_the_scored_answer(app):
    questions, personas, codebook, training = app
    chosen = [each for each in questions if each.family in ("rating", "pairwise", "platform")][::4]
    scored = answer_as_audience(Questionnaire(questions=chosen), personas, codebook, training)
    for question, found in zip(chosen, find_evidence(chosen, codebook, training), strict=True):
        asked = answer_openly(found, personas.timeline(training, 90), personas)
        assert asked.answer.shares == pytest.approx(scored.by_answerer["audience"][question.id].shares)
        assert asked.expected.error == pytest.approx(scored.expected[question.id].error)


def test_cohorts_are_summed_as_plain_counting_would(app):
    *_, training = app
    members = np.arange(len(training)) % 3
    written = Timeline(training, members, 3).writers().written[2, 0]
    ours = (members == 1) & (training.facts["rating"] == 4).to_numpy()
    assert written[1, 3] == pytest.approx((0.5 ** (training.ages[ours] / 90)).sum())


def drifting(random, swing):
    """Four years in which each month has a mood of its own."""
    ages = random.integers(1460, size=6000)
    unhappy = random.random(len(ages)) < 0.35 + swing * random.uniform(-1, 1, 49)[ages // 30]
    stars = np.where(unhappy, random.choice([1, 1, 2], len(ages)), random.choice([3, 4, 5, 5, 5], len(ages)))
    return pl.DataFrame({"created_at": [day(int(age)) for age in ages], "rating": stars}).with_row_index("review_id")


@pytest.mark.slow
def test_ranges_mostly_hold_and_widen_for_an_audience_that_swings(store):
    records = {}
    for name, swing in (("calm", 0), ("wild", 0.3)):
        load(store, drifting(np.random.default_rng(0), swing), name)
        runs = [evaluate(store, RATINGS_ONLY, name, AS_OF - dt.timedelta(90 * back)) for back in range(10)]
        records[name] = Calibration.mean([run.summary.calibration for run in runs])
    assert records["wild"].expected_error > 1.4 * records["calm"].expected_error
    assert 0.6 < records["wild"].held < records["calm"].held < 0.98


def test_without_earlier_windows_the_expected_error_is_null_with_the_reason(store):
    load(store, reviews(*daily(range(90, 200), 1, 1), HIDDEN))
    gapped = Settings().method(Overrides(train_end=AS_OF - dt.timedelta(100)))
    for chosen, reason in ((RATINGS_ONLY, "earlier windows have enough"), (gapped, "no such gap")):
        run = evaluate(store, chosen)
        assert (run.questions[0].expected, run.summary.calibration) == (None, None)
        assert reason in run.questions[0].no_expected_reason


def test_the_record_counts_options_within_their_range_and_weighs_families_equally(store):
    load(store, app_reviews(800))
    first, *others = evaluate(store).questions

    def ranged(question, low):
        every = {"low": [low] * len(question.options), "high": [1] * len(question.options)}
        return question.with_expected(first.expected.model_copy(update=every), None)

    pairs = [ranged(each, 2) for each in others if each.family == "pairwise"]
    record = calibration([ranged(first, 0), *pairs, first.with_expected(None, "none")])
    assert (record.held, record.questions) == (0.5, len(pairs) + 1)
    assert len(pairs) > 1
