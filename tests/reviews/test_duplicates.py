"""One review that comes from two sources, or saved in two ways, counts once. Two people count twice."""

import polars as pl
import pytest

from pipelines.errors import InputError
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion.ingest import ingest
from tests.builders import NOW, day, delivered, erase, load, save, sides
from tests.reviews.readers.samples import LINK, TEXT, TIME, TITLE, console, play_api

ORIGINAL = pl.DataFrame(
    {
        "review_id": f"r{n}",
        "created_at": f"{day(n // 3)}T10:{n:02}:{n:02}Z",
        "rating": n % 5 + 1,
        "title": "Hello" if n % 3 else None,
        "text": [f"This is review number {n}, and it is a long one", "good", None][n % 3],
        "platform": "ios",
    }
    for n in range(60)
)
AT = pl.col("created_at")
NO_IDS = ORIGINAL.drop("review_id")


def counts(receipt):
    return receipt.added, receipt.updated, receipt.total


@pytest.mark.parametrize("api_first", [True, False])
def test_the_play_api_and_the_console_give_one_review(store, api_first):
    files = [play_api(), console((LINK.format("r1"), "2025-01-01T00:00:00Z", TIME, 2, TITLE, TEXT.replace(" ", "\n")))]
    if not api_first:
        files.reverse()
    first, second = (load(store, file) for file in files)
    assert (counts(first), counts(second), second.duplicates) == ((1, 0, 1), (0, 0, 1), 1)


def test_an_edit_in_a_later_months_file_never_reaches_training(store):
    written, edited, link = f"{day(120)}T08:00:00Z", f"{day(10)}T08:00:00Z", LINK.format("r1")
    save(console((link, written, edited, 1, "", "after"), ("", written, edited, 2, "", "")), "play/a-later-month.csv")
    early = save(console((link, written, written, 5, "", "before"), ("", written, written, 4, "", "")), "play/b.csv")
    assert counts(ingest(store, "app", delivered(early.parent), now=NOW)) == (2, 2, 2)
    both = sides(store)
    assert sorted(zip(both.training.facts["rating"], both.training.texts(), strict=True)) == [(4, " "), (5, " before")]
    assert len(both.heldout) == 0


def test_an_edit_whose_original_was_never_seen_counts_when_it_was_edited(store):
    load(store, console((LINK.format("r1"), f"{day(120)}T08:00:00Z", f"{day(10)}T08:00:00Z", 1, "", "after")))
    assert (len(sides(store).training), len(sides(store).heldout)) == (0, 1)


def test_two_bare_ratings_in_one_second_are_two_people(store):
    file = console(*[("", TIME, TIME, 5, "", "")] * 2)
    assert (counts(load(store, file)), counts(load(store, file))) == ((2, 0, 2), (0, 0, 2))


RESAVED = {
    "no ids": NO_IDS,
    "no platform": ORIGINAL.drop("platform"),
    "other ids": ORIGINAL.with_columns(review_id="x" + pl.col("review_id")),
    "no ids and more columns": NO_IDS.with_columns(country=pl.lit("gb"), app_version=pl.lit("1.0")),
    "no seconds": ORIGINAL.with_columns(AT.str.head(16)),
    "no ids or seconds": NO_IDS.with_columns(AT.str.head(16)),
    "fractions of seconds": ORIGINAL.with_columns(AT.str.replace("Z", ".250Z")),
    "title in the text": ORIGINAL.with_columns(
        text=pl.concat_str("title", "text", separator="\n", ignore_nulls=True), title=None
    ),
}


@pytest.mark.parametrize("form", RESAVED)
@pytest.mark.slow
def test_reviews_saved_another_way_add_nothing_in_any_order(store, form):
    load(store, ORIGINAL.head(50), "first")
    assert counts(load(store, RESAVED[form], "first")) == (10, 0, 60)
    assert counts(load(store, RESAVED[form], "first")) == counts(load(store, ORIGINAL, "first")) == (0, 0, 60)
    load(store, RESAVED[form], "last")
    assert counts(load(store, ORIGINAL, "last")) == (0, 0, 60)
    files = save(RESAVED[form].write_csv(), "a.csv"), save(ORIGINAL.write_csv(), "b.csv")
    assert counts(ingest(store, "together", delivered(*files), now=NOW)) == (60, 0, 60)


def test_a_copy_without_the_text_is_not_an_edit(store):
    load(store, ORIGINAL)
    assert counts(load(store, ORIGINAL.drop("title", "text"))) == (0, 0, 60)


def test_other_people_and_other_platforms_are_not_taken_for_copies(store):
    load(store, "review_id,created_at,rating,text\n1,2025-01-01 10:00:05,5,good")
    assert load(store, "review_id,created_at,rating,text\n2,2025-01-01 10:00:05,5,good").total == 2
    assert load(store, "created_at,rating,text\n" + "2025-01-01 10:00:05,5,good\n" * 3).total == 3
    assert load(store, "created_at,rating,text\n2025-01-01 10:00:06,5,good").total == 4
    assert load(store, "created_at,rating,text,country\n2025-01-01 10:00:06,5,good,gb").total == 4
    load(store, ORIGINAL, "two")
    assert load(store, NO_IDS.with_columns(platform=pl.lit("android")), "two").total == 120


