import csv
import io
import json

import jsonschema
import pytest

from pipelines.audits.simulators.flat_log import LogOptions
from pipelines.audits.simulators.log_file import pseudonyms, read_log
from pipelines.audits.simulators.replay import Study
from pipelines.audits.simulators.sample_readers import sample_readers
from pipelines.errors import InputError
from pipelines.store.store import Store
from tests.builders import save
from tests.publishing.reading import Page, document, mentions, page_of, published

EVENT = {"item": "one", "time": "2026-01-01T10:00:00Z", "licence": "public-domain", "comment": "I live at number 9"}
READER = {"user_id": "reader@example.com", "consent": True, "events": [EVENT]}
STATED = LogOptions(consent=True, licence="licensed")
FLAT = "user,item,time,dwell\n" + "".join(
    f"secret-{at % 6},=item{at % 7},{1_700_000_000 + 400 * at},{1 + at % 6 * 2 + at % 5}\n" for at in range(150)
)
OWN = """
from pipelines.api import Prediction

class Repeats:
    def fit(self, training):
        self.last = {}
        print("fitting")

    def predict(self, user, shown):
        return Prediction(dwell=self.last.get(user))

    def observe(self, user, event):
        self.last[user] = event.dwell

class Crashes(Repeats):
    def predict(self, user, shown):
        return 1 / 0
"""


def test_the_published_schema_takes_and_refuses_what_the_reader_does(home):
    published(home)
    schema = document(home, "trajectory.schema.json")
    for good in (READER, sample_readers(1)[0].model_dump(mode="json")):
        jsonschema.validate(good, schema)
        assert len(read_log(save(good), LogOptions(), str).users[0].events) == len(good["events"])
    for bad, words in (
        (READER | {"consent": False}, "consent"),
        ({"user_id": "a", "events": [EVENT]}, "consent"),
        (READER | {"events": [EVENT | {"licence": "scraped"}]}, "not marked public-domain or licensed"),
        (READER | {"events": [{"item": "one", "time": EVENT["time"]}]}, "not marked"),
        (READER | {"events": [EVENT | {"scroll": 2}]}, "events.0.scroll"),
        (READER | {"events": [EVENT | {"dwel": 2}]}, "events.0.dwel"),
    ):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(bad, schema)
        with pytest.raises(InputError, match=words):
            read_log(save([READER | {"user_id": "b"}, bad]), LogOptions(), str)


def test_a_pseudonym_is_stable_in_one_home_and_a_comment_loses_its_text(store, tmp_path):
    stores = (store, store, Store(tmp_path / "other"))
    one, same, other = (read_log(save(READER), LogOptions(), pseudonyms(each)).users[0] for each in stores)
    assert one.user_id == same.user_id != other.user_id
    assert ("example" in one.model_dump_json(), one.events[0].comment) == (False, True)


def test_a_flat_log_has_its_proxies_and_counts_a_repeated_row_once():
    rows = [("a", 0, 2999), ("a", 0, 2999), ("a", 1800, 3000), ("a", 3601, 0), ("b", 9000, 9000)]
    text = "who,video_id,time_ms,play_time_ms\n" + "".join(
        f"{u},1,{(1_650_000_000 + t) * 1000},{d}\n" for u, t, d in rows
    )
    first, second = read_log(save(text), LogOptions({"user": "who"}, consent=True, licence="licensed"), str).users
    seen = [(each.dwell, each.fast_swipe, each.continued) for each in (*first.events, *second.events)]
    assert seen == [(2.999, True, True), (3, False, False), (0, True, False), (9, False, None)]


def test_a_missing_comment_is_unknown_and_invented_rows_are_marked():
    for cells, comments in ((("1", "NA", "", "0"), [True, None, None, False]), (("Nice", ""), [True, False])):
        text = "user,item,time,comment,simulated\n" + "".join(
            f"a,1,{at},{cell},true\n" for at, cell in enumerate(cells)
        )
        (user,) = read_log(save(text), STATED, str).users
        assert ([each.comment for each in user.events], user.simulated) == (comments, True)


