import datetime as dt

import numpy as np
import pytest

from pipelines.method.answerers.answers import Answer
from pipelines.method.questions.family import OpenQuestion
from pipelines.publishing.unseen_wording import evidence
from pipelines.scoring.unseen.conclusion import conclude_unseen
from pipelines.scoring.unseen.scores import UnseenQuestion, UnseenWindow
from tests.builders import AS_OF

HALF = Answer(shares=[0.5, 0.5])


def window(number, leads, audience="app", days_apart=90):
    """Every real answer is the first option, so a share of it is the score. None abstains."""
    questions = []
    for theme, lead in enumerate(leads):
        ours = Answer(abstention="no") if lead is None else Answer(shares=[0.5 + lead, 0.5 - lead])
        answers = {"audience": ours, "other_topics": HALF, "overall": HALF, "sighted": Answer(abstention="new")}
        question = OpenQuestion(id=f"theme_rating:{theme}", text="?", options=("1", "2"))
        questions.append(UnseenQuestion.of(question, [40, 0], answers))
    as_of = AS_OF - dt.timedelta(number * days_apart)
    return UnseenWindow(
        leakage_safe=True, audience=audience, as_of=as_of, test_start=as_of - dt.timedelta(89), questions=questions
    )


@pytest.mark.parametrize(
    ("leads", "windows", "finding"),
    [
        ([0.1, 0.11, 0.12], 3, "beats"),
        ([-0.1, -0.11, -0.12], 3, "loses"),
        ([0.1, 0.11, 0.12], 2, "not enough evidence"),
        ([0.1, 0.11], 9, "not enough evidence"),
        ([0.4, -0.1, -0.1], 9, "not enough evidence"),
    ],
)
def test_a_verdict_needs_the_lead_to_hold_across_windows_and_themes(leads, windows, finding):
    assert conclude_unseen(window(number, leads) for number in range(windows)).finding == finding


def test_the_verdict_says_when_the_other_baseline_did_best():
    conclusion = conclude_unseen(window(number, [0.1] * 3) for number in range(3))
    assert "did better" not in evidence(conclusion)
    outdone = conclusion.model_copy(update={"ndam": conclusion.ndam | {"overall": 0.7}})
    assert "did better, with 0.700" in evidence(outdone)


def test_windows_that_overlap_count_once():
    assert conclude_unseen(window(number, [0.1] * 3, days_apart=30) for number in range(7)).windows == 3


def test_an_abstention_scores_nothing_and_a_missing_reference_is_null():
    conclusion = conclude_unseen([window(0, [0.1, None])])
    assert (conclusion.ndam["audience"], conclusion.coverage) == (pytest.approx(0.3), 0.5)
    assert (conclusion.lead, conclusion.ndam["sighted"]) == (pytest.approx(-0.2), None)
    assert conclude_unseen([window(0, [])]) is None


def test_a_young_audience_is_listed_and_does_not_undo_the_verdict():
    conclusion = conclude_unseen([*(window(number, [0.1] * 3) for number in range(3)), window(0, [0.4], "young")])
    assert (conclusion.finding, conclusion.audiences, conclusion.lead) == ("beats", 1, pytest.approx(0.1))
    assert conclusion.by_audience["young"].finding == "not enough evidence"


def test_luck_with_the_themes_is_seldom_called_a_win():
    random = np.random.default_rng(0)
    findings = []
    for _ in range(100):
        of_themes = random.normal(0, 0.07, 6)
        windows = [window(number, of_themes + random.normal(0, 0.02, 6)) for number in range(4)]
        findings.append(conclude_unseen(windows).finding)
    assert findings.count("beats") + findings.count("loses") <= 9
