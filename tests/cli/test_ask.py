import operator

import pytest

from tests.builders import app_reviews, load, reviews, save
from tests.method.llm.chat import prompt

RATE = ("ask", "How would you rate the app?", *(f"--option={stars}" for stars in "12345"))
PETS = ("ask", "Do you own a [red]cat?", "--option", "Yes", "--option", "No")


@pytest.mark.slow
def test_an_answer_comes_with_its_personas_reviews_and_measured_accuracy(hindcast, store):
    load(store, app_reviews(800))
    assert "no track record for this kind of question" in hindcast(*RATE).out
    (run,), (asked,) = hindcast("run", "--json").documents, hindcast(*RATE, "--json").documents
    assert (sum(asked["shares"]), asked["evidence"]) == (pytest.approx(1), 800)
    assert sum(each["reviews"] for each in asked["personas"]) == 800
    assert asked["accuracy"]["ndam"]["audience"] == pytest.approx(run["questions"][0]["ndam"]["audience"])
    shown = hindcast(*RATE).out
    assert all(words in shown for words in (asked["reviews"][0]["text"][:20], "Persona", "On the nearest task"))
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


@pytest.mark.slow
def test_a_model_is_asked_once_and_is_not_credited_with_the_local_engines_record(hindcast, home, store, model):
    load(store, app_reviews(800))
    save("[personas]\ncount = 2", home.settings)
    hindcast("run")
    flags = ("--engine", "llm", "--model", "m")
    (asked,), (again,) = (hindcast(*RATE, *flags, "--json").documents for _ in range(2))
    assert (asked, len(model.requests), asked["accuracy"]) == (again, 2, None)
    assert (asked["expected"], "only the local engine" in asked["no_expected_reason"]) == (None, True)
    assert any(asked["reviews"][0]["text"][:20] in prompt(each) for each in model.requests)
    assert "Too little evidence" in hindcast(*PETS, *flags).out
