"""Undoing an ingest, and redoing it."""

import datetime as dt

import polars as pl
import pytest

from pipelines.errors import InputError
from pipelines.operations.cleanup import collect_garbage
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion import removal
from pipelines.reviews.ingestion.ingest import ingest
from pipelines.reviews.ingestion.register import read_register
from pipelines.scoring.archive import current_run_ids, load_run, store_outcome
from pipelines.scoring.retraction import redo_ingest, undo_ingest
from tests.builders import AS_OF, NOW, app_reviews, delivered, evaluate, everything_in, load, reviews, save

HEADER = "review_id,created_at,rating,text,platform\n"
SECRET = "my address is 12 Zorblat Lane so do come round"


def digest(store):
    return current_corpus(store.for_audience("app")).digest_until(NOW.date())


def test_undo_returns_the_reviews_to_what_they_were(store, home):
    load(store, app_reviews(300).head(200))
    before = digest(store)
    edit = app_reviews(300).head(1).with_columns(text=pl.lit(SECRET))
    assert load(store, pl.concat([app_reviews(300).tail(150), edit])).ingest_id == 2
    assert load(store, edit).ingest_id is None
    undone = undo_ingest(store.for_audience("app"), 2, NOW)
    assert (undone.ingest_id, undone.removed, undone.total, digest(store)) == (2, 101, 200, before)
    collect_garbage(home, NOW + dt.timedelta(31))
    assert b"Zorblat" not in everything_in(home)
    assert load(store, app_reviews(300)).ingest_id == 3


@pytest.mark.parametrize("dropped", [[], ["review_id"]], ids=["same ids", "no ids"])
def test_undoing_an_earlier_ingest_keeps_what_a_later_one_also_brought(store, dropped):
    load(store, app_reviews(300).head(200))
    load(store, app_reviews(300).tail(150).drop(dropped))
    assert undo_ingest(store.for_audience("app"), 1).total == 150
    assert load(store, app_reviews(300).tail(150).drop(dropped)).added == 0
    assert undo_ingest(store.for_audience("app"), 2).total == 0
    assert store.audiences() == []


def test_undo_restores_earlier_runs_and_withdraws_those_that_rest_on_the_ingest(store):
    audience_store, early = store.for_audience("app"), AS_OF - dt.timedelta(30)
    load(store, app_reviews(800))
    first = {
        date: store_outcome(audience_store, evaluate(store, as_of=date), experiment=False).run_id
        for date in (early, AS_OF)
    }
    load(store, reviews((50, 5, 1, "wrong app")))
    mistaken = [
        store_outcome(audience_store, evaluate(store, as_of=AS_OF - dt.timedelta(age)), experiment=False)
        for age in (0, 2)
    ]
    assert undo_ingest(audience_store, None).withdrawn == [AS_OF - dt.timedelta(2)]
    assert current_run_ids(audience_store) == first
    assert [load_run(audience_store, run.run_id) for run in mistaken] == mistaken


def test_a_catalogue_with_no_record_of_its_ingests_opens_merges_and_undoes(store):
    load(store, f"{HEADER}1,2025-01-01,5,a,ios")
    load(store, f"{HEADER}2,2025-01-02,5,b,ios")
    audience_store = store.for_audience("app")
    audience_store.catalogue.write_text(read_register(audience_store).catalogue.model_dump_json())
    assert load(store, f"{HEADER}2,2025-01-02,5,b,ios\n3,2025-01-03,5,c,ios").ingest_id == 3
    assert undo_ingest(audience_store, 1).total == 2
    assert undo_ingest(audience_store, 1).reason == "ingest 1 is already undone"
    with pytest.raises(InputError, match="no ingest 4; `hindcast undo --list`"):
        undo_ingest(audience_store, 4)


def two_ingests(store):
    load(store, app_reviews(300).head(200))
    load(store, app_reviews(300).tail(150))
    return store.for_audience("app")


def test_undo_after_an_ingest_that_added_nothing_takes_nothing(store):
    audience_store = two_ingests(store)
    assert load(store, app_reviews(300).tail(150)).added == 0
    undone = undo_ingest(audience_store, None)
    assert (undone.ingest_id, undone.total, undone.reason) == (None, 300, "the last ingest added nothing")


def test_undo_without_an_id_leaves_what_the_night_pulled(store):
    audience_store = two_ingests(store)
    ingest(store, "app", delivered(save(f"{HEADER}new,2025-01-01,5,a,ios")), nightly=True, now=NOW)
    assert (undo_ingest(audience_store, None).total, undo_ingest(audience_store, 3).total) == (301, 300)


@pytest.mark.parametrize("ingest_id", [None, 2])
def test_an_undo_that_is_killed_after_its_pointer_moves_can_be_repeated(store, monkeypatch, ingest_id):
    audience_store, write_register = two_ingests(store), removal.write_register

    def write_and_die(*arguments):
        write_register(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(removal, "write_register", write_and_die)
        with pytest.raises(KeyboardInterrupt):
            undo_ingest(audience_store, ingest_id)
    assert [undo_ingest(audience_store, ingest_id).total for _ in range(2)] == [200, 200]
    assert redo_ingest(audience_store, 2).total == 300


@pytest.mark.parametrize("undos", [(1, 2), (2, 1)])
@pytest.mark.parametrize("redos", [(1, 2), (2, 1)])
@pytest.mark.slow
def test_redo_restores_the_reviews_and_the_runs_in_any_order(store, undos, redos):
    audience_store, unnamed = store.for_audience("app"), app_reviews(600).drop("review_id")
    load(store, unnamed.head(500))
    two_more_wrote_the_same = pl.concat([unnamed.tail(300), unnamed[[499, 599]]])
    load(store, two_more_wrote_the_same.with_row_index("user_id"))
    before, run = digest(store), store_outcome(audience_store, evaluate(store), experiment=False)
    assert [undo_ingest(audience_store, each, NOW).total for each in undos][-1] == 0
    assert redo_ingest(audience_store, redos[0]).total == {1: 500, 2: 302}[redos[0]]
    assert current_run_ids(audience_store) == {}
    assert redo_ingest(audience_store, redos[1]).total == 602
    assert (digest(store), current_run_ids(audience_store)) == (before, {AS_OF: run.run_id})
    assert redo_ingest(audience_store, redos[1]).restored == 0


def test_redo_does_not_count_twice_what_has_been_loaded_since(store):
    audience_store = two_ingests(store)
    undo_ingest(audience_store, None)
    load(store, app_reviews(300).tail(60).drop("review_id"))
    assert (redo_ingest(audience_store, 2).total, undo_ingest(audience_store, 3).total) == (300, 300)


def test_gc_keeps_an_undone_ingest_for_thirty_days(store, home):
    load(store, app_reviews(100))
    load(store, f"{HEADER}1,2025-01-01,5,{SECRET},ios\n2,2025-01-01,5,b,ios\n3,soon,5,{SECRET},ios")
    audience_store = store.for_audience("app")
    assert undo_ingest(audience_store, None, NOW).kept_until == (NOW + dt.timedelta(30)).date()
    collect_garbage(home, NOW + dt.timedelta(30))
    assert redo_ingest(audience_store, 2).total == 102
    undo_ingest(audience_store, None, NOW)
    collect_garbage(home, NOW + dt.timedelta(31))
    assert b"Zorblat" not in everything_in(home)
    with pytest.raises(InputError, match="no ingest 2"):
        redo_ingest(audience_store, 2)