def test_training_does_not_know_who_continued_past_the_cut():
    study = Study.of(read_log(save(FLAT), STATED, str))
    late = [each for user in study.training for each in user.events if study.cut - each.time <= study.log.proxy]
    assert {each.continued for each in late} == {None}


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (FLAT, LogOptions(licence="licensed"), "pass --consent"),
        (FLAT, LogOptions(consent=True), "pass --licence"),
        ("user,item,time,consent\na,1,2026-01-01,yes\nb,1,2026-01-01,no", STATED, "line 3: it does not have the user"),
        ("user,item,time,licence\na,1,2026-01-01,all rights reserved", STATED, "line 2: its content is not marked"),
        ("user,item,time\na,1,01/02/2026", STATED, "is not a time"),
        ("user,item,time\na,1,46036.41", STATED, "a spreadsheet's day numbers"),
        ("user,item,when\na,1,2026-01-01", STATED, "pass --map time=COLUMN"),
        ("user,item,time,dwell\na,1,2026-01-01,-1", STATED, "not a number of 0 or more"),
    ],
)
def test_a_flat_log_is_refused_with_what_to_do(text, options, words):
    with pytest.raises(InputError, match=words):
        read_log(save(text), options, str)


@pytest.mark.slow
def test_a_python_simulator_and_its_file_of_predictions_score_alike(hindcast, home, store):
    log = ("audit", "simulator", save(FLAT, "private-log.csv"), "--consent", "--licence", "licensed")
    (own,) = hindcast(*log, "--simulator", f"{save(OWN, 'own.py')}:Repeats", "--json").documents
    assert (own["state"]["pending"], own["simulated"]) == ("the simulator gives no state", False)

    assert [hindcast(*log, "--template", "said.csv").status for _ in range(2)] == [0, 2]
    rows = list(csv.DictReader(io.StringIO((home.root.parent / "said.csv").read_text("utf-8-sig"))))
    assert (len(rows), {row["item"][0] for row in rows}) == (own["split"]["test_events"], {"'"})
    users = read_log(log[2], STATED, str).users
    last = {
        (user.user_id, event.time.isoformat()): before.dwell
        for user in users
        for before, event in zip(user.events, user.events[1:], strict=False)
    }
    filled = save([row | {"dwell": last[row["user"], row["time"]]} for row in rows], "said.json")
    (theirs,) = hindcast(*log, "--predictions", filled, "--name", "<b>Mine</b>", "--json").documents
    figures = theirs["behaviour"]["figures"]
    assert figures["log_dwell_mae"] == own["behaviour"]["figures"]["log_dwell_mae"]
    assert (figures["log_dwell_mae"]["value"] > 0, "give away" in figures["continue_auc"]["reason"]) == (True, True)
    alone = save(FLAT.replace("secret-", "").replace("\n1,", "\n0,").replace("\n2,", "\n0,"))
    for arguments in ((*log, "--private"), (*log[:2], alone, *log[3:])):
        assert "not on the public site" in hindcast(*arguments).err

    assert [each["name"] for each in document(home, "report.json")["simulators"]] == ["<b>Mine</b>", "Repeats"]
    assert "<b>Mine</b>" in Page(page_of(home, "simulators")).text
    assert not mentions(home, "private-log", "secret-", pseudonyms(store)(users[0].user_id))
    assert not [path for path in home.root.rglob("*") if path.is_file() and b"secret-" in path.read_bytes()]

    crashed = hindcast(*log, "--simulator", "own.py:Crashes")
    assert (crashed.status, "ZeroDivisionError" in crashed.last_words, "own.py, line 17" in crashed.err) == (2, 1, 1)
    stray = hindcast(*log, "--predictions", save(json.dumps([rows[0] | {"item": "other"}])))
    assert (stray.status, "the log has no such event" in stray.last_words) == (2, True)
