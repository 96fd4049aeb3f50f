"""Audiences that the settings narrow from an app."""

import polars as pl
import pytest

from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.reviews.audiences import all_audiences, unmatched_settings
from pipelines.reviews.corpus import current_corpus
from tests.builders import AS_OF, load

FILE = "created_at,rating,platform,country,language\n" + "".join(
    f"2025-01-01,{row}\n" for row in ("1,ios,gb,en-GB", "2,ios,us,en", "3,android,gb,es", "4,android,,", "5,,us,enm")
)


def settings(**part):
    return Settings.model_validate({"audiences": {"part": {"app": "app", **part}}})


@pytest.mark.parametrize(
    ("narrowing", "ratings"),
    [
        ({}, [1, 2, 3, 4, 5]),
        ({"platform": "App Store"}, [1, 2]),
        ({"country": ["UK", "fr"]}, [1, 3]),
        ({"language": "en"}, [1, 2]),
        ({"language": "en_GB"}, [1]),
        ({"platform": "android", "country": "gb"}, [3]),
        ({"platform": "web"}, []),
    ],
)
def test_a_scope_takes_the_reviews_that_have_all_its_facets(store, narrowing, ratings):
    load(store, FILE)
    corpus = current_corpus(store.for_audience("part"), settings(**narrowing).scope("part"))
    assert sorted(corpus.versions["rating"]) == ratings


def test_reviews_outside_the_scope_do_not_change_its_runs(store):
    def digest():
        return current_corpus(store.for_audience("part"), settings(platform="ios").scope("part")).digest_until(AS_OF)

    load(store, FILE)
    before = digest()
    load(store, pl.DataFrame({"created_at": "2025-01-02", "rating": 1, "platform": "android"}))
    assert digest() == before
    load(store, pl.DataFrame({"created_at": "2025-01-02", "rating": 1, "platform": "ios"}))
    assert digest() != before


def test_an_audience_overrides_only_what_it_sets():
    given = {"themes": {"discover": 3, "patterns": {"a": "x"}}, "audiences": {"b": {"test_days": 7}}}
    given["audiences"]["c"] = {"themes": {"patterns": {"c": "y"}}}
    chosen = Settings.model_validate(given)
    assert chosen.method(audience="a") == chosen.method()
    assert (chosen.method(audience="b").test_days, chosen.method(audience="b").themes) == (7, chosen.themes)
    assert (chosen.method(audience="c").themes.patterns, chosen.method(audience="c").themes.discover) == ({"c": "y"}, 3)


def test_the_default_methods_digest_never_changes_by_accident():
    """A changed digest would make every stored run stale."""
    assert Settings().method().digest == "d0df3a747e195347"
    earlier = Settings.model_validate({"themes": {"discover": 8}}).method().model_copy(update={"version": 1})
    assert earlier.digest == "5f13c4621b09b8ff"


def test_a_narrowed_audience_exists_once_its_app_does_and_has_no_reviews_of_its_own(store):
    assert all_audiences(store, settings()) == []
    load(store, FILE)
    assert all_audiences(store, settings()) == ["app", "part"]
    load(store, FILE, "part")
    with pytest.raises(InputError, match="has reviews of its own"):
        current_corpus(store.for_audience("part"), settings().scope("part"))


def test_a_misspelt_audience_is_pointed_out(store):
    load(store, FILE)
    (sentence,) = unmatched_settings(store, settings(app="apq"))
    assert "no audience apq" in sentence
    assert "nearest is app" in sentence
    assert unmatched_settings(store, settings()) == []
