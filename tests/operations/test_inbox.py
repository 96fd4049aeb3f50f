"""Ingesting the files dropped in the inbox."""

import datetime as dt

import pytest

from pipelines.config.settings import Settings
from pipelines.operations import inbox as module
from pipelines.operations.inbox import Inbox, inbox_folders, misplaced_file_warnings
from pipelines.scoring.retraction import undo_ingest
from tests.builders import day, load, save, sides

HEADER = "review_id,created_at,rating,text\n"


def later(seconds=60):
    return dt.datetime.now(dt.UTC) + dt.timedelta(seconds=seconds)


@pytest.fixture
def inbox(home):
    return Inbox(home, Settings(), "app")


def test_a_file_is_loaded_once_it_stops_growing_and_then_only_if_it_changes(inbox, home, store):
    path = save(f"{HEADER}1,2025-01-01,5,a\n", home.inbox / "app/deep/a.csv")
    save("half", home.inbox / "app/b.csv.crdownload")
    save("Drop files here.", home.inbox / "app/README.txt")
    assert inbox.load(later(0)) == (None, [])
    receipt, errors = inbox.load(later())
    assert (receipt.added, errors, inbox.waiting_files(later())) == (1, [], {})
    undo_ingest(store.for_audience("app"), None)
    assert inbox.load(later()) == (None, [])
    save(f"{HEADER}1,2025-01-01,5,a\n2,2025-01-02,5,b\n", path)
    assert inbox.load(later())[0].total == 2


def test_a_file_that_grows_while_it_is_read_is_left_for_later(inbox, home, store, monkeypatch):
    path, read_files = save(f"{HEADER}1,2025-01-01,5,cut sh", home.inbox / "app/a.csv"), module.read_files

    def read_and_grow(*arguments):
        delivery = read_files(*arguments)
        save(f"{HEADER}1,2025-01-01,5,cut short no more\n", path)
        return delivery

    monkeypatch.setattr(module, "read_files", read_and_grow)
    assert (inbox.load(later()), store.audiences(), list(inbox.waiting_files(later()))) == ((None, []), [], [path])


def test_a_refused_file_stops_no_other_and_is_tried_again_under_new_settings(inbox, home):
    save(f"{HEADER}1,2025-01-01,5,a", home.inbox / "app/good.csv")
    save("Wann,rating\n2025-01-02,4", home.inbox / "app/odd.txt")
    save([{"voted_up": True, "timestamp_created": 1752505355}], home.inbox / "app/steam.json")
    receipt, errors = inbox.load(later())
    assert receipt.total == 1
    assert ['`map = {created_at = "Wann"}`' in errors[0], "on the scale 0-1" in errors[1]] == [True, True]
    assert (list(inbox.refusals().values()), inbox.waiting_files(later())) == (errors, {})
    with_mapping = Inbox(home, Settings.model_validate({"input": {"map": {"created_at": "Wann"}}}), "app")
    assert (with_mapping.refusals(), len(with_mapping.waiting_files(later()))) == ({}, 2)
    assert (with_mapping.load(later())[0].total, len(with_mapping.refusals())) == (2, 1)


def test_versions_dropped_together_are_ingested_together(inbox, home, store):
    """The edit might be read first, and pass for the original."""
    for name, text in (("a", "edited"), ("b", "original")):
        save(f"{HEADER}1,{day(200)},5,{text}", home.inbox / f"app/{name}.csv")
    inbox.load(later())
    assert len(sides(store).training) == 0


def test_only_the_inboxs_own_newest_ingest_is_a_delivery(inbox, home, store):
    save(f"{HEADER}1,2025-01-01,5,a", home.inbox / "app/a.csv")
    assert inbox.last_delivery() is None
    receipt, _ = inbox.load(later())
    save(f"{HEADER}1,2025-01-01,5,a", home.inbox / "app/nothing-new.csv")
    inbox.load(later())
    assert inbox.last_delivery() == receipt.ingest_id
    load(store, f"{HEADER}2,2025-01-02,5,b")
    assert inbox.last_delivery() is None


def test_a_folders_name_becomes_a_slug_and_misplaced_files_get_a_warning(home):
    for name in ("My App/a.csv", "리뷰/a.csv", "---/a.csv", "loose.csv", ".hidden/a.csv"):
        save(HEADER, home.inbox / name)
    assert list(inbox_folders(home)) == ["my-app", "libyu"]
    paths = [warning.split(" is not read")[0] for warning in misplaced_file_warnings(home)]
    assert paths == ["inbox/---", "inbox/loose.csv"]
