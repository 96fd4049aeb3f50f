"""A scraper's repeated pages count once. Two people who wrote the same thing count twice."""

import random

import polars as pl
import pytest

from tests.builders import day, load

LONG = "This is review number {}, and it is a long one"


def scraped(*, clock=True, wording=LONG):
    """Sixty reviews. The thirteenth and fourteenth are two people's “good” at one time."""
    rows = [
        {
            "date": f"{day(n // 4)} 10:{59 - n:02}" if clock else day(n // 4),
            "rating": n % 5 + 1,
            "review": wording.format(n) if n % 3 else "good",
        }
        for n in range(60)
    ]
    rows[13] = rows[12]
    return pl.DataFrame(rows)


def looped(reviews):
    return pl.concat([reviews[:20], reviews[10:40], reviews[:20], reviews[40:], reviews[40:]])


SCRAPES = {
    "with times": looped(scraped()),
    "with days alone": looped(scraped(clock=False)),
    "of short texts": looped(scraped(wording="ok {}")),
    "in Chinese": looped(scraped(clock=False, wording="第{}条评论，每周都要重新登录")),
    "with row numbers": looped(scraped()).with_row_index("id", 1),
    "with row numbers for review_id": looped(scraped()).with_row_index("review_id"),
    "with made-up ids": looped(scraped()).with_row_index("uuid").with_columns(pl.format("u-{}", "uuid")),
    "with row numbers after a letter": looped(scraped())
    .with_row_index("review_id")
    .with_columns(pl.format("r{}", "review_id")),
    "with days alone, overlapping by one row": pl.concat([scraped(clock=False)[:21], scraped(clock=False)[20:]]),
    "sorted afterwards": looped(scraped()).sort("date"),
    "shuffled afterwards": looped(scraped()).sample(fraction=1, shuffle=True, seed=1),
    "overlapping by one row": pl.concat([scraped()[:21], scraped()[20:]]),
}


@pytest.mark.parametrize("scrape", SCRAPES)
def test_repeated_pages_count_once(store, scrape):
    file = SCRAPES[scrape]
    first, again = load(store, file), load(store, file)
    assert (first.read, first.added, first.duplicates) == (file.height, 60, file.height - 60)
    assert first.ratings == {str(stars): count for stars, count in scraped()["rating"].value_counts().iter_rows()}
    assert (again.added, again.updated, again.total) == (0, 0, 60)


def test_the_same_words_from_two_named_people_are_two_reviews(store):
    twice = pl.concat([scraped().with_columns(userName=pl.lit(name)) for name in ("one", "other")])
    assert load(store, twice).total == 120


def test_a_stores_own_ids_are_trusted(store):
    file = looped(scraped()).with_row_index("review_id").with_columns(pl.format("gp:{}", pl.col("review_id").hash()))
    assert load(store, file).total == file.height


@pytest.mark.parametrize("in_order", [True, False])
def test_many_short_reviews_on_few_days_are_never_taken_for_repeats(store, in_order):
    chance = random.Random(2)
    rows = [
        (day(chance.randrange(5)), chance.choice([1, 5, 5]), chance.choice(["good", "nice", None])) for _ in range(5000)
    ]
    file = pl.DataFrame(rows, ["date", "rating", "review"], orient="row")
    assert load(store, file.sort("date", maintain_order=True) if in_order else file).total == 5000


def test_boilerplate_text_is_not_evidence_of_a_repeat(store):
    file = scraped(clock=False).with_columns(rating=5, review=pl.lit("This customer did not write a review."))
    assert load(store, file).total == 60


def test_one_named_reviewers_short_review_counts_once(store):
    file = scraped(clock=False, wording="ok").with_row_index("user_id")
    assert load(store, pl.concat([file, file[3:4]])).total == 60
