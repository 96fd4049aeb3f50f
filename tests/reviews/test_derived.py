"""The cache of values that are derived from each review's text."""

from concurrent.futures import ThreadPoolExecutor, wait

import polars as pl

from pipelines.operations.tidying import tidy_store
from pipelines.reviews import derived
from pipelines.reviews.corpus import Corpus, read_catalogue
from tests.builders import NOW, load, reviews, save


def add_review(store, text):
    load(store, reviews((1, 5, 5, text)).with_columns(review_id=pl.lit(text)))


def lengths(store):
    """Each stored text's length as a new process gets it, and the texts that it had to read."""
    app, read = store.for_audience("app"), []

    def measure(texts):
        read.extend(texts["text"])
        return texts.select(length=pl.col("text").str.len_chars())

    return Corpus(app, read_catalogue(app)).derived("lengths", measure)["length"].to_list(), read


def test_a_night_reads_only_its_new_reviews_and_leaves_one_cache_for_each_segment(store, monkeypatch):
    monkeypatch.setattr(derived, "_SEGMENT_ROWS", 3)
    for night in range(1, 8):
        add_review(store, "a" * night)
        tidy_store(store, NOW)
        assert lengths(store) == (list(range(1, night + 1)), ["a" * night])
    tidy_store(store, NOW)
    assert len(list(store.for_audience("app").derived.iterdir())) == 3
    assert lengths(store) == (list(range(1, 8)), [])


def test_a_damaged_cache_is_made_again(store):
    add_review(store, "one")
    lengths(store)
    save("torn", next(store.for_audience("app").derived.glob("*/*")))
    add_review(store, "three")
    assert lengths(store) == ([3, 5], ["one", "three"])


def test_a_cache_that_is_being_made_is_waited_for_and_not_made_twice(store):
    add_review(store, "one")
    app, second = store.for_audience("app"), []

    def measure_while_another_process_asks(texts):
        second.append(threads.submit(lengths, store))
        assert not wait(second, timeout=0.5).done
        return texts.select(length=pl.col("text").str.len_chars())

    with ThreadPoolExecutor(1) as threads:
        Corpus(app, read_catalogue(app)).derived("lengths", measure_while_another_process_asks)
    assert second[0].result() == ([3], [])
    assert [path.suffix for path in app.derived.glob("*/*")] == [".arrow"]
