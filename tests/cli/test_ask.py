import json
import operator

import pytest

from tests.builders import app_reviews, day, load, reviews, save
from tests.method.llm.chat import completion, prompt

RATE = ("ask", "How would you rate the app?", *(f"--option={stars}" for stars in "12345"))
NEW = ("ask", "How would you rate a smartwatch version?")
PETS = ("ask", "Do you own a [red]cat?", "--option", "Yes", "--option", "No")


@pytest.mark.slow
def test_an_answer_comes_with_its_personas_reviews_and_measured_accuracy(hindcast, home, store):
    load(store, app_reviews(2000))
    assert "no track record for this kind of question" in hindcast(*RATE).out
    (run,), (asked,) = hindcast("run", "--json").documents, hindcast(*RATE, "--json").documents
    assert (sum(asked["shares"]), asked["evidence"]) == (pytest.approx(1), 2000)
    assert sum(each["reviews"] for each in asked["personas"]) == 2000
    assert asked["accuracy"]["ndam"]["audience"] == pytest.approx(run["questions"][0]["ndam"]["audience"])
    shown = hindcast(*RATE).out
    assert all(words in shown for words in (asked["reviews"][0]["text"][:20], "Persona", "On the nearest task"))
    (new,) = hindcast(*NEW, "--json").documents
    report = json.loads(home.report.read_bytes())
    assert (new["accuracy"], new["unseen_accuracy"]) == (None, report["unseen"])
    assert f"it scored {report['unseen']['ndam']['audience']:.3f}" in hindcast(*NEW).out
    assert all(map(operator.le, asked["expected"]["low"], asked["shares"]))
    assert all(map(operator.le, asked["shares"], asked["expected"]["high"]))
    assert f"Expected error {asked['expected']['error']:.3f}" in shown
    assert f"ranges held {run['summary']['calibration']['held']:.0%}" in shown


def test_a_range_for_a_quiet_app_says_how_many_answers_it_needs(hindcast, store):
    load(store, reviews(*((1, age, 1 + age % 5, "x") for age in range(0, 1500, 6))))
    assert "only if 30 or more answer, and about 15 are expected" in hindcast(*RATE).out


def test_with_too_little_evidence_it_says_so(hindcast, store):
    load(store, app_reviews(800))
    done = hindcast(*PETS)
    assert (done.status, "No answer" in done.out, "[red]cat" in done.out, "%" in done.out) == (0, True, True, False)
    assert hindcast(*PETS, "--json").documents[0]["shares"] is None
    assert "two or more different options" in hindcast("ask", "Why?", "--option", "a", "--option", "A").last_words


COMPLAINTS = reviews(
    (60, 120, 1, "The price is silly. Write to me@example.com"),
    (20, 120, 1, "Too many ads"),
    (20, 30, 1, "The price is absurd"),
    (60, 30, 2, "Adverts all over the app"),
    (80, 30, 5, "Lovely widget"),
)
PROBLEM = ("ask", "What is the biggest problem?", "--option=it costs too much", "--option=ads")


def test_each_option_has_its_count_trend_words_and_newest_quotes(hindcast, store):
    load(store, COMPLAINTS)
    (asked,) = hindcast(*PROBLEM, "--as-of", day(0), "--json").documents
    price, ads = asked["counts"]
    assert (asked["kind"], price["reviews"], ads["reviews"]) == ("history", 80, 80)
    assert (ads["trend"]["before"], ads["trend"]["after"], ads["trend"]["direction"]) == (0.25, 0.75, "rose")
    assert "price" in price["searched"]
    assert {(each["option"], each["text"]) for each in asked["reviews"]} == {
        ("it costs too much", "The price is absurd"),
        ("ads", "Adverts all over the app"),
    }
    shown = hindcast(*PROBLEM, "--as-of", day(100)).out
    assert ("Of 80 reviews under the middle rating" in shown, "[e-mail]" in shown, "me@" in shown) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("What do people complain about?", ["ads", "prices, fees or subscriptions"]),
        ("Do people like the widget?", ["yes", "no"]),
        ("How do people feel about the widget?", ["positive", "neutral", "negative"]),
        ("How would you rate it?", list("12345")),
    ],
)
def test_a_question_without_options_gets_those_that_fit_it(hindcast, home, store, question, options):
    load(store, COMPLAINTS)
    save("[themes]\ndiscover = 0", home.settings)
    (asked,) = hindcast("ask", question, "--json").documents
    assert asked["abstention"] is None
    assert (asked["options"], sum(asked["shares"])) == (options, pytest.approx(1))


