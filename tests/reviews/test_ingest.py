import datetime as dt
import json
from pathlib import Path

import polars as pl
import pytest

from pipelines.errors import InputError
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion.ingest import ingest
from tests.builders import AS_OF, NOW, app_reviews, by_id, day, delivered, evaluate, load, save, sides

HEADER = "review_id,created_at,rating,text,platform\n"


def counts(receipt):
    assert receipt.read == receipt.added + receipt.updated + receipt.duplicates + receipt.rejected
    return receipt.added, receipt.updated, receipt.duplicates, receipt.total


def test_loading_twice_changes_nothing(store):
    assert counts(load(store, app_reviews(300))) == (300, 0, 0, 300)
    before = json.loads(store.for_audience("app").catalogue.read_bytes())
    assert counts(load(store, app_reviews(300).reverse())) == (0, 0, 300, 300)
    assert json.loads(store.for_audience("app").catalogue.read_bytes()) == before | {"last_action": "empty ingest"}


def test_equal_rows_without_ids_are_different_people(store):
    file = "created_at,rating,text\n" + "2025-01-01,5,good\n" * 2
    assert counts(load(store, file)) == (2, 0, 0, 2)
    assert counts(load(store, file + "2025-01-01,5,good\n")) == (1, 0, 2, 3)


def test_one_id_on_two_platforms_is_two_reviews(store):
    assert counts(load(store, f"{HEADER}1,2025-01-01,5,a,ios\n1,2025-01-02,1,b,android")) == (2, 0, 0, 2)


def test_the_receipt_describes_each_review_in_its_newest_version(store):
    load(store, f"{HEADER}1,2025-01-01,5,a,ios\n2,2025-02-01,4,b,ios")
    receipt = load(store, f"{HEADER}1,2025-03-01,1,worse,ios\n1,2025-03-01,1,worse,ios")
    assert counts(receipt) == (0, 1, 1, 2)
    assert (receipt.ratings, receipt.first.date(), receipt.last.date()) == (
        {"1": 1, "4": 1},
        dt.date(2025, 2, 1),
        dt.date(2025, 3, 1),
    )


@pytest.mark.parametrize("edited", [day(10), day(200)], ids=["with its own time", "with the old time"])
def test_an_edit_never_reaches_training(store, edited):
    load(store, f"{HEADER}1,{day(200)},5,before,ios")
    assert counts(load(store, f"{HEADER}1,{edited},1,after,ios")) == (0, 1, 0, 1)
    both = sides(store)
    assert both.training.texts().to_list() == [" before"]
    assert len(both.heldout) == 0


def test_one_bad_file_stops_the_whole_ingest(store, tmp_path):
    (tmp_path / "a.csv").write_text("created_at,rating\n2025-01-01,5")
    (tmp_path / "b.csv").write_text("created_at\n2025-01-01")
    with pytest.raises(InputError, match=r"b\.csv"):
        ingest(store, "app", delivered(tmp_path), now=NOW)
    assert store.audiences() == []


def test_the_digest_ignores_order_batches_and_later_reviews(store):
    everything = app_reviews(300)
    load(store, everything.head(200), "early")
    for part in (everything.tail(170), everything.head(150).reverse()):
        load(store, part, "pieces")
    early, pieces = (current_corpus(store.for_audience(name)) for name in ("early", "pieces"))
    last_whole_day = early.versions["day"].max() - dt.timedelta(1)
    assert early.digest_until(last_whole_day) == pieces.digest_until(last_whole_day)
    assert early.digest_until(AS_OF) != pieces.digest_until(AS_OF)


def test_stored_hashes_never_change(store):
    """A store from an earlier release must recognise its own reviews."""
    load(store, f"{HEADER}1,2025-01-01,5,é,ios\n,2025-01-02,4,,")
    assert current_corpus(store.for_audience("app")).versions.select("review", "version").rows() == [
        (8200040872120281413, 2264193766548617704),
        (10832096382351267657, 2594245303501792022),
    ]


def test_versions_that_share_a_time_and_arrive_together_stay_out_of_training(store):
    """Either version could be the later edit."""
    receipt = load(store, HEADER + "".join(f"{n},{day(200)},5,a,ios\n{n},{day(200)},1,b,ios\n" for n in range(9)))
    assert counts(receipt) == (9, 9, 0, 9)
    assert "oldest first" in receipt.notes[-1]
    assert len(sides(store).training) == 0