@pytest.mark.parametrize("moved", [AT.str.replace("Z", "+02:00"), AT.str.head(10)], ids=["zone", "no clock"])
def test_the_same_reviews_hours_apart_are_refused(store, moved):
    load(store, NO_IDS)
    with pytest.raises(InputError, match=r"20 reviews are already loaded.* would count twice"):
        load(store, NO_IDS.with_columns(moved))


def test_an_id_column_that_restarts_its_numbering_is_ignored(store):
    first, second = (part.with_row_index("id", 1) for part in (NO_IDS.head(30), NO_IDS.tail(30)))
    load(store, first)
    assert counts(load(store, second)) == (30, 0, 60)
    assert counts(load(store, second)) == counts(load(store, NO_IDS.reverse().with_row_index("id"))) == (0, 0, 60)
    edited = pl.concat([first.head(1).with_columns(created_at=pl.lit(day(-1)), text=pl.lit("Edited")), first.slice(1)])
    assert counts(load(store, edited)) == (0, 1, 60)


@pytest.mark.parametrize("form", ["no ids", "no platform", "other ids", "no seconds", "no ids or seconds"])
@pytest.mark.parametrize("seen_unedited", [True, False])
def test_an_edit_under_an_alias_is_recognised_and_never_reaches_training(store, form, seen_unedited):
    load(store, RESAVED[form])
    if seen_unedited or form in ("other ids", "no ids or seconds"):
        load(store, ORIGINAL)
    edited = ORIGINAL.with_columns(text=pl.when(review_id="r3").then(pl.lit("Zorblat")).otherwise("text"))
    assert counts(load(store, edited)) == (0, 1, 60)
    assert counts(load(store, edited)) == (0, 0, 60)
    versions = current_corpus(store.for_audience("app")).versions
    assert versions["known_from"][-1] == NOW.replace(tzinfo=None)
    assert erase(store, "r3").versions == 2
    assert load(store, RESAVED[form]).total == load(store, edited).total == 59


@pytest.mark.parametrize(
    "lose",
    [
        lambda rows: rows.drop("title"),
        lambda rows: rows.drop("title", "text"),
        lambda rows: rows.with_columns(pl.col("text").str.replace("👍", "??")),
    ],
    ids=["titles", "all words", "emoji"],
)
def test_a_copy_without_ids_that_has_lost_some_words_adds_nothing(store, lose):
    whole = NO_IDS.with_columns(pl.col("text") + " 👍")
    load(store, whole)
    assert counts(load(store, lose(whole))) == (0, 0, 60)


def test_a_file_without_edit_times_does_not_backdate_a_known_edit(store):
    whole = console((LINK.format("r1"), f"{day(200)}T08:00:00Z", f"{day(10)}T08:00:00Z", 1, "", "after"))
    load(store, whole)
    receipt = load(store, pl.read_csv(whole.decode("utf-16").encode()).drop("Review Last Update Date and Time"))
    assert "count too early" in receipt.notes[0]
    assert (counts(receipt), len(sides(store).training)) == ((0, 0, 1), 0)
    assert "same words at another time" in receipt.notes[-1]


def test_the_same_ids_in_another_zone_are_not_edits(store):
    load(store, ORIGINAL)
    assert counts(load(store, ORIGINAL.with_columns(AT.str.replace("Z", "-04:00")))) == (0, 0, 60)


def test_the_same_reviews_in_the_other_date_order_are_refused(store):
    rows = "".join(f"{n}/{n % 6 + 1}/2025,5,This is review number {n} and it is long\n" for n in range(7, 13))
    file = "created_at,rating,text\n" + rows + rows.replace("/2025", "/2024").replace("long", "longer")
    load(store, file + "1/1/2024,5,a\n12/12/2025,5,b", date_order="dmy")
    with pytest.raises(InputError, match="day and month swapped"):
        load(store, file, date_order="mdy")


def test_a_bare_rating_is_one_review_however_it_is_saved_and_when_it_gains_text(store):
    load(store, console(("", TIME, TIME, 5, "", "")))
    respelt = TIME.replace("T", " ").replace("Z", "+00:00")
    assert counts(load(store, console(("", respelt, respelt, 5, "", "")))) == (0, 0, 1)
    assert counts(load(store, console((LINK.format("r1"), TIME, "2025-09-01T00:00:00Z", 1, "", "Now")))) == (0, 1, 1)


def test_a_file_that_adds_text_to_known_ratings_adds_no_reviews(store):
    by_minute = NO_IDS.with_columns(AT.str.head(16))
    load(store, by_minute.drop("text"))
    assert load(store, by_minute).total == 60
    others = by_minute.with_columns(AT.str.replace("T10", "T17"), text=pl.format("Other {}", pl.int_range(pl.len())))
    assert load(store, others).total == 120


def test_reviews_stored_as_android_are_not_added_again_as_googles_other_reviews(store):
    load(store, ORIGINAL.with_columns(platform=pl.lit("android")))
    assert counts(load(store, ORIGINAL.drop("platform").with_columns(source=pl.lit("Google")))) == (0, 0, 60)
