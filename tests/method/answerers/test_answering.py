import bm25s
import numpy as np
import polars as pl
import pytest

from pipelines.method.answerers.retrieval import Searcher, best, bm25
from tests.builders import app_reviews, by_id, evaluate, load, method, only_patterns, reviews, sides


def test_the_priors_follow_their_definitions(store):
    load(store, reviews((50, 180, 1, "ads"), (10, 179, 5, "ads"), (20, 90, 5, "x"), (30, 0, 3, "ads")))
    asked = by_id(evaluate(store, only_patterns({"ads": "ads"})))
    rating, by_theme = asked["rating"].answers, asked["theme_rating:ads"].answers
    assert rating["corpus_prior"] == [50 / 80, 0, 0, 0, 30 / 80]
    assert rating["recent_prior"] == [0, 0, 0, 0, 1]
    assert by_theme["recent_prior"] == by_theme["corpus_prior"] == [50 / 60, 0, 0, 0, 10 / 60]

    shares, steps = np.array([50.5, 0.5, 0.5, 0.5, 30.5]) / 82.5, []
    for half_life in (365, 90, 30, 7):
        ones, fives = 50 * 0.5 ** (91 / half_life), 10 * 0.5 ** (90 / half_life) + 20 * 0.5 ** (1 / half_life)
        shares = (np.array([ones, 0, 0, 0, fives]) + 60 * shares) / (ones + fives + 60)
        steps.append(shares)
    assert rating["trend_prior"] == pytest.approx(np.mean(steps, axis=0))


def test_bm25_agrees_with_the_reference_library():
    random = np.random.default_rng(0)
    documents = [random.integers(12, size=size).tolist() for size in random.integers(1, 15, 40)]
    queries = [[3], [0, 7, 11]]
    reference = bm25s.BM25(method="lucene")
    reference.index([list(map(str, document)) for document in documents], show_progress=False)
    ours = bm25(pl.Series(documents, dtype=pl.List(pl.UInt32)), pl.Series(queries, dtype=pl.List(pl.UInt32)))
    expected = [reference.get_scores(list(map(str, query))) for query in queries]
    assert ours.toarray() == pytest.approx(np.array(expected), rel=1e-5)


def test_search_finds_by_word_and_by_meaning_and_only_in_training(store):
    texts = ["it crashes", "lovely colours", "it costs too much money", "the price doubled", "so easy", "kind staff"]
    load(store, reviews(*((1, 200 - at, 3, text) for at, text in enumerate(texts)), (5, 1, 1, "price price price")))
    training = sides(store).training
    searcher = Searcher.over(training, ["price"])
    found = {kind: [texts[at] for at in best(searcher.scores(0, kind), 2)] for kind in ("keyword", "vector", "hybrid")}
    assert found["hybrid"] == found["vector"][::-1] == ["the price doubled", "it costs too much money"]
    assert found["keyword"] == ["the price doubled"]


def test_near_matches_inform_a_theme_that_training_never_names(store):
    load(
        store,
        reviews((60, 100, 1, "the price is too high"), (60, 100, 5, "kind staff"), (30, 1, 1, "surcharge")),
    )
    answers = by_id(evaluate(store, only_patterns({"price": "surcharge"})))["theme_rating:price"].answers
    assert answers["corpus_prior"] is None
    assert answers["audience"][0] > 0.45


def test_retrieval_follows_a_change_that_the_profiles_average_away(store):
    old = [(10, age, 5, "the map is fine") for age in range(400, 700, 5)]
    new = [(5, age, 5, "all is fine") for age in range(90, 150)] + [
        (5, age, 1, "map is gone") for age in range(90, 150)
    ]
    load(store, reviews(*old, *new, (40, 1, 1, "map is gone")))
    for personas, averaged in ((1, True), (10, False)):  # Ten tell the old reviewers from the new by their weights.
        chosen = only_patterns({"map": "map"}).model_copy(update={"persona_count": personas})
        answers = by_id(evaluate(store, chosen))["theme_rating:map"].answers
        assert answers["audience"][0] > 0.8 > answers["corpus_prior"][0]
        assert (answers["ungrounded"][0] < 0.5) == averaged


def test_personas_are_whole_and_distinct(store):
    load(store, app_reviews())
    run = evaluate(store)
    assert len({persona.name for persona in run.personas}) == 10
    assert sum(persona.weight for persona in run.personas) == pytest.approx(1)
    assert sum(persona.profile.reviews for persona in run.personas) == run.holdout.train_reviews
    assert any(persona.name.endswith("upset about updates") for persona in run.personas)
    for persona in run.personas:
        assert 1 <= len(persona.typical_reviews) <= 3
        assert max(review.day for review in persona.typical_reviews) <= run.holdout.train_end


@pytest.mark.parametrize("text", [None, "ok", "👍", "..."])
def test_reviews_with_nothing_to_tell_apart_are_still_scored(store, text):
    load(store, reviews((40, 100, 5, text), (40, 1, 5, text)))
    run = evaluate(store)
    assert (list(by_id(run)), len(run.personas)) == (["rating"], 1)
    assert run.summary.ndam["audience"] > 0.98


def test_a_persona_is_named_for_its_need_and_counts_what_it_wants_likes_and_resents(store):
    groups = [
        (40, 100, 1, "I have used it for years, and now the map is wrong"),
        (30, 100, 2, "Please add a better map for walkers"),
        (50, 100, 5, "The playlist suits my long morning walks"),
        (100, 100, 5, "Great"),
        (60, 100, 1, "Awful"),
    ]
    load(store, reviews(*groups, (40, 1, 1, "Awful")))
    chosen = method(themes={"discover": 0, "words": {"map": ["map"], "playlist": ["playlist"]}})
    personas = {
        persona.name: persona for persona in evaluate(store, chosen.model_copy(update={"persona_count": 4})).personas
    }
    upset, fans = personas["Long-time customers upset about “map”"], personas["Fans who care about “playlist”"]
    counted = [
        [(need.theme, need.reviews) for need in each] for each in (upset.wants, upset.upsets, upset.likes, fans.likes)
    ]
    assert counted == [[("map", 30)], [("map", 70)], [], [("playlist", 50)]]
