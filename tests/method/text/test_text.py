import hashlib
from importlib import metadata

import numpy as np
import polars as pl
import pytest
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from pipelines.method.text.embedding import embed
from pipelines.method.text.valence import WORD_OR_PAUSE, valence
from pipelines.method.text.words import split_words, term, terms


def words(*texts):
    return split_words(pl.Series(texts))


def test_forms_of_a_word_are_one_term():
    assert terms(words("The app CRASHES", "", "광고가 너무")).to_list() == [
        [term("apps"), term("crashing")],
        [],
        [term("광고를"), term("너무")],
    ]


def test_an_embedding_depends_on_its_own_text_alone():
    alone, among = embed(words("the refund never came")), embed(words("zebra came", "the refund never came", " "))
    assert (alone[0] == among[1]).all()
    assert not among[2].any()


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("weights/l2_supercat_256.safetensors", "64b47a2dc493cb8e"),
        ("tokenizers/l2_supercat_tokenizer_config.json", "bf467c9e0f536bda"),
    ],
)
def test_the_installed_model_is_the_one_that_stored_figures_came_from(name, start):
    content = metadata.distribution("wordllama").locate_file(f"wordllama/{name}").read_bytes()
    assert hashlib.sha256(content).hexdigest().startswith(start)


def test_embeddings_put_like_meanings_together():
    price, cost, crash = embed(words("too expensive", "costs a lot of money", "crashes on launch")).astype(float)
    assert price @ cost > 2 * abs(price @ crash)


@pytest.mark.parametrize("text", ["a great help", "the map is not good", "it doesn't help", "awful and ugly", "a map"])
def test_valence_agrees_with_vader_on_plain_sentences(text):
    ours = valence(split_words(pl.Series([text]), WORD_OR_PAUSE))[0]
    assert ours == pytest.approx(SentimentIntensityAnalyzer().polarity_scores(text)["compound"], abs=1e-3)


def test_negation_stops_at_a_pause_and_at_the_end_of_a_text():
    scores = valence(split_words(pl.Series(["no ads, great", "it is not", "great"]), WORD_OR_PAUSE))
    assert np.sign(scores).tolist() == [1, 0, 1]


def test_japanese_keeps_its_compounds_and_chinese_is_cut_into_pairs():
    assert words("不具合が多い", "广告太多").vocabulary == ["不具合", "が", "多", "い", "广告", "太多"]
