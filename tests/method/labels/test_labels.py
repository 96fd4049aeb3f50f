import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

from pipelines.method.labels import builtin
from pipelines.method.labels.codebook import build_codebook, label
from pipelines.method.labels.lookalikes import fit_logistic
from pipelines.method.labels.sentiment import TONES, read_words, tone_of
from pipelines.reviews import corpus
from tests.builders import app_reviews, load, method, reviews, sides


def names(topics, source):
    return {topic.name for topic in topics if topic.source == source}


@pytest.mark.parametrize(
    ("theme", "found", "not_found"),
    [
        ("problem-reports", "It won’t open since Tuesday", "I can freeze my card"),
        ("problem-reports", "No crashes, but it keeps closing", "No bugs or glitches, and it never crashes"),
        ("problem-reports", "La synchro ne fonctionne plus", "Aucun problème, sans bug"),
        ("feature-requests", " Add a dark theme", "I add my meals, and wish I had found it sooner"),
        ("feature-requests", "Il manque un widget", "Rien ne manque, no regrets"),
        ("feature-requests", "Please add a tablet version", "A lovely feature"),
        ("feature-requests", "I can't edit an entry", "I can't fault it"),
        ("feature-requests", "The sleep feature is gone", "My headache is gone"),
        ("feature-requests", "On ne peut pas trier la liste", "On peut trier la liste"),
        ("ads", "Too many ADS 😡", "Uploads are easy to add"),
        ("sign-in", "cannot log in", "a blog in my language"),
        ("pricing", "hidden fees", "it feels right"),
    ],
)
def test_built_in_themes(theme, found, not_found):
    (topic,) = (topic for topic in builtin.THEMES if topic.name == theme)
    assert pl.DataFrame({"t": [found, not_found]}).select(topic.found_in(pl.col("t")))["t"].to_list() == [True, False]


def test_a_review_that_resembles_a_patterns_matches_counts_as_a_mention(store):
    training = [(60, 100, 1, "the upload crashes and hangs, a total malfunction"), (200, 100, 5, "lovely recipes")]
    load(store, reviews(*training, (1, 3, 1, "upload hangs"), (1, 2, 5, "tasty recipes"), (1, 1, 1, "")))
    both = sides(store)
    codebook = build_codebook(both.training, method())
    assert label(both.heldout, codebook)["theme:problem-reports"].to_list() == [True, False, False]
    redefined = build_codebook(both.training, method(themes={"patterns": {"problem-reports": "crash"}}))
    assert not label(both.heldout, redefined)["theme:problem-reports"].any()


def test_the_logistic_regression_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    features = random.normal(size=(300, 5))
    found = features[:, 0] + random.normal(size=300) > 1
    theirs = LogisticRegression(C=27, tol=1e-9).fit(features, found)
    ours = fit_logistic(np.column_stack([features, np.ones(300)]), found)
    assert ours == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=1e-4)


@pytest.mark.parametrize(
    ("sentence", "tone"),
    [
        ("I never receive the reminders", "negative"),
        ("Why is the map on the left?", "negative"),
        ("The map is clunky", "negative"),
        ("No problems with the map", "positive"),
        ("Can't wait for the next map", "positive"),
        ("The map is on the left", "neutral"),
        # Stored codebooks rely on this: a phrase that only implies a request moves no tone.
        ("Any plans for the map", "neutral"),
    ],
)
def test_a_complaint_needs_no_angry_word(sentence, tone):
    assert TONES[tone_of(read_words(pl.Series([sentence]))["valence"].to_numpy())[0]] == tone


def test_discovery_finds_the_parts_of_an_app_and_no_filler(store):
    load(store, app_reviews())
    found = names(build_codebook(sides(store).training, method()).themes, "discovered")
    assert found >= {"budget-planner", "savings-jar", "receipt-scanner", "spending-chart"}
    assert not found & {"app", "planner", "subscription", "mess", "hour"}


def test_a_topic_can_be_excluded_or_redefined(store):
    load(store, app_reviews())
    chosen = method(themes={"exclude": ["savings-jar", "speed"], "patterns": {"pricing": "refund"}})
    themes = {theme.name: theme for theme in build_codebook(sides(store).training, chosen).themes}
    assert not themes.keys() & {"savings-jar", "speed"}
    assert (themes["pricing"].pattern, themes["pricing"].source) == ("refund", "configured")


def test_korean_gets_its_own_nouns_and_none_of_the_english_themes(store):
    texts = ["자막이 자꾸 밀려요", "자막을 키워 주세요", "광고가 그냥 길어요", "광고를 좀 줄여요"]
    load(store, reviews(*((20, 100, 2, text) for text in texts), (150, 100, 5, "정말 좋아요 그리고 재밌어요")))
    themes = build_codebook(sides(store).training, method()).themes
    assert {theme.name: theme.training_mentions for theme in themes} == {"광고": 40, "자막": 40}


def tones_of(store, *groups):
    load(store, groups[0] if isinstance(groups[0], pl.DataFrame) else reviews(*groups))
    chosen = method(features={"builtin": False, "discover": 0, "patterns": {"it": "map|지도|v2\\. beta"}})
    both = sides(store)
    labelled = label(both.heldout, build_codebook(both.training, chosen))
    return [None if tone is None else TONES[tone] for tone in labelled["feature:it"]]


def test_a_feature_is_judged_on_its_own_sentences(store):
    assert tones_of(
        store,
        (30, 100, 3, "fine"),
        (1, 5, 5, "Wonderful, lovely, brilliant app. The map is terrible."),
        (1, 4, 1, "Awful, horrible, useless. I love the map though!"),
        (1, 3, 3, "Great. The map is on the left."),
        (1, 2, 5, "Great."),
        (1, 1, 3, "I hate v2. Beta is worse."),
    ) == ["negative", "positive", "neutral", None, "negative"]


def test_sentiment_in_another_language_is_learnt_from_training_ratings(store):
    training = [(30, 100, 5, "정말 최고예요"), (30, 100, 1, "너무 불편해요")]
    assert tones_of(store, *training, (1, 2, 5, "지도가 너무 불편해요"), (1, 1, 1, "지도는 정말 최고예요")) == [
        "negative",
        "positive",
    ]


def test_what_depends_on_one_review_is_computed_once(store):
    seen = []

    def lengths(texts):
        seen.append(texts.height)
        return texts.select(size=pl.col("text").str.len_chars())

    for batch in (reviews((3, 100, 5, "abc")), reviews((3, 100, 5, "abc"), (2, 95, 5, "de"))):
        load(store, batch)
        corpus.open_corpus.cache_clear()
        sizes = sides(store).training.derived("lengths", lengths, "size").to_list()
    assert (seen, sizes) == ([3, 2], [3, 3, 3, 2, 2])
