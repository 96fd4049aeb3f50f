import sys

import polars as pl
import pytest

from pipelines.errors import InputError
from pipelines.method.labels.codebook import Codebook, build_codebook, label
from pipelines.method.labels.sentiment import TONES
from pipelines.method.text import entailment
from pipelines.reviews import corpus
from tests.builders import load, method, reviews, save, sides

MAP = {"builtin": False, "discover": 0, "patterns": {"map": "map"}}
NLI = {"labeller": "nli"}
TRAINING = ((40, 100, 3, "Please add a map"), (100, 100, 3, "Lovely recipes"))
NEWER = (
    (1, 4, 3, "Please add a timer"),
    (1, 3, 3, "Great recipes. The map sent me into a lake."),
    (1, 2, 3, "The map is head and shoulders above every rival."),
    (1, 1, 3, ""),
)
EXPECTED = [None, "negative", "positive", None]
CUES = {"positive": "rival", "negative": "lake"}


@pytest.fixture
def read(monkeypatch):
    """Replace the model with one that knows a word for each statement, and list the texts that it reads."""
    texts_read = []

    def score(model, texts, statement):
        texts_read.extend(texts)
        (cue,) = (cue for word, cue in CUES.items() if word in statement)
        return [5.0 if cue in text else -5.0 for text in texts]

    monkeypatch.setattr(entailment, "_score", score)
    return texts_read


def labels(store, codebook):
    labelled = label(sides(store).heldout, codebook)
    return [None if tone is None else TONES[tone] for tone in labelled["feature:map"]]


def codebook_of(store, **settings):
    return build_codebook(sides(store).training, method(features=MAP, **settings))


def test_the_model_reads_tones_that_no_word_shows_from_the_features_own_sentences(store, read):
    load(store, reviews(*TRAINING, *NEWER))
    assert (labels(store, codebook_of(store)), read) == ([None, "neutral", "neutral", None], [])
    assert labels(store, codebook_of(store, labels=NLI)) == EXPECTED
    assert set(read) == {"Please add a map", "The map sent me into a lake.", NEWER[2][3]}


def test_a_stored_codebook_keeps_its_labeller_and_no_review_is_read_twice(store, read):
    load(store, reviews(*TRAINING, *NEWER))
    stored = codebook_of(store, labels=NLI).model_dump_json()
    assert labels(store, Codebook.model_validate_json(stored)) == EXPECTED
    read.clear()
    corpus.open_corpus.cache_clear()
    assert labels(store, Codebook.model_validate_json(stored)) == EXPECTED
    assert not read
    with pytest.raises(ValueError, match="model"):
        Codebook.model_validate_json(stored.replace(entailment.MODEL, "stranger/model"))


def test_the_labeller_is_part_of_the_method():
    assert method(labels=NLI).digest != method().digest == method(labels={"labeller": "default"}).digest


def test_each_distinct_text_is_scored_once_and_in_its_place(read):
    odds = entailment.log_odds(entailment.MODEL, pl.Series(["a long lake", "sea", " sea", "lake"]), "negative")
    assert (odds.tolist(), read) == ([5, -5, -5, 5], ["sea", "lake", "a long lake"])


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install .*\[nli\]"):
        entailment.log_odds(entailment.MODEL, pl.Series(["text"]), "statement")


def test_the_audit_measures_the_configured_labeller_unless_a_flag_names_another(hindcast, home, read):
    file = save("text,tone\nIt sent me into a lake,negative\nIt blows every rival away,positive\n")
    save('[labels]\nlabeller = "nli"\n', home.settings)

    def audit(*flags):
        arguments = ("audit", "labels", "score", "--labelled", file, "--fixture", "holdout", "--json")
        (result,) = hindcast(*arguments, *flags).documents
        return result["labeller"], result["fixtures"]["holdout"]["tasks"]["tone"]["correct"]

    assert [audit(), audit("--labeller", "default")] == [("nli", 2), ("default", 0)]


@pytest.mark.nli
def test_the_real_model_reads_them_too(store):
    load(store, reviews(*TRAINING, *NEWER))
    assert labels(store, codebook_of(store, labels=NLI)) == EXPECTED