def test_an_abstention_shows_related_reviews_and_a_question_that_has_an_answer(hindcast, store):
    load(store, COMPLAINTS)
    (asked,) = hindcast("ask", "Would you pay for a widget?", "--json").documents
    assert (asked["shares"], asked["related"]["reviews"], asked["related"]["mean_rating"]) == (None, 80, 5)
    assert asked["suggestion"]["question"] == "How do people feel about widget?"
    assert hindcast("ask", asked["suggestion"]["question"], "--json").documents[0]["shares"][0] > 0.9


def test_a_new_topic_is_forecast_only_as_ratings_and_is_marked(hindcast, store):
    load(store, COMPLAINTS)
    (asked,) = hindcast(*NEW, "--json").documents
    assert (asked["kind"], asked["enough_evidence"], sum(asked["shares"])) == ("new", False, pytest.approx(1))
    assert "backtest --unseen" in asked["no_accuracy_reason"]
    assert hindcast("ask", "Do people like the smartwatch version?", "--json").documents[0]["shares"] is None


def test_a_question_past_the_limits_is_refused(hindcast):
    assert "500 characters" in hindcast("ask", "why " * 200).last_words


WITH_MODEL = ("--engine", "llm", "--model", "m", "--json")


def judge(plan, vote):
    """A model that reads any question as `plan`, and gives each review `vote(text)`."""

    def answer(request):
        facts = json.loads(json.loads(request.body)["messages"][1]["content"])
        if "reviews" not in facts:
            return completion(json.dumps(plan))
        votes = {number: vote(review["text"]) for number, review in facts["reviews"].items()}
        return completion(None, refusal="No.") if "refuse" in votes.values() else completion(json.dumps(votes))

    return answer


def test_a_model_judges_the_retrieved_reviews_and_its_votes_are_counted(hindcast, store, model):
    load(store, COMPLAINTS)
    plan = {"answerable": True, "ratings": "low", "search": ["price", "adverts"]}
    model.answer = judge(plan, lambda text: "A" if "price" in text else "B" if "Adverts" in text else None)
    (asked,), (again,) = (hindcast(*PROBLEM, *WITH_MODEL).documents for _ in range(2))
    assert (asked["shares"], asked["evidence"]) == (pytest.approx([80 / 140, 60 / 140]), 140)
    assert (asked, len(model.requests), asked["accuracy"], asked["expected"]) == (again, 1 + 160 // 20, None, None)
    assert not any("Lovely" in prompt(each) or "me@" in prompt(each) for each in model.requests)


def test_reviews_that_a_model_refuses_to_judge_lower_the_coverage(hindcast, store, model):
    load(store, COMPLAINTS)
    model.answer = judge({"answerable": True}, lambda text: "refuse" if "silly" in text else "A")
    (asked,) = hindcast(*PROBLEM, "--as-of", day(100), *WITH_MODEL).documents
    assert (asked["shares"], asked["coverage"]) == (None, 0)
    model.answer = judge({"answerable": True}, lambda text: "refuse" if "silly" in text else "B")
    (asked,) = hindcast(*PROBLEM, *WITH_MODEL).documents
    assert 0 < asked["coverage"] == asked["evidence"] / 200 < 1


def test_a_model_may_abstain_and_is_not_paid_to_count_ratings(hindcast, store, model):
    load(store, COMPLAINTS)
    model.answer = judge({"answerable": False, "reason": "Nobody says"}, None)
    (asked,) = hindcast(*PETS, *WITH_MODEL).documents
    assert (asked["shares"], "Nobody says" in asked["abstention"]) == (None, True)
    (rated,) = hindcast(*RATE, *WITH_MODEL).documents
    assert (rated["engine"], rated["evidence"], len(model.requests)) == ("local", 240, 1)
