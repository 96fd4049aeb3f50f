import numpy as np
import polars as pl
import pytest

from pipelines.method.answerers.unseen.blind import without
from pipelines.method.answerers.unseen.engine import answer_unseen, panel_for, theme_of
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.labels.pattern_phrases import END, phrases_of
from pipelines.method.questions.theme_rating import theme_rating_questions
from tests.builders import app_reviews, load, method, only_patterns, reviews, sides

PATTERNS = {"price": "price|expensive", "design": "design|layout", "ads": r"\bads\b"}
OTHERS = (
    (150, 100, 1, "They charge a huge fee, and the subscription costs too much money"),
    (150, 100, 5, "Beautiful interface with an elegant style and lovely colours"),
    (40, 100, 2, "Too many ads"),
    (40, 0, 3, "Hidden"),
)


def answers(store, *groups, audience="app", patterns=PATTERNS):
    chosen = only_patterns(patterns)
    load(store, reviews(*groups), audience)
    training = sides(store, chosen, audience).training
    codebook = build_codebook(training, chosen)
    given = answer_unseen(theme_rating_questions(codebook), codebook, training, chosen, None)
    return lambda answerer, theme: given.by_answerer[answerer][f"theme_rating:{theme}"]


def test_a_topic_leans_as_reviews_with_similar_words_do(store):
    said = answers(store, *OTHERS)
    price, design = said("audience", "price").shares, said("audience", "design").shares
    assert (price[0] > 0.6, design[4] > 0.6) == (True, True)


def test_nothing_about_a_themes_own_reviews_moves_its_answer(store):
    without_any = answers(store, *OTHERS)
    with_some = answers(store, *OTHERS, (70, 95, 5, "A fair price, and no fee or subscription"), audience="other")
    for answerer in ("audience", "overall", "other_topics"):
        assert with_some(answerer, "price").shares == pytest.approx(without_any(answerer, "price").shares, abs=1e-12)
    assert (without_any("sighted", "price").shares, with_some("sighted", "price").shares[4] > 0.9) == (None, True)
    assert with_some("audience", "design").shares != pytest.approx(without_any("audience", "design").shares)


def test_the_baselines_count_what_remains(store):
    said = answers(store, *OTHERS, (70, 95, 4, "A fair price"))
    assert np.argmax(said("other_topics", "price").shares) == 1, "only the reviews about ads have a theme"
    assert said("overall", "price").shares == pytest.approx([150 / 340, 40 / 340, 0, 0, 150 / 340], abs=0.002)


def test_english_word_vectors_say_nothing_about_other_languages(store):
    korean = ((200, 100, 1, "광고가 너무 많아요 fee"), (200, 100, 5, "자막이 정말 좋아요 style"), (40, 0, 3, "x"))
    said = answers(store, *korean, patterns={"결제": "결제", "price": "price"})
    assert said("audience", "결제").shares == said("audience", "price").shares


def test_with_hardly_any_other_review_the_audience_abstains(store):
    said = answers(store, (60, 100, 1, "The price"), (10, 100, 5, "Nice"), (40, 0, 3, "x"))
    assert (said("audience", "price").shares, said("other_topics", "price").shares) == (None, None)


def test_a_models_prompts_are_the_same_without_the_themes_reviews(store):
    chosen = method(personas={"engine": "llm", "count": 3}, llm={"model": "m"}, themes={"patterns": PATTERNS})
    everything = app_reviews(800)
    load(store, everything)
    load(store, everything.filter(~pl.col("text").str.contains("(?i)price|expensive").fill_null(False)), "other")
    prompts = []
    for audience in ("app", "other"):
        training = sides(store, chosen, audience).training
        codebook = build_codebook(training, chosen)
        question = next(each for each in theme_rating_questions(codebook) if each.subjects == ("price",))
        theme = theme_of(question, codebook.themes)
        panel = panel_for(question, theme, without(training, [theme]), chosen)
        prompts.append([str(each.body).replace(f"review {audience},", "") for each in panel.requests()])
        assert bool(theme.training_mentions) == (audience == "app")
    assert prompts[0] == prompts[1]
    assert "<reviews>" in prompts[0][0]


@pytest.mark.parametrize(
    ("pattern", "phrases"),
    [
        (r"\bads?\b|advert", {"ads|", "ad|", "advert"}),
        (r"(?i)log ?in|doesn.t work", {"log in", "login", "doesn t work"}),
        (r"(?-u:\b)(?:would be (nice|great))", {"would be nice", "would be great"}),
        (r"customi[sz]e\s+[a-z]{2,}|\p{Han}|\$5", {"customise", "$5"}),
        (r"\d+", set()),
    ],
)
def test_a_pattern_is_written_out_as_phrases(pattern, phrases):
    assert {phrase.replace(END, "|") for phrase in phrases_of(pattern)} == phrases


def test_a_pattern_with_countless_forms_gives_a_few_from_each_branch():
    phrases = phrases_of("(a|b)" * 60 + "|rare")
    assert (len(phrases), "rare" in phrases) == (400, True)
