import random

import numpy as np
import polars as pl
import pytest

from pipelines.method.labels.codebook import build_codebook
from pipelines.method.labels.shifts import shift
from pipelines.scoring.changes import find_changes
from tests.builders import AS_OF, evaluate, load, method, reviews, sides

NEW_SUBJECT = "Since Monday the paywall is in my way."


def every_day(text, rating, count, ages):
    return [(count, age, rating, text) for age in ages]


def steady():
    texts = [("The map is wrong about my street.", 2), ("I share the playlist with my sister.", 5), ("Great.", 5)]
    return [group for text, rating in texts for group in every_day(text, rating, 2, range(0, 360, 2))]


def changes_of(store):
    both = sides(store)
    return find_changes(both.training, both.heldout, build_codebook(both.training, method()).themes)


def test_steady_reviews_have_no_changes(store):
    load(store, reviews(*steady()))
    changes = changes_of(store)
    assert (changes.themes, changes.rating.direction) == ([], "steady")
    assert changes.themes_compared >= 2


def test_a_theme_that_rose_has_its_counts_and_ratings(store):
    load(store, reviews(*steady(), *every_day("The map is gone.", 1, 2, range(0, 90, 2))))
    (change,) = (each for each in changes_of(store).themes if each.name == "map")
    assert (change.is_new, change.mentions.direction) == (False, "rose")
    assert (change.mentions.count_before, change.mentions.count_after) == (90, 180)
    assert (change.rating.before, change.rating.after, change.rating.direction) == (2, 1.5, "fell")


def test_a_new_theme_is_reported_and_no_answerer_hears_of_it(store):
    load(store, reviews(*steady(), *every_day(NEW_SUBJECT, 1, 1, range(0, 90, 2))))
    (new,) = (change for change in changes_of(store).themes if change.is_new)
    assert new.name == "paywall"
    assert (new.mentions.count_before, new.mentions.count_after, new.rating_after) == (0, 45, 1)
    run = evaluate(store)
    assert new in run.changes.themes
    assert new.name not in run.model_dump_json(include={"questions", "skipped", "themes", "personas"})


def test_a_young_audience_has_no_window_to_compare_with(store):
    load(store, reviews((200, 300, 4, "The map is fine."), (5, 100, 4, "ok"), (50, 3, 4, "The map is fine.")))
    assert changes_of(store) is None


@pytest.mark.parametrize("weekly_swing", [0, 0.15])
def test_noise_is_seldom_called_a_change_even_when_weeks_differ(weekly_swing):
    rng, ages = np.random.default_rng(0), np.array(random.Random(0).choices(range(180), k=2000))
    days = pl.Series(np.datetime64(AS_OF) - ages.astype("timedelta64[D]"))
    called = 0
    for _ in range(400):
        chances = 0.3 + rng.uniform(-weekly_swing, weekly_swing, 26)[ages // 7]
        called += shift(pl.Series(rng.random(2000) < chances), days, AS_OF, 90).direction != "steady"
    assert called / 400 <= 0.07
