"""Undoing an ingest, and erasing a review."""

import datetime as dt
import json

import polars as pl
import pytest

from pipelines.errors import InputError
from pipelines.reviews import erasing
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.register import read_register
from pipelines.scoring.archive import current_run_ids, keep, load_run
from pipelines.scoring.retraction import erase_review, undo_ingest
from tests.builders import AS_OF, NOW, app_reviews, day, evaluate, load, reviews

HEADER = "review_id,created_at,rating,text,platform\n"
SECRET = "my address is 12 Zorblat Lane so do come round"


def everything_in(home):
    files = (path for path in home.root.rglob("*") if path.is_file())
    return b"".join(
        repr(pl.read_parquet(path).rows()).encode() if path.suffix == ".parquet" else path.read_bytes()
        for path in files
    )


def digest(store):
    return current_corpus(store.shelf("app")).digest_until(NOW.date())


def test_undo_returns_the_reviews_to_what_they_were(store, home):
    load(store, app_reviews(300).head(200))
    before = digest(store)
    edit = app_reviews(300).head(1).with_columns(text=pl.lit(SECRET))
    assert load(store, pl.concat([app_reviews(300).tail(150), edit])).ingest_id == 2
    assert load(store, edit).ingest_id is None
    undone = undo_ingest(store.shelf("app"), None)
    assert (undone.ingest_id, undone.removed, undone.total, digest(store)) == (2, 101, 200, before)
    assert b"Zorblat" not in everything_in(home)
    assert load(store, app_reviews(300)).ingest_id == 3


@pytest.mark.parametrize("dropped", [[], ["review_id"]], ids=["same ids", "no ids"])
def test_undoing_an_earlier_ingest_keeps_what_a_later_one_also_brought(store, dropped):
    load(store, app_reviews(300).head(200))
    load(store, app_reviews(300).tail(150).drop(dropped))
    assert undo_ingest(store.shelf("app"), 1).total == 150
    assert load(store, app_reviews(300).tail(150).drop(dropped)).added == 0
    assert undo_ingest(store.shelf("app"), 2).total == 0
    assert store.audiences() == []


def test_undo_restores_earlier_runs_and_withdraws_those_that_rest_on_the_ingest(store):
    shelf, early = store.shelf("app"), AS_OF - dt.timedelta(30)
    load(store, app_reviews(800))
    first = {date: keep(shelf, evaluate(store, as_of=date), experiment=False).run_id for date in (early, AS_OF)}
    load(store, reviews((50, 5, 1, "wrong app")))
    mistaken = [keep(shelf, evaluate(store, as_of=AS_OF - dt.timedelta(age)), experiment=False) for age in (0, 2)]
    assert undo_ingest(shelf, None).withdrawn == [AS_OF - dt.timedelta(2)]
    assert current_run_ids(shelf) == first
    assert [load_run(shelf, run.run_id) for run in mistaken] == mistaken


def test_a_catalogue_with_no_record_of_its_ingests_opens_merges_and_undoes(store):
    load(store, f"{HEADER}1,2025-01-01,5,a,ios")
    load(store, f"{HEADER}2,2025-01-02,5,b,ios")
    shelf = store.shelf("app")
    shelf.catalogue.write_text(read_register(shelf).catalogue.model_dump_json())
    assert load(store, f"{HEADER}2,2025-01-02,5,b,ios\n3,2025-01-03,5,c,ios").ingest_id == 3
    assert undo_ingest(shelf, 1).total == 2
    with pytest.raises(InputError, match="no ingest 1; `hindcast undo --list`"):
        undo_ingest(shelf, 1)


def test_an_erased_review_is_nowhere_and_cannot_come_back(store, home):
    shelf = store.shelf("app")
    load(store, app_reviews(800))
    versions = [f"gone-1,{day(100)}T10:00:05Z,5,{SECRET},ios", f"gone-1,{day(50)},1,Zorblat again,ios"]
    file = HEADER + "\n".join([*versions, "gone-1,soon,1,Zorblat too,ios", f"other,{day(9)},5,fine,ios"])
    load(store, file)
    evaluate(store)
    assert b"zorblat" in everything_in(home).lower()

    erased = erase_review(shelf, "gone-1", None)
    assert (erased.versions, erased.total) == (2, 801)
    assert load(store, file).total == 801
    assert load(store, f'created_at,rating,text\n{day(100)}T10:00:05Z,5,"{SECRET}"').total == 801
    assert b"zorblat" not in everything_in(home).lower()
    assert b"gone-1" not in everything_in(home)
    assert evaluate(store).holdout.train_reviews + evaluate(store).holdout.test_reviews == 801
    assert erase_review(shelf, "gone-1", None).versions == 0


def test_an_erasure_outlives_the_audiences_last_review(store):
    for _ in range(2):
        load(store, f"{HEADER}1,2025-01-01,5,a,ios\n2,2025-01-01,5,b,ios\n3,soon,5,c,ios")
        erase_review(store.shelf("app"), "1", None), erase_review(store.shelf("app"), "3", None)
        assert undo_ingest(store.shelf("app"), None).removed == 1
    assert load(store, f"{HEADER}1,2025-01-01,5,a,ios\n2,2025-01-01,5,b,ios\n3,2025-01-01,5,c,ios").total == 1


def test_a_run_keeps_its_figures_and_loses_its_reference(store):
    shelf = store.shelf("app")
    load(store, app_reviews(800))
    run = keep(shelf, evaluate(store), experiment=False)
    typical = run.personas[0].typical_reviews[0]
    erase_review(shelf, typical.review_id, None)
    after = load_run(shelf, run.run_id)
    assert json.dumps(typical.review_id) not in after.model_dump_json()
    assert after.model_dump(exclude={"personas"}) == run.model_dump(exclude={"personas"})


def test_an_id_must_name_one_review(store):
    shelf, file = (
        store.shelf("app"),
        f"{HEADER}1,2025-01-01,5,a,ios\n1,2025-01-01,5,b,android\n,2025-01-01,5,Who? Me,ios",
    )
    load(store, file), load(store, file, "twin")
    with pytest.raises(InputError, match="on android and ios; name one"):
        erase_review(shelf, "1", None)
    with pytest.raises(InputError, match="no review 2"):
        erase_review(shelf, "2", None)
    assert erase_review(shelf, "1", "App Store").also_in == ["twin"]
    (handle,) = erasing.find(shelf, "who? me")["review_id"]
    assert erase_review(shelf, handle, None).total == 1