def test_rows_without_ids_from_two_countries_are_different_people(store):
    for country in ("us", "gb"):
        receipt = load(store, f"created_at,rating,country\n2025-01-01,5,{country}")
    assert receipt.total == 2


def test_a_copy_becomes_a_second_audience_only_when_named(store, app_file):
    load(store, app_file.read_bytes())
    with pytest.raises(InputError, match="pass --audience app to add"):
        ingest(store, "app-1", delivered(app_file), named=False, now=NOW)
    assert "also in app" in load(store, app_file.read_bytes(), "app-1").notes[0]


def test_bad_rows_are_set_aside_with_their_lines_reasons_and_values(store):
    bad = ["2025-02-30,5", "2099-01-01,5", "1970-01-01,5", ",5", "2025-01-01,4.5", "2025-01-01,"]
    rows = (f"{row},words,someone@example.com" for row in [*bad, *["2025-01-01,5"] * 20])
    receipt = load(store, "\n".join(["created_at,rating,text,author", *rows]))
    assert (receipt.read, receipt.added, receipt.rejected) == (26, 20, 6)
    content = Path(receipt.rejects_file).read_text()
    rejects = [json.loads(line) for line in content.splitlines()]
    assert [(reject["line"], reject["row"], reject["text"]) for reject in rejects] == [
        (n, n, "words") for n in range(2, 8)
    ]
    reasons = ["valid date", "future", "before 1995", "created_at is blank", "whole number", "rating is blank"]
    assert all(reason in reject["reason"] for reject, reason in zip(rejects, reasons, strict=True))
    assert "someone" not in content


def test_a_dry_run_tells_what_an_ingest_would_do_and_writes_nothing(store, home):
    file = save(f"{HEADER}1,2025-01-01,5,a,ios\n2,2025-03-01,4,,ios\n3,soon,4,c,ios")
    preview = ingest(store, "app", delivered(file), dry_run=True, now=NOW)
    assert not home.root.exists()
    assert (preview.files[0].textless_share, preview.files[0].rejections[0].first_line) == (0.5, 4)
    differing = {"dry_run", "ingest_id", "rejects_file", "notes"}
    done = ingest(store, "app", delivered(file), now=NOW)
    assert preview.model_dump(exclude=differing) == done.model_dump(exclude=differing)


def test_an_audience_has_one_scale(store):
    load(store, f"{HEADER}1,2025-01-01,9,a,ios", scale="0-10")
    with pytest.raises(InputError, match="on the scale 1-5 and the audience app is on 0-10"):
        load(store, f"{HEADER}2,2025-01-01,5,a,ios")


@pytest.mark.parametrize("scale", [range(2), range(11)])
def test_other_scales_are_scored_on_their_own_options(store, scale):
    rescaled = ((pl.col("rating") - 1) * scale[-1] / 4).round().cast(int)
    load(store, app_reviews(800).with_columns(rescaled), scale=f"0-{scale[-1]}")
    run = evaluate(store)
    rating = by_id(run)["rating"]
    assert list(rating.options) == [str(point) for point in scale]
    assert rating.ndam["audience"] > 0.85
    assert run.summary.coverage["audience"] == 1


def test_the_same_rows_on_another_scale_are_another_run(store):
    for name, scale in (("stars", "1-5"), ("points", "0-10")):
        load(store, app_reviews(50), name, scale=scale)
    assert len({current_corpus(store.for_audience(name)).digest_until(AS_OF) for name in ("stars", "points")}) == 2


def test_a_quote_leaves_out_a_title_that_only_repeats_its_text(store):
    rows = [("The claim was paid within…", "The claim was\npaid within a day."), ("Quick", "It was paid in a day.")]
    file = pl.DataFrame(rows, ["title", "text"], orient="row").with_columns(created_at=pl.lit(day(1)), rating=5)
    load(store, file)
    corpus = current_corpus(store.for_audience("app"))
    quotes = corpus.quote(corpus.versions["version"].cast(pl.String).to_list())
    assert set(quotes.values()) == {"The claim was\npaid within a day.", "Quick: It was paid in a day."}
